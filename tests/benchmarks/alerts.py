#!/usr/bin/env python3
"""Measures how far `gemmbench history check` can be believed, from real runs of unchanged code.

Give it 60 or more results files of one command with at most 50 cases. It counts the alerts that
they raise, which are all false, and then slows every case by 10% from some night on and counts how
many are caught within five nights.
"""

import argparse
import copy
import json
import math
import shutil
import statistics
import subprocess
import tempfile
from pathlib import Path
from typing import Any

Run = dict[str, Any]
BASELINE_NIGHTS = 30
NIGHTS_TO_CATCH = 5


class Nights:
    def __init__(self, program: Path, folder: Path) -> None:
        self.program = program
        self.folder = folder

    def alerts_after(self, database: Path, run: Run, factor: float = 1) -> set[int]:
        """Adds a run, and gives the indices of the cases that then alert."""
        run = copy.deepcopy(run)
        for index, case in enumerate(run["cases"]):
            case["name"] = f"case{index}"
            case["time_s"] *= factor
        file = self.folder / "night.json"
        file.write_text(json.dumps(run))
        subprocess.run(
            [self.program, "history", "add", database, file], check=True, capture_output=True
        )
        check = subprocess.run(
            [self.program, "history", "check", database], capture_output=True, text=True
        )
        regressions = check.stdout.partition("### Regressions")[2].partition("###")[0]
        return {index for index in range(len(run["cases"])) if f"/case{index}/" in regressions}


def noise(runs: list[Run], index: int) -> float:
    times = [math.log(run["cases"][index]["time_s"]) for run in runs]
    centre = statistics.median(times)
    return 1.4826 * statistics.median(abs(time - centre) for time in times)


def measure(nights: Nights, runs: list[Run]) -> None:
    database = nights.folder / "real.db"
    cases = range(len(runs[0]["cases"]))
    alerting: set[int] = set()
    false_alerts = 0
    caught: dict[bool, list[bool]] = {True: [], False: []}
    for night, run in enumerate(runs):
        if night >= BASELINE_NIGHTS and night % NIGHTS_TO_CATCH == 0 and runs[night + 4 :]:
            slowed = Path(shutil.copy(database, nights.folder / "slowed.db"))
            later = runs[night : night + NIGHTS_TO_CATCH]
            seen = set().union(*(nights.alerts_after(slowed, each, 1.1) for each in later))
            for index in set(cases) - alerting:
                quiet = noise(runs[night - BASELINE_NIGHTS : night], index) <= 0.03
                caught[quiet].append(index in seen)
        now = nights.alerts_after(database, run)
        false_alerts += len(now - alerting)
        alerting = now
    total = len(runs) * len(cases)
    print(f"{false_alerts} false alerts in {total} series-nights")
    for quiet, label in ((True, "3% or less"), (False, "over 3%")):
        print(f"noise {label}: {sum(caught[quiet])} of {len(caught[quiet])} slowdowns caught")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("files", nargs="+", type=Path)
    parser.add_argument("--gemmbench", type=Path, default=Path("build/release/bin/gemmbench"))
    arguments = parser.parse_args()
    runs = [json.loads(file.read_text()) for file in arguments.files]
    runs.sort(key=lambda run: run["context"]["date"])
    with tempfile.TemporaryDirectory() as folder:
        measure(Nights(arguments.gemmbench, Path(folder)), runs)


if __name__ == "__main__":
    main()
