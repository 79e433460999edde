#!/usr/bin/env python3
"""Times the tuned kernel beside oneDNN on the convolutions of MIOpenDriver logs."""

import argparse
import csv
import json
import os
import statistics
import subprocess
import sys
import tempfile
from pathlib import Path
from typing import Any

from contenders import SOURCE, onednn_environment


def parse_options() -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("logs", nargs="+", type=Path)
    parser.add_argument("--build", type=Path, default=SOURCE / "build/release")
    parser.add_argument("--onednn", type=Path, help="libdnnl.so; by default the system's")
    parser.add_argument("--images", type=int, default=8, help="the most in a batch")
    parser.add_argument("--rounds", type=int, default=3, help="the best of these counts")
    parser.add_argument("--threads", type=int, default=len(os.sched_getaffinity(0)))
    parser.add_argument("--types", help="replaces the log's")
    parser.add_argument("--layout", help="replaces the log's")
    parser.add_argument("--prepack", action="store_true", help="leave out packing the filter")
    return parser.parse_args()


def cases_of(options: argparse.Namespace, log: Path) -> list[str]:
    command = [options.build / "bin/gemmbench", "shapes", "--catalog", log]
    for name in ("types", "layout"):
        command += [f"--{name}", getattr(options, name)] if getattr(options, name) else []
    printed = subprocess.run(command, capture_output=True, text=True, check=True).stdout
    cases = []
    for row in csv.DictReader(printed.splitlines()):
        images, rest = row["conv_input"].split("x", 1)
        row["conv_input"] = f"{min(int(images), options.images)}x{rest}"
        derived = ("name", "batch", "m", "n", "k", "count")
        cases.append(",".join(f"{k}={v}" for k, v in row.items() if v and k not in derived))
    return cases


def measure(options: argparse.Namespace, case: str) -> list[dict[str, Any]]:
    with tempfile.TemporaryDirectory() as folder:
        results = Path(folder, "results.json")
        command = [options.build / "bin/gemmbench", "--case", case, "--output", results]
        command += ["--threads", str(options.threads), *(["--prepack"] * options.prepack)]
        command += ["--kernel", "tuned", "--kernel", "onednn", "--kernel", "onednn-plain"]
        environment = os.environ | onednn_environment(options.onednn)
        done = subprocess.run(command, env=environment, capture_output=True, text=True)
        if not results.exists():
            sys.exit(done.stderr)
        return json.loads(results.read_text())["cases"]


def compare(options: argparse.Namespace, case: str) -> float:
    """Prints one row, and returns the tuned kernel's speed over that of oneDNN's better way."""
    results = [result for _ in range(options.rounds) for result in measure(options, case)]
    ours = [result for result in results if result["kernel"] == "tuned"]
    theirs = [result for result in results if result["kernel"] != "tuned" and "gflops" in result]
    if not theirs or any("gflops" not in result for result in ours):
        sys.exit(f"{case}: {[result.get('message', result['status']) for result in results]}")
    tuned, peer = (max(each, key=lambda result: result["gflops"]) for each in (ours, theirs))
    ratio = tuned["gflops"] / peer["gflops"]
    geometry = [tuned.get(f"conv{key}", "") for key in ("", "_input", "_filter", "_stride")]
    figures = [f"{tuned['gflops']:.0f}", f"{peer['gflops']:.0f}", f"{ratio:.2f}"]
    print("|", " | ".join([*geometry, *figures, peer["plan"]]), "|", flush=True)
    return ratio


def main() -> None:
    options = parse_options()
    ratios = []
    for log in options.logs:
        print(f"\n{log.name}, in GFLOP/s\n")
        print("| | Input | Filter | Stride | tuned | oneDNN | Ratio | oneDNN's way |")
        print("|---" * 8 + "|")
        of_log = [compare(options, case) for case in cases_of(options, log)]
        print(f"\nGeometric mean: {statistics.geometric_mean(of_log):.2f}")
        ratios += of_log
    print(f"\nGeometric mean of all {len(ratios)}: {statistics.geometric_mean(ratios):.2f}")


if __name__ == "__main__":
    main()
