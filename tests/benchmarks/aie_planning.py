"""How long an AIE plan takes: aie_planning.py [PROGRAM]

Each problem is planned several times in a run of its own, so its time also holds a share of the
program's start and exit.
"""

import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

PROGRAM = sys.argv[1] if len(sys.argv) > 1 else "build/release/bin/gemmbench"
COPIES = 8
SELECTIONS = {
    "gemma": ["--catalog", "gemma", "--tokens", "1,16,128"],
    "mx": ["--catalog", "mx", "--tokens", "1,16,128"],
    "large": [
        f"--case=shape={shape},types={types}"
        for shape in ("16384x16384x16384", "4194304x16x8", "3x1000003x4099", "1x1x16777216")
        for types in ("bf16", "i32", "c64")
    ],
}


def seconds_to_plan(catalogue: Path, target: str) -> float:
    command = [PROGRAM, "--backend", "aie", "--device", "emulated", "--target", target]
    command += ["--catalog", str(catalogue), "--until", "compile"]
    start = time.perf_counter()
    # With no PATH, no toolchain is looked for.
    subprocess.run(command, env={"PATH": "/nonexistent"}, stdout=subprocess.DEVNULL, check=True)
    return time.perf_counter() - start


with tempfile.TemporaryDirectory() as folder:
    file = Path(folder) / "one.csv"
    for name, selection in SELECTIONS.items():
        shapes = subprocess.check_output([PROGRAM, "shapes", *selection], text=True)
        header, *rows = shapes.splitlines()
        for target in ("npu1", "npu2"):
            times = []
            for row in rows:
                copies = (f"copy{i},{row.partition(',')[2]}" for i in range(COPIES))
                file.write_text("\n".join([header, *copies]))
                times.append(1e3 * seconds_to_plan(file, target) / COPIES)
            median = statistics.median(times)
            print(
                f"{name} {target}: {len(rows)} plans, median {median:.0f}, most {max(times):.0f} ms"
            )
