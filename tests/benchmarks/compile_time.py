#!/usr/bin/env python3
"""Compiles the ROCm backend's MX kernel and Triton's for gfx950, and prints a Markdown table.

`python3` must have Triton (tools/packages/test-full). No GPU is needed. Keep the machine quiet.
"""

import argparse
import json
import re
import subprocess
import tempfile
from pathlib import Path

SOURCE = Path(__file__).resolve().parents[2]
BLOCKS = [(128, 128, 64), (128, 128, 128), (256, 128, 128)]
COLUMNS = [
    *["tiled, s", "Triton's process, s", "`triton.compile` alone, s"],
    *["tiled, IR lines", "Triton, IR lines"],
]


def compile_once(program: Path, kernel: str, types: str) -> tuple[dict[str, float], str]:
    """The case's figures and the compiler's log."""
    with tempfile.TemporaryDirectory() as folder:
        command = [
            *[str(program), "--backend=rocm", "--device=none", "--target=gfx950"],
            *["--shape=1024x512x512", f"--types={types}", f"--kernel={kernel}"],
            *["--keep=kept", "--output=run.json"],
        ]
        done = subprocess.run(command, cwd=folder, capture_output=True, text=True)
        if done.returncode != 0:
            raise SystemExit(done.stdout + done.stderr)
        (case,) = json.loads(Path(folder, "run.json").read_text())["cases"]
        return case, "".join(log.read_text() for log in Path(folder).glob("kept/*/compile.log"))


def measure(program: Path, configuration: str, types: str) -> list[float]:
    ours, _ = compile_once(program, f"tiled[{configuration}]", types)
    recipe = SOURCE / "examples/triton/rocm.toml"
    theirs, log = compile_once(program, f"{recipe}[{configuration}]", types)
    alone = float(re.findall(r"triton.compile took ([\d.]+) s", log)[0])
    return [ours["compile_s"], theirs["compile_s"], alone, ours["ir_lines"], theirs["ir_lines"]]


def print_row(title: str, figures: list[float]) -> None:
    cells = [f"{x:.2f}" for x in figures[:3]] + [f"{x:,.0f}" for x in figures[3:]]
    print("|", " | ".join([title, *cells]), "|", flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    add = parser.add_argument
    add("--program", type=Path, default=SOURCE / "build/release/bin/gemmbench")
    add("--types", default="mxfp4", help="default: %(default)s")
    add("--rounds", type=int, default=3, help="each figure is the best of these; default: 3")
    options = parser.parse_args()

    print("|", " | ".join(["Block, stages", *COLUMNS]), "|\n|---" + "|--:" * len(COLUMNS) + "|")
    rows = []
    for m, n, k in BLOCKS:
        for stages in (1, 3):
            configuration = f"BM={m},BN={n},BK={k},STAGES={stages}"
            rounds = [
                measure(options.program.absolute(), configuration, options.types)
                for _ in range(options.rounds)
            ]
            rows.append([min(column) for column in zip(*rounds, strict=True)])
            print_row(f"{m}x{n}x{k}, {stages}", rows[-1])
    sums = [sum(column) for column in zip(*rows, strict=True)]
    print_row("Sum", sums)
    print(f"\ntiled takes {sums[0] / sums[1]:.0%} of the time of Triton's process,", end=" ")
    print(f"and {sums[0] / sums[2]:.0%} of that of `triton.compile` alone.")


if __name__ == "__main__":
    main()
