#!/usr/bin/env python3
"""Compares gemmbench's times on an NVIDIA GPU with Nsight Compute's, and from run to run."""

import argparse
import csv
import itertools
import json
import statistics
import subprocess
import tempfile
from pathlib import Path
from typing import Any

from contenders import SOURCE

# Each is one launch, and no two neighbours are the same kernel.
CASES = [
    "shape=16x24576x3072,types=bf16",
    "shape=16x128256x4096,types=bf16,mxfp4",
    "shape=16x24576x8192,types=bf16",
    "shape=512x24576x3072,types=bf16,mxfp4",
    "shape=2048x3072x4096,types=bf16",
    "shape=2048x24576x3072,types=bf16,mxfp4",
    "shape=128x24576x3072,types=f32",
]


def timed_cases(command: list[str]) -> list[dict[str, Any]]:
    with tempfile.NamedTemporaryFile(suffix=".json") as output:
        subprocess.run([*command, f"--output={output.name}"], stdout=subprocess.DEVNULL, check=True)
        return json.loads(Path(output.name).read_text())["cases"]


def profiled_seconds(command: list[str], flush: str) -> list[float]:
    """For each case, the median of the last launches, which are those on the timed data."""
    profiler = ["ncu", "--clock-control=none", "--metrics=gpu__time_duration.sum", "--csv"]
    said = subprocess.check_output(
        [*profiler, "--print-units=base", f"--cache-control={flush}", *command], text=True
    )
    rows = csv.DictReader(line for line in said.splitlines() if line.startswith('"'))
    launches = (row for row in rows if row["Kernel Name"] != "pack")
    return [
        1e-9 * statistics.median([float(r["Metric Value"].replace(",", "")) for r in group][-5:])
        for _, group in itertools.groupby(launches, lambda row: row["Kernel Name"])
    ]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--runs", type=int, default=5)
    parser.add_argument("--build", type=Path, default=SOURCE / "build/release")
    options = parser.parse_args()
    command = [str(options.build / "bin/gemmbench"), "--backend=cuda", "--prepack"]
    command += [f"--case={case},b_constant=true" for case in CASES]
    runs = [timed_cases(command) for _ in range(options.runs)]
    profiled = [
        profiled_seconds([*command, "--time-budget=0.12"], each) for each in ("none", "all")
    ]

    print("| shape | B | kernel | gemmbench, us | range of runs | ncu | ncu, flushing |")
    print("|---|---|---|--:|--:|--:|--:|")
    for cases, *theirs in zip(zip(*runs, strict=True), *profiled, strict=True):
        times = [case["time_s"] for case in cases]
        ours = statistics.median(times)
        name = "{m}x{n}x{k} | {b_type} | {kernel}".format(**cases[0]).split("[")[0]
        figures = f"{1e6 * ours:.1f} | {(max(times) - min(times)) / ours:.1%}"
        others = " | ".join(f"{1e6 * time:.1f} ({time / ours - 1:+.1%})" for time in theirs)
        print(f"| {name} | {figures} | {others} |")


if __name__ == "__main__":
    main()
