"""A block-scaled GEMM in Triton, compiled for a named target with no GPU.

A is MxK and B is NxK, both with codes packed along K and one e8m0 scale for each 32 of them.
A may also be bf16, with no scales.
"""

import argparse
import os
import sys
import time
from pathlib import Path

import triton
import triton.language as tl
from triton.backends.compiler import GPUTarget
from triton.compiler import ASTSource

FORMATS = {"bf16": "bf16", "mxfp4": "e2m1", "mxfp8_e4m3": "e4m3", "mxfp8_e5m2": "e5m2"}


@triton.jit
def mx_gemm(  # type: ignore[no-untyped-def]
    a,
    a_scales,
    b,
    b_scales,
    c,
    m,
    n,
    k,
    A_FORMAT: tl.constexpr,
    B_FORMAT: tl.constexpr,
    BM: tl.constexpr,
    BN: tl.constexpr,
    BK: tl.constexpr,
):
    a_per_byte: tl.constexpr = 2 if A_FORMAT == "e2m1" else 1
    b_per_byte: tl.constexpr = 2 if B_FORMAT == "e2m1" else 1
    rows = tl.program_id(0) * BM + tl.arange(0, BM)
    cols = tl.program_id(1) * BN + tl.arange(0, BN)
    # Rows past the edge read the last one again, and are not stored.
    a_rows = tl.minimum(rows, m - 1)[:, None]
    b_rows = tl.minimum(cols, n - 1)
    steps = k // BK

    a += a_rows * steps * (BK // a_per_byte) + tl.arange(0, BK // a_per_byte)[None, :]
    b += b_rows[None, :] * steps * (BK // b_per_byte) + tl.arange(0, BK // b_per_byte)[:, None]
    a_scales += a_rows * steps * (BK // 32) + tl.arange(0, BK // 32)[None, :]
    b_scales += b_rows[:, None] * steps * (BK // 32) + tl.arange(0, BK // 32)[None, :]
    sums = tl.zeros((BM, BN), tl.float32)
    for _ in range(steps):
        a_scale = None if A_FORMAT == "bf16" else tl.load(a_scales)
        sums = tl.dot_scaled(
            tl.load(a), a_scale, A_FORMAT, tl.load(b), tl.load(b_scales), B_FORMAT, sums
        )
        a += BK // a_per_byte
        b += BK // b_per_byte
        a_scales += BK // 32
        b_scales += BK // 32
    inside = (rows[:, None] < m) & (cols[None, :] < n)
    tl.store(c + rows[:, None] * n + cols[None, :], sums, mask=inside)


def gpu_target(name: str) -> GPUTarget:
    if name.startswith("gfx"):
        return GPUTarget("hip", name, 64)
    return GPUTarget("cuda", int(name.removeprefix("sm_").rstrip("af")), 32)


def kernel_source(types: str, blocks: str, all_aligned: bool) -> ASTSource:
    formats = (FORMATS[name] for name in types.split(","))
    values = (*formats, *map(int, blocks.split("x")))
    constants = dict(zip(("A_FORMAT", "B_FORMAT", "BM", "BN", "BK"), values, strict=True))
    pointers = dict.fromkeys(("a", "a_scales", "b", "b_scales"), "*u8") | {"c": "*fp32"}
    if types.startswith("bf16"):
        pointers["a"] = "*bf16"
    signature = pointers | dict.fromkeys("mnk", "i32") | dict.fromkeys(constants, "constexpr")
    # These are the hints that Triton's JIT would take from the values.
    names = {*pointers, "n", "k"} if all_aligned else {"a", "b"}
    aligned = {(list(signature).index(name),): [["tt.divisibility", 16]] for name in names}
    return ASTSource(mx_gemm, signature, constants, aligned)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    for name in ("target", "types", "blocks", "output"):
        parser.add_argument(f"--{name}", required=True)
    for name in ("stages", "warps", "shared-bytes"):
        parser.add_argument(f"--{name}", type=int, required=True)
    parser.add_argument("--aligned", type=int, default=0, help="1 if 16 divides N and C's address")
    options = parser.parse_args()

    # An empty cache makes the compile cold, and is where Triton leaves each stage's IR.
    os.environ["TRITON_CACHE_DIR"] = str(Path("triton").absolute())
    source = kernel_source(options.types, options.blocks, options.aligned)
    tuning = {"num_stages": options.stages, "num_warps": options.warps}
    triton.runtime.cache.triton_key()  # It hashes Triton's own files, once in a process.
    start = time.perf_counter()
    kernel = triton.compile(source, gpu_target(options.target), tuning)
    needed = kernel.metadata.shared
    print(f"triton.compile took {time.perf_counter() - start:.3f} s; {needed} bytes are shared")
    if needed > options.shared_bytes:
        sys.exit(f"error: needs {needed} bytes of shared memory, not {options.shared_bytes}")
    Path(options.output).write_bytes(kernel.kernel)


if __name__ == "__main__":
    main()
