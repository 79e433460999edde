#!/usr/bin/env python3
"""Times `history add`, `history check`, a scrape and the dashboard on a long history.

The history is made up: one real run is added, and SQL repeats its points night after night with 2%
of noise.
"""

import argparse
import contextlib
import json
import sqlite3
import statistics
import subprocess
import tempfile
import time
import urllib.request
from collections.abc import Iterator
from pathlib import Path

REPEAT_RUN = """
INSERT INTO runs SELECT NULL, uid || :night,
  strftime('%Y-%m-%dT%H:%M:%SZ', date, -:night || ' days'),
  job, commit_id, host, cpu, cases FROM runs WHERE id = 1"""
REPEAT_POINTS = """
INSERT INTO points SELECT :night + 1, series, setup, status, expected, control_s, other_control_s,
  time_s * (1 + random() % 100 / 5e3), compile_s * (1 + random() % 100 / 5e3), compile_peak_bytes,
  load_s, ir_lines, binary_bytes, effective_bits FROM points WHERE run = 1"""


@contextlib.contextmanager
def timed(what: str) -> Iterator[None]:
    start = time.perf_counter()
    yield
    print(f"{what:<24}{time.perf_counter() - start:8.3f} s", flush=True)


def write_night(program: Path, file: Path, cases: int) -> None:
    subprocess.run([program, "--shape", "64x64x64", "--output", file], capture_output=True)
    run = json.loads(file.read_text())
    costs = {"compile_s": 1.5, "compile_peak_bytes": 2**28, "ir_lines": 900, "binary_bytes": 9000}
    run["cases"] = [run["cases"][0] | costs | {"m": m + 1, "name": f"row{m}"} for m in range(cases)]
    run["context"]["planned_cases"] = cases
    file.write_text(json.dumps(run))


def time_scrapes(program: Path, database: Path) -> None:
    direct = urllib.request.build_opener(urllib.request.ProxyHandler({}))
    command = [str(program), "serve", str(database), "--port", "0"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as server:
        assert server.stdout is not None
        with timed("serve, start"):
            url = server.stdout.readline().split()[1] + "metrics"
        times = []
        for _ in range(9):
            start = time.perf_counter()
            size = len(direct.open(url).read())
            times.append(time.perf_counter() - start)
        server.terminate()
    print(f"{f'scrape of {size / 1e6:.0f} MB':<24}{statistics.median(times):8.3f} s")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--gemmbench", type=Path, default=Path("build/release/bin/gemmbench"))
    parser.add_argument("--nights", type=int, default=365)
    parser.add_argument("--cases", type=int, default=2000)
    parser.add_argument("--keep", type=Path, help="a new folder for the history and the page")
    arguments = parser.parse_args()
    program = arguments.gemmbench
    with tempfile.TemporaryDirectory() as temporary:
        folder = arguments.keep or Path(temporary)
        folder.mkdir(exist_ok=True)
        database = folder / "history.db"
        write_night(program, folder / "night.json", arguments.cases)
        with timed("history add"):
            command = [program, "history", "add", database, folder / "night.json"]
            subprocess.run(command, check=True, capture_output=True)
        with contextlib.closing(sqlite3.connect(database)) as connection, connection:
            for night in range(1, arguments.nights):
                connection.execute(REPEAT_RUN, {"night": night})
                connection.execute(REPEAT_POINTS, {"night": night})
        with timed("history check"):
            subprocess.run([program, "history", "check", database], check=True, capture_output=True)
        time_scrapes(program, database)


if __name__ == "__main__":
    main()
