"""Charts what compiling cost against block size: chart.py RESULTS.json CHART.png (or .svg)"""

import json
import math
import re
import sys
from collections import defaultdict
from pathlib import Path
from typing import Any

import matplotlib.pyplot as plt

PANELS = [
    ("compile_cpu_s", 1, "Compile time (CPU seconds)"),
    ("compile_peak_bytes", 2**20, "Compiler's peak memory (MiB)"),
    ("ir_lines", 1000, "IR (thousands of lines of SPIR-V)"),
]
Block = tuple[int, ...]
Sweep = dict[Block, dict[str, Any]]


def read_sweeps(results: Path) -> dict[str, Sweep]:
    """The cases of each kernel, by block."""
    sweeps: dict[str, Sweep] = defaultdict(dict)
    for case in json.loads(results.read_text())["cases"]:
        if found := re.match(r"(.*)\[BM=(\d+),BN=(\d+),BK=(\d+)", case.get("kernel", "")):
            sweeps[found[1]][tuple(map(int, found.groups()[1:]))] = case
    if not sweeps:
        sys.exit(f"{results}: no kernel has the parameters BM, BN and BK")
    return sweeps


def draw(sweeps: dict[str, Sweep], chart: Path) -> None:
    blocks = sorted({block for sweep in sweeps.values() for block in sweep}, key=math.prod)
    labels = ["x".join(map(str, block)) for block in blocks]
    figure, panels = plt.subplots(1, len(PANELS), figsize=(11, 3.6), layout="constrained")
    for panel, (column, unit, title) in zip(panels, PANELS, strict=True):
        for name, sweep in sweeps.items():
            values = [sweep.get(block, {}).get(column, math.nan) / unit for block in blocks]
            panel.plot(labels, values, marker="o", label=name)
        panel.set(title=title, xlabel="block", ylim=0)
        panel.tick_params(axis="x", labelrotation=30)
        panel.spines[["top", "right"]].set_visible(False)
    panels[0].legend(frameon=False)
    plt.rcParams["svg.fonttype"] = "none"
    figure.savefig(chart)


if __name__ == "__main__":
    if len(sys.argv) != 3:
        sys.exit(__doc__)
    draw(read_sweeps(Path(sys.argv[1])), Path(sys.argv[2]))
