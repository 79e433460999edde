#!/usr/bin/env python3
"""Compares the CUDA backend's MX kernels with cuBLASLt and Triton, and prints Markdown tables.

It needs a Hopper GPU and the Python package triton. Every contender is checked and timed by
gemmbench and writes f32. A peer gets its best configuration; ours is the default.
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
from triton_peer import write_recipe

# N x K of the attention output, gate and down projections, and of the output layer.
MODELS = {
    "gemma-7b": ["3072x4096", "24576x3072", "3072x24576", "256000x3072"],
    "llama-3.1-8b": ["4096x4096", "14336x4096", "4096x14336", "128256x4096"],
}
TYPES = ["bf16,mxfp4", "mxfp8_e4m3,mxfp4", "mxfp4,mxfp4", "mxfp8_e4m3,mxfp8_e4m3"]
FEW_ROWS = 16
SHORTEST_PEER_S = 30e-6

Case = dict[str, Any]
Times = dict[tuple[str, str], float]


class Runner:
    def __init__(self, build: Path, folder: Path) -> None:
        self.program = str(build / "bin/gemmbench")
        self.folder = folder
        self.cases: list[Case] = []

    def best_times(self, name: str, shapes: list[str], types: list[str], *more: str) -> Times:
        """The least time for each shape and types. A failure is reported, and has no time."""
        output = self.folder / f"{name}.json"
        problems = [f"--case=shape={s},types={t},b_constant=true" for s in shapes for t in types]
        command = [self.program, "--backend=cuda", f"--output={output}", *problems, *more]
        subprocess.run(command, stdout=subprocess.DEVNULL, check=False)
        times: Times = {}
        for case in json.loads(output.read_text())["cases"]:
            self.cases.append(case)
            key = ("{m}x{n}x{k}".format(**case), "{a_type},{b_type}".format(**case))
            if "time_s" in case:
                times[key] = min(case["time_s"], times.get(key, float("inf")))
            elif case["status"] != "unsupported":
                print(*key, case["kernel"], case["status"], case.get("message"), file=sys.stderr)
        return times


def target_s(m: int, types: str, cublas_s: float, triton_s: float) -> float | None:
    """None where there is no target."""
    if m <= FEW_ROWS:
        best = min(cublas_s, triton_s)
        return best / 2 if types.endswith("mxfp4") and best > SHORTEST_PEER_S else None
    return max(triton_s / 2, cublas_s / 0.9) if triton_s > SHORTEST_PEER_S else None


def print_row(*cells: str) -> None:
    print("|", " | ".join(cells), "|")


def print_model(runner: Runner, model: str, options: argparse.Namespace, recipe: Path) -> None:
    *layers, head = MODELS[model]
    shapes = [
        f"{m}x{nk}" for m in options.tokens for nk in (layers + [head] if m <= FEW_ROWS else layers)
    ]
    every = "--kernel=all"
    cublas = runner.best_times(f"{model}-cublas", shapes, ["bf16"], "--kernel=cublaslt", every)
    triton = runner.best_times(
        f"{model}-triton", shapes, options.types, f"--kernel={recipe}", every
    )
    plain = runner.best_times(f"{model}-plain", shapes, options.types)
    packed = runner.best_times(f"{model}-prepack", shapes, options.types, "--prepack")

    print(f"### {model}\n\nMicroseconds; * misses the target.\n")
    print_row("shape", "types", "cuBLASLt, bf16", "Triton", "target", "gemmbench", "`--prepack`")
    print_row(*["---"] * 2, *["--:"] * 5)
    for key in ((shape, types) for shape in shapes for types in options.types):
        peers = [cublas.get((key[0], "bf16,bf16"), 0), triton.get(key, 0)]
        target = target_s(int(key[0].split("x")[0]), key[1], *peers) if all(peers) else None
        others = [f"{1e6 * time:.1f}" if time else "" for time in (*peers, target)]
        ours = [
            f"{1e6 * time:.1f}{'*' if target and time > target else ''}" if time else "failed"
            for time in (plain.get(key), packed.get(key))
        ]
        print_row(key[0], key[1].replace("_e4m3", ""), *others, *ours)
    print()


def parse_options() -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=__doc__)
    add = parser.add_argument
    add("--models", nargs="+", choices=MODELS, default=list(MODELS))
    add("--tokens", nargs="+", type=int, default=[1, 16, 128, 512, 2048])
    add("--types", nargs="+", choices=TYPES, default=TYPES)
    add("--keep", type=Path, help="an existing folder, for the results files")
    add("--build", type=Path, default=SOURCE / "build/release")
    return parser.parse_args()


def main() -> None:
    options = parse_options()
    with tempfile.TemporaryDirectory() as folder:
        recipe, triton_s = write_recipe(Path(folder), options.types)
        runner = Runner(options.build, options.keep or Path(folder))
        for model in options.models:
            print_model(runner, model, options, recipe)
    ours_s = {case["compile_s"] for case in runner.cases if "compile_s" in case}
    for name, seconds in (("gemmbench", ours_s), ("Triton", triton_s)):
        median, most = statistics.median(seconds), max(seconds)
        print(f"{name} compiles in {median:.2f} s (median), and at most {most:.2f} s.")
    print(f"Device: {runner.cases[0]['device']}.")


if __name__ == "__main__":
    main()
