"""A stand-in for the AIE compilers, none of which can be installed from a package registry.

It writes real xclbin containers, as XRT's xclbin.h lays them out. Their design is five words that
only the stand-in driver understands. Run as a program, it answers to iree-compile's flags.
"""

import os
import re
import struct
import sys
import uuid
from collections.abc import Sequence
from pathlib import Path

INPUTS = ["bf16", "i8", "i16"]
ARGUMENTS = ("opcode", "instr", "ninstr", "bo0", "bo1", "bo2", "bo3", "bo4")
KERNEL_ID = 0x901
METADATA, MEMORIES, CONNECTIONS, UNITS, PARTITION = 2, 6, 7, 8, 32
HOST_MEMORY, SRAM = 0, 1


def design_of(m: int, n: int, k: int, element: str, b_transposed: bool) -> bytes:
    return struct.pack("<5I", m, n, k, INPUTS.index(element), b_transposed)


def instructions_of(design: bytes) -> bytes:
    return struct.pack("<4I", 0x06030100, 0x0104, 1, 16 + len(design)) + design


def as_text(instructions: bytes) -> str:
    return "".join(f"{word:08X}\n" for (word,) in struct.iter_unpack("<I", instructions))


def is_scalar(argument: str) -> bool:
    return argument in ("opcode", "ninstr")


def metadata(kernel: str, arguments: Sequence[str]) -> bytes:
    lines, offset = [], 0
    for index, name in enumerate(arguments):
        size = 4 if name == "ninstr" else 8
        kind = f"uint{8 * size}_t" if is_scalar(name) else "void*"
        lines.append(
            f'<arg name="{name}" addressQualifier="{int(not is_scalar(name))}" id="{index}" '
            f'size="{size:#x}" offset="{offset:#x}" hostOffset="0x0" hostSize="{size:#x}" '
            f'type="{kind}"/>'
        )
        offset += size
    return (
        f'<project><platform><device><core><kernel name="{kernel}" language="c" type="dpu">'
        f'<extended-data dpu_kernel_id="{KERNEL_ID:#x}" functional="0" subtype="1"/>'
        f'{"".join(lines)}<instance name="unit"/></kernel></core></device></platform></project>'
    ).encode()


def connections(arguments: Sequence[str]) -> bytes:
    links = [
        struct.pack("<3i", index, 0, SRAM if name == "instr" else HOST_MEMORY)
        for index, name in enumerate(arguments)
        if not is_scalar(name)
    ]
    return struct.pack("<i", len(links)) + b"".join(links)


def partition(design: bytes) -> bytes:
    """An aie_partition, then its one aie_pdi and cdo_group, and the arrays that they point to."""
    pdi, group, kernel_ids, columns, name, image = 184, 280, 376, 384, 392, 400
    head = struct.pack("<4xII20xH6xII72xII56x", name, 2048, 4, 1, columns, 1, pdi)
    head += struct.pack("<16x4I64x", len(design), image, 1, group)
    head += struct.pack("<IB3xQ4I64x", name, 1, 1, 1, kernel_ids, 0, 0)
    return head + struct.pack("<QH6x8s", KERNEL_ID, 0, b"gemm") + design


def xclbin_of(design: bytes, kernel: str = "gemm", arguments: Sequence[str] = ARGUMENTS) -> bytes:
    memories = [
        struct.pack("<BB6xQQ16s", 2, 1, 1 << 16, 1 << 26, tag) for tag in (b"HOST", b"SRAM")
    ]
    unit = struct.pack("<IIq64s", 7, KERNEL_ID << 16 | 1, -1, f"{kernel}:unit".encode())
    sections = {
        METADATA: metadata(kernel, arguments),
        MEMORIES: struct.pack("<i4x", len(memories)) + b"".join(memories),
        CONNECTIONS: connections(arguments),
        UNITS: struct.pack("<i4x", 1) + unit,
        PARTITION: partition(design),
    }
    start = 456 + 40 * len(sections)
    table = body = b""
    for kind, content in sections.items():
        table += struct.pack("<I20xQQ", kind, start + len(body), len(content))
        body += content + bytes(-len(content) % 8)
    identity = uuid.uuid4().bytes
    header = struct.pack("<Q18xBB84x16s16xI4x", start + len(body), 2, 21, identity, len(sections))
    return struct.pack("<8si292x", b"xclbin2", -1) + header + table + body


def find_objection(m: int, n: int, element: str, source: str) -> str | None:
    """Rules of its own, which are not the planner's: it takes an M of 16."""
    if "batch_matmul" in source:
        return "no batches"
    if m % 16 != 0:
        return f"M={m} does not tile"
    if element not in INPUTS:
        return f"no instruction for {element}"
    return f"N={n} is cursed" if str(n) == os.environ.get("CURSED_N") else None


def iree_compile(arguments: list[str]) -> int:
    flags = dict(word.partition("=")[::2] for word in arguments if word.startswith("--"))
    if "--version" in flags or "--iree-hal-list-target-backends" in flags:
        print("IREE compiler version 0.0.7\n  llvm-cpu\n  amd-aie")
        return 0
    source = Path(arguments[0]).read_text()
    with open(os.environ["COMPILER_LOG"], "a") as log:
        print(flags["--iree-amdaie-target-device"], source.splitlines()[0], file=log)
    a, _, c = (tensor.split("x") for tensor in re.findall(r"tensor<(\w+)>", source)[:3])
    m, n, k, element = int(c[-3]), int(c[-2]), int(a[-2]), a[-1]
    if objection := find_objection(m, n, element, source):
        print(f"a remark\ngemm.mlir:5:8: error: {objection}\nerror: and so on", file=sys.stderr)
        return 1
    design = design_of(m, n, k, element, "-> (n, k)" in source)
    folder = Path(flags["--iree-hal-dump-executable-files-to"])
    folder.mkdir()
    entry = f"gemm_dispatch_0_matmul_{m}x{n}x{k}_0"
    (folder / "dispatch.mlir").write_text(source)
    (folder / f"{entry}.xclbin").write_bytes(xclbin_of(design, entry))
    (folder / f"{entry}.npu_inst.txt").write_text(as_text(instructions_of(design)))
    return 0


def mlir_aie(m: str, n: str, k: str, element: str, b_transposed: str, *_tiles: str) -> int:
    """Like a user's build of mlir-aie's example, which writes binary into a file named .txt."""
    design = design_of(int(m), int(n), int(k), element, b_transposed == "1")
    Path("final.xclbin").write_bytes(xclbin_of(design, "MLIR_AIE"))
    Path("insts.txt").write_bytes(instructions_of(design))
    return 0


def install(folder: Path) -> dict[str, str]:
    """Puts iree-compile and build-gemm in a folder, and gives the environment that finds them."""
    folder.mkdir()
    for name in ("iree-compile", "build-gemm"):
        (folder / name).write_text(f"#!{sys.executable} -S\n{Path(__file__).read_text()}")
        (folder / name).chmod(0o755)
    return {"PATH": f"{folder}:{os.environ['PATH']}", "COMPILER_LOG": str(folder / "log")}


if __name__ == "__main__":
    is_iree = sys.argv[0].endswith("iree-compile")
    sys.exit(iree_compile(sys.argv[1:]) if is_iree else mlir_aie(*sys.argv[1:]))
