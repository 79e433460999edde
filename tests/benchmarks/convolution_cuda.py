#!/usr/bin/env python3
"""Times the CUDA backend's own kernels beside cuDNN on the convolutions of MIOpenDriver logs.

It needs a Hopper GPU. Both are checked and timed by gemmbench. cuDNN gets the best of its engines,
and ours is the backend's default. The exit status is 1 if the target is missed.
"""

import argparse
import json
import statistics
import subprocess
import sys
import tempfile
from pathlib import Path
from typing import Any

from contenders import SOURCE
from convolution import cases_of

TARGET = 0.7
GEOMETRY = ["conv", "conv_input", "conv_filter", "conv_stride"]

Case = dict[str, Any]


def parse_options() -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=__doc__)
    add = parser.add_argument
    add("logs", nargs="+", type=Path)
    add("--build", type=Path, default=SOURCE / "build/release")
    add("--engines", type=int, default=8, help="how many of cuDNN's candidates to try")
    add("--images", type=int, default=sys.maxsize, help="the most in a batch")
    add("--types", help="replaces the log's")
    add("--layout", help="replaces the log's")
    add("--keep", type=Path, help="an existing folder, for the results files")
    return parser.parse_args()


def measure(build: Path, cases: list[str], kernel: str | None, results: Path) -> list[Case]:
    command = [str(build / "bin/gemmbench"), "--backend=cuda", "--repeat=1", "--time-budget=0.01"]
    command += [f"--kernel={kernel}"] if kernel else []
    command += [f"--output={results}", *(f"--case={case}" for case in cases)]
    results.unlink(missing_ok=True)
    done = subprocess.run(command, capture_output=True, text=True, check=False)
    if not results.exists():
        sys.exit(done.stderr)
    measured: list[Case] = json.loads(results.read_text())["cases"]
    return measured


def compare(ours: Case, engines: tuple[Case, ...]) -> float | None:
    """Prints one row, and returns our speed over that of cuDNN's best right engine, if any is."""
    geometry = [str(ours.get(key, "")) for key in GEOMETRY]
    for case in (ours, *engines):
        if case["status"] not in ("pass", "unsupported"):
            print(*geometry, case["kernel"], case["status"], case.get("message"), file=sys.stderr)
    timed = [case for case in engines if "time_s" in case]
    if "time_s" not in ours or all(case["status"] == "unsupported" for case in engines):
        sys.exit(f"{' '.join(geometry)}: {ours.get('message') or engines[0].get('message')}")
    if not timed:
        return None
    peer = min(timed, key=lambda case: case["time_s"])
    ratio: float = peer["time_s"] / ours["time_s"]
    times = [f"{1e6 * case['time_s']:.1f}" for case in (ours, peer)]
    print("|", " | ".join([*geometry, *times, f"{ratio:.2f}", ours["kernel"], peer["kernel"]]), "|")
    return ratio


def compare_log(options: argparse.Namespace, log: Path, folder: Path) -> list[float]:
    cases = cases_of(options, log)
    kernels = [None, *(f"cudnn[engine={i}]" for i in range(options.engines))]
    ours, *engines = (
        measure(options.build, cases, kernel, folder / f"{log.stem}-{i}.json")
        for i, kernel in enumerate(kernels)
    )
    print(f"\n{log.name}, in microseconds on {ours[0]['device']}\n")
    print("| | Input | Filter | Stride | Ours | cuDNN | Ratio | Our kernel | cuDNN's best |")
    print("|---" * 9 + "|")
    ratios = list(filter(None, map(compare, ours, zip(*engines, strict=True))))
    print(f"\nGeometric mean: {statistics.geometric_mean(ratios):.2f}", flush=True)
    return ratios


def main() -> None:
    options = parse_options()
    with tempfile.TemporaryDirectory() as folder:
        kept = options.keep or Path(folder)
        ratios = [ratio for log in options.logs for ratio in compare_log(options, log, kept)]
    mean = statistics.geometric_mean(ratios)
    print(f"\nGeometric mean of all {len(ratios)}: {mean:.2f}; the target is {TARGET}")
    sys.exit(mean < TARGET)


if __name__ == "__main__":
    main()
