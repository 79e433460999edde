#!/usr/bin/env python3
"""Compares the CPU backend with its peers, side by side, and prints Markdown tables.

Run `./dev test` first, and keep the machine quiet. Progress goes to standard error.
"""

import argparse
import os
import re
from pathlib import Path

from contenders import SOURCE, Contenders
from speed_tables import TARGETS, print_speed_table
from wall_time_tables import print_command_table, print_night_table

PARTS = ["dense", "others", "i32", "mx", "startup", "catalogs", "night"]
SHAPES = [
    "1x256000x3072",
    "4x24576x3072",
    "16x24576x3072",
    "128x24576x3072",
    "512x3072x24576",
    "2048x2048x2048",
]
QUICK_SHAPES = ["1x24576x3072", "4x24576x3072", "16x24576x3072", "128x24576x3072", "1024x1024x1024"]
# From other models, with odd sizes, and with little but K.
OTHER_SHAPES = [
    "1x14336x4096,layout=nn",
    "16x14336x4096,layout=nn",
    "577x4096x1024",
    "100x1000x333",
    "48x48x50000",
    "64x32x32x32",
    # The kernel was not tuned to these.
    "729x1152x3456,layout=nn",
    "49x2048x512",
    "8x256x256x80",
    "12x7168x2048",
]


def existing_path(text: str) -> Path:
    if not Path(text).exists():
        raise argparse.ArgumentTypeError(f"{text} does not exist")
    return Path(text).absolute()


def shape(text: str) -> str:
    if not re.fullmatch(r"\d+x\d+x\d+", text):
        raise argparse.ArgumentTypeError(f"'{text}' is not MxNxK")
    return text


def parse_options() -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=__doc__)
    add = parser.add_argument
    add("--onednn", type=existing_path, help="libdnnl.so of oneDNN 3.x; default: the system's")
    add("--openblas", default="libopenblas.so.0", help="default: %(default)s")
    add("--ggml", type=existing_path, help="the folder that holds libggml-cpu.so")
    add("--eigen", type=existing_path, default=Path("/usr/include/eigen3"), help="holds Eigen/Core")
    add("--benchdnn", type=existing_path, help="the benchdnn program")
    add("--night", type=existing_path, help="a catalogue to verify and time, here and in benchdnn")
    add("--only", action="append", choices=PARTS, help="repeatable; default: every part")
    add("--shape", action="append", type=shape, help=f"repeatable; default: {' '.join(SHAPES)}")
    add("--rounds", type=int, default=2, help="each figure is the best of these; default: 2")
    add("--quick", action="store_true", help="one round of smaller shapes, and no catalogs")
    add("--threads", type=int, default=len(os.sched_getaffinity(0)))
    add("--build", type=existing_path, default=str(SOURCE / "build/release"))
    options = parser.parse_args()
    if options.quick:
        options.rounds = 1
    if options.rounds < 1:
        parser.error("--rounds must be at least 1")
    if "night" in (options.only or []) and options.night is None:
        parser.error("--only night needs --night")
    return options


def main() -> None:
    options = parse_options()
    parts = options.only or [part for part in PARTS if part != "catalogs" or not options.quick]
    shapes = options.shape or (QUICK_SHAPES if options.quick else SHAPES)
    contenders = Contenders(options)
    print(f"Speeds are GFLOP/s on {options.threads} threads, with cold caches.\n")
    for target in TARGETS:
        if target.key in parts:
            print_speed_table(
                contenders, target, OTHER_SHAPES if target.key == "others" else shapes
            )
    if "startup" in parts:
        title = "Start-up to the verdict of one small case: under 0.3 s"
        print_command_table(contenders, title, ["--shape 64x64x64"], limit_s=0.3, runs=5)
    if "catalogs" in parts:
        commands = ["--backend aie --catalog gemma", "--backend cpu --catalog mx"]
        print_command_table(contenders, "A catalogue: a minute", commands, limit_s=60, runs=1)
    if "night" in parts and options.night:
        print_night_table(contenders, options.night)
    if contenders.versions:
        print(f"Peers: {'; '.join(sorted(contenders.versions))}.")


if __name__ == "__main__":
    main()
