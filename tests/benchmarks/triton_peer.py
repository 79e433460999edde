"""The Triton example as a peer: compiled first, so that each binary gets just its shared memory."""

import os
import re
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from itertools import product
from pathlib import Path

from contenders import SOURCE

# BM, BN, BK, warps, stages. The first three are for M up to 16.
TILES = [
    (16, 64, 256, 4, 4),
    (16, 128, 256, 4, 3),
    (16, 32, 256, 2, 4),
    (128, 128, 64, 4, 3),
    (128, 128, 128, 8, 3),
    (256, 128, 128, 8, 3),
    (128, 256, 128, 8, 2),
]

RECIPE = """
backend = "cuda"
layouts = ["nt"]
requires = ["k % BK == 0 && n % 16 == 0", "SHARED <= 227 * 1024"]
contract = { truncation_block = 16 }
compile = { binary = "{BINARY}.cubin" }

[[launch]]
entry = "mx_gemm"
grid = ["ceil(m / BM)", "ceil(n / BN)"]
block = ["32 * WARPS"]
shared_bytes = "SHARED"
args = ["a", "a_scales", "b", "b_scales", "c", "i32:m", "i32:n", "i32:k", "null", "null"]

[tune]
where = ["a_type == A && b_type == B", "(BM == 16) == (m <= 16)"]
"""


@dataclass
class Binary:
    configuration: str
    compile_s: float


def compile_one(folder: Path, index: int, types: str, tile: tuple[int, ...]) -> Binary:
    bm, bn, bk, warps, stages = tile
    own = folder / str(index)
    own.mkdir()
    command = [
        *[sys.executable, str(SOURCE / "examples/triton/mx_gemm.py"), "--target=sm_90"],
        *[f"--types={types}", f"--blocks={bm}x{bn}x{bk}", f"--stages={stages}", f"--warps={warps}"],
        *["--aligned=1", f"--shared-bytes={2**30}", f"--output={own}.cubin"],
    ]
    said = subprocess.check_output(command, cwd=own, text=True)
    seconds, shared = re.findall(r"took ([\d.]+) s; (\d+) bytes", said)[0]
    a, b = types.split(",")
    sizes = f"BM = {bm}, BN = {bn}, BK = {bk}, WARPS = {warps}, SHARED = {shared}"
    return Binary(f'{{ BINARY = {index}, A = "{a}", B = "{b}", {sizes} }}', float(seconds))


def write_recipe(folder: Path, all_types: list[str]) -> tuple[Path, list[float]]:
    """The recipe, and each compile's time inside Triton, which leaves out starting Python."""
    with ThreadPoolExecutor(len(os.sched_getaffinity(0))) as pool:
        jobs = enumerate(product(all_types, TILES))
        binaries = list(pool.map(lambda job: compile_one(folder, job[0], *job[1]), jobs))
    recipe = folder / "triton.toml"
    recipe.write_text(f"{RECIPE}binaries = [{', '.join(b.configuration for b in binaries)}]\n")
    return recipe, [binary.compile_s for binary in binaries]
