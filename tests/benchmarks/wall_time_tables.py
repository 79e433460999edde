"""The targets for the time from a command to its verdicts."""

import csv
import os
import statistics
import subprocess
import sys
import time
from dataclasses import dataclass
from pathlib import Path

from contenders import Contenders, onednn_environment
from speed_tables import print_table, verdict

# benchdnn's name for each type, and its bytes.
BENCHDNN_TYPES = {
    "f32": ("f32", 4),
    "f16": ("f16", 2),
    "bf16": ("bf16", 2),
    "i32": ("s32", 4),
    "i8": ("s8", 1),
    "u8": ("u8", 1),
}
GIB = 1 << 30


@dataclass
class Cost:
    seconds: float
    peak_bytes: int


def cost_of(command: list[str | Path], environment: dict[str, str] | None = None) -> Cost:
    """The peak is that of the largest process. A command that fails ends the comparison."""
    start = time.perf_counter()
    process = subprocess.Popen(command, env=os.environ | (environment or {}), stdout=sys.stderr)
    _, status, usage = os.wait4(process.pid, 0)
    seconds = time.perf_counter() - start
    process.returncode = os.waitstatus_to_exitcode(status)
    if process.returncode != 0:
        sys.exit(f"{command[0]} ended with status {process.returncode}, so its time does not count")
    return Cost(seconds, usage.ru_maxrss * 1024)


def operand_bytes(case: dict[str, str]) -> int:
    batch, m, n, k = (int(case[size]) for size in ["batch", "m", "n", "k"])
    a, b, c = (BENCHDNN_TYPES[case[f"{role}_type"]][1] for role in "abc")
    return batch * (m * k * a + k * n * b + m * n * c)


def benchdnn_arguments(case: dict[str, str]) -> list[str]:
    batch = "" if case["batch"] == "1" else f"{case['batch']}x"
    tags = {"n": "abc", "t": "acb"} if batch else {"n": "ab", "t": "ba"}
    return [
        "--dt=" + ":".join(BENCHDNN_TYPES[case[f"{role}_type"]][0] for role in "abc"),
        f"--stag={tags[case['layout'][0]]}",
        f"--wtag={tags[case['layout'][1]]}",
        f"--dtag={tags['n']}",
        f"{batch}{case['m']}x{case['k']}:{batch}{case['k']}x{case['n']}",
    ]


def benchdnn_cost(contenders: Contenders, cases: list[dict[str, str]]) -> Cost:
    """One pass that checks, and one that times with the budget that gemmbench has."""
    options = contenders.options
    problems = [argument for case in cases for argument in benchdnn_arguments(case)]
    environment = onednn_environment(options.onednn) | contenders.binding
    environment["OMP_NUM_THREADS"] = str(options.threads)
    passes = [
        cost_of([options.benchdnn, "--matmul", *mode, *problems], environment)
        for mode in (["--mode=C"], ["--mode=P", "--max-ms-per-prb=100"])
    ]
    return Cost(sum(one.seconds for one in passes), max(one.peak_bytes for one in passes))


def print_night_table(contenders: Contenders, catalogue: Path) -> None:
    listing = [contenders.program[0], "shapes", "--catalog", catalogue]
    cases = list(csv.DictReader(subprocess.check_output(listing, text=True).splitlines()))
    if others := {case[f"{role}_type"] for case in cases for role in "abc"} - set(BENCHDNN_TYPES):
        sys.exit(f"{catalogue}: benchdnn is not compared on {', '.join(sorted(others))}")
    ours = cost_of([*contenders.program, "--catalog", catalogue])
    theirs = benchdnn_cost(contenders, cases) if contenders.options.benchdnn else None

    largest = max(map(operand_bytes, cases))
    share = ours.seconds / theirs.seconds if theirs else None
    times = [f"{ours.seconds:.1f} s", f"{theirs.seconds:.1f} s" if theirs else "absent"]
    time_rows = [
        [
            f"Time: 1/{factor} of benchdnn's",
            *times,
            f"1/{1 / share:.1f}" if share else "",
            verdict(share * factor <= 1 if share else None),
        ]
        for factor in (5, 10)
    ]
    memory_row = [
        f"Peak memory: 1.3x the largest operands, {largest / GIB:.2f} GiB",
        f"{ours.peak_bytes / GIB:.2f} GiB",
        f"{theirs.peak_bytes / GIB:.2f} GiB" if theirs else "absent",
        f"{ours.peak_bytes / largest:.2f}",
        verdict(ours.peak_bytes <= 1.3 * largest),
    ]
    print_table(
        f"{catalogue.name}: {len(cases)} cases, verified and timed",
        ["Target", "gemmbench", "benchdnn", "Ratio", "Met"],
        [*time_rows, memory_row],
    )


def print_command_table(
    contenders: Contenders, title: str, commands: list[str], limit_s: float, runs: int
) -> None:
    rows = []
    for command in commands:
        costs = [cost_of([*contenders.program, *command.split()]) for _ in range(runs)]
        seconds = statistics.median(cost.seconds for cost in costs)
        rows.append([f"`gemmbench {command}`", f"{seconds:.2f} s", verdict(seconds <= limit_s)])
    print_table(title, ["Command", "Wall time", "Met"], rows)
