"""The history file and the commands that judge change."""

import contextlib
import copy
import json
import random
import sqlite3
import subprocess
import time

import pytest


@pytest.fixture
def night(gemmbench):
    """Writes a real run again as that of another day, with its times scaled."""
    real = gemmbench("--shape", "16x16x16", "--threads", "1").results

    def write(day, factor=1.0, cases=1):
        run = copy.deepcopy(real)
        run["context"] |= {"run_id": f"run{day}", "date": f"2027-01-{day:02}T02:00:00Z"}
        case = run["cases"][0] | {"time_s": 1e-3 * factor, "time_spread": 0.01, "name": "a|b"}
        run["cases"] = [case | {"m": 16 + i} for i in range(cases)]
        (gemmbench.folder / f"{day}.json").write_text(json.dumps(run))
        return f"{day}.json"

    return write


def query(database, sql):
    with contextlib.closing(sqlite3.connect(database)) as connection:
        return connection.execute(sql).fetchall()


def test_a_run_goes_in_and_comes_out_whole(gemmbench):
    run = gemmbench("--shape", "8x8x8", "--history", "h.db", "--label", "commit=abc")
    assert json.loads(gemmbench("history", "show", "h.db").stdout) == run.results
    assert "abc" in gemmbench("history", "list", "h.db").stdout
    assert gemmbench("history", "check", "h.db").status == 0


def test_a_regression_fails_the_check_until_accepted(gemmbench, night):
    files = [night(day, 1.2 if day > 10 else 1) for day in range(1, 14)]
    assert gemmbench("history", "add", "h.db", *reversed(files)).status == 0
    check = gemmbench("history", "check", "h.db", "--output", "summary.md")
    assert check.status == 1
    assert "1 regression" in check.stdout and r"a\|b" in check.stdout
    assert (gemmbench.folder / "summary.md").read_text() == check.stdout
    assert gemmbench("history", "accept", "h.db", "--filter", "other").status == 2
    assert gemmbench("history", "accept", "h.db", "--reason", "safer rounding").status == 0
    assert gemmbench("history", "check", "h.db").status == 0


@pytest.mark.parametrize(
    ("sql", "message"),
    [
        ("PRAGMA user_version = 2", "update it"),
        ("PRAGMA application_id = 7", "not a gemmbench history"),
        (None, "not a database"),
    ],
)
def test_a_newer_or_foreign_file_is_refused_untouched(gemmbench, night, sql, message):
    database = gemmbench.folder / "h.db"
    if sql:
        gemmbench("history", "add", "h.db", night(1))
        query(database, sql)
    else:
        database.write_text("a shopping list\n" * 100)
    before = database.read_bytes()
    for outcome in (
        gemmbench("history", "add", "h.db", night(2)),
        gemmbench("--shape", "8x8x8", "--history", "h.db"),
    ):
        assert (outcome.status, outcome.stdout) == (2, "")
        assert "h.db" in outcome.stderr and message in outcome.stderr
    assert database.read_bytes() == before


def test_a_removed_run_takes_its_series_and_alerts_with_it(gemmbench, night):
    gemmbench("history", "add", "h.db", night(1), night(2, factor=9, cases=3))
    assert gemmbench("history", "check", "h.db").status == 1
    assert gemmbench("history", "remove", "h.db").status == 2
    assert gemmbench("history", "remove", "h.db", "run2").status == 0
    check = gemmbench("history", "check", "h.db")
    assert check.status == 0 and "1 series in 1 run" in check.stdout
    assert gemmbench("dashboard", "h.db").status == 0
    assert "added 3" in gemmbench("history", "add", "h.db", "2.json").stdout


def test_checking_a_missing_history_makes_none(gemmbench):
    assert gemmbench("history", "check", "h.db").status == 2
    assert not (gemmbench.folder / "h.db").exists()


def test_concurrent_and_killed_writers_lose_nothing(gemmbench, night):
    files = [night(day, cases=300) for day in range(1, 13)]
    generator = random.Random(1)

    def start():
        command = [gemmbench.path, "history", "add", "h.db", *generator.sample(files, len(files))]
        return subprocess.Popen(command, cwd=gemmbench.folder, stdout=subprocess.DEVNULL)

    for _ in range(5):
        with start() as victim:
            time.sleep(generator.uniform(0.02, 0.12))
            victim.kill()
    assert [writer.wait() for writer in [start() for _ in range(4)]] == [0] * 4
    database = gemmbench.folder / "h.db"
    assert query(database, "PRAGMA integrity_check") == [("ok",)]
    assert query(database, "SELECT count(*) FROM points GROUP BY run") == [(300,)] * len(files)


def test_two_files_are_compared(gemmbench, night):
    assert gemmbench("compare", night(1), night(2, 1.05)).status == 0
    slower = gemmbench("compare", night(1, cases=2), night(2, 1.5))
    assert slower.status == 1
    assert "+50.0%" in slower.stdout and "vanished" in slower.stdout


def test_two_kernels_are_compared_in_paired_rounds(gemmbench):
    sides = ["--kernel", "tuned", "--kernel", "reference", "--rounds", "6", "--threads", "1"]
    outcome = gemmbench("compare", *sides, "--shape", "32x32x32", "--time-budget", "0.01")
    (row,) = outcome.stdout.splitlines()[2:]
    _, name, first, second, ratio, verdict, _ = (cell.strip() for cell in row.split("|"))
    assert name.startswith("32x32x32") and first.endswith("s") and second.endswith("s")
    median, low, _, high = ratio.replace("(", "").replace(")", "").split()
    assert float(low) <= float(median) <= float(high)
    assert (verdict == "slower") == (float(low) > 1)
    assert gemmbench("compare", "--kernel", "tuned", "--shape", "8x8x8").status == 2
