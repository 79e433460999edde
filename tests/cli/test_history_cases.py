"""Histories that hold several jobs and machines, and slips that must cost no result."""

import json
import os
import re

import pytest

SMALL = ["--shape", "8x8x8", "--until", "check"]


@pytest.fixture
def write(gemmbench):
    """Writes a run of one case, as a script that converts another tool's results might."""

    def run(day, host="a", context=None, **changes):
        case = {"m": 8, "n": 8, "k": 8, "backend": "gpu", "device": host.upper(), "kernel": "k"}
        case |= {"mode": "hardware", "status": "pass"} | changes
        date = f"2027-01-{day:02}T0{ord(host) - ord('a')}:00:00Z"
        facts = {"date": date, "host_name": host, "labels": {"job": "nightly"}} | (context or {})
        file = gemmbench.folder / f"{host}{day}.json"
        file.write_text(json.dumps({"format_version": 1, "context": facts, "cases": [case]}))
        return file.name

    return run


def check(gemmbench, *files):
    added = gemmbench("history", "add", "h.db", *files)
    assert added.status == 0, added.output
    return gemmbench("history", "check", "h.db")


def test_a_second_machine_hides_neither_a_failure_nor_a_stop_of_the_first(gemmbench, write):
    calm = check(gemmbench, *(write(day, host) for day in (1, 2, 3) for host in "ab"))
    assert calm.status == 0 and "moved" not in calm.stdout
    failed = check(gemmbench, write(4, "a", status="wrong"), write(4, "b"))
    assert failed.status == 1 and "| A | no longer passes" in failed.stdout
    assert check(gemmbench, write(5, "a"), write(5, "b"), write(6, "b")).status == 0
    stopped = check(gemmbench, write(7, "b"), write(8, "b"))
    assert stopped.status == 1 and "| A | vanished" in stopped.stdout


def test_a_job_that_moves_to_another_machine_raises_no_alert(gemmbench, write):
    for day in range(1, 9):
        assert check(gemmbench, write(day, "a" if day < 4 else "b")).status == 0


def test_a_run_that_only_compiles_does_not_mend_a_wrong_result(gemmbench, write):
    files = [write(1), write(2, status="wrong"), write(3, status="compiled")]
    assert "no longer passes: wrong" in check(gemmbench, *files).stdout
    assert "Improved" not in gemmbench("compare", *files[1:]).stdout
    assert check(gemmbench, write(4)).status == 0


def test_threads_and_libraries_are_series_of_their_own(gemmbench):
    libraries = [["--library", name] for name in ("libopenblas.so.0", "libblis.so.4")]
    for options in ([], ["--threads", 61], *libraries):
        assert gemmbench(*SMALL, *options, "--history", "h.db").status == 0
    assert "4 series in 4 runs" in gemmbench("history", "check", "h.db").stdout


def test_no_output_replaces_the_history(gemmbench, write):
    check(gemmbench, write(1))
    before = (gemmbench.folder / "h.db").read_bytes()
    (gemmbench.folder / "link.md").symlink_to("h.db")
    for command in (
        ["history", "check", "h.db", "--output", "./h.db"],
        ["report", write(2), "--history", "h.db", "--output", "link.md"],
    ):
        outcome = gemmbench(*command)
        assert outcome.status == 2 and "would replace" in outcome.stderr
    assert (gemmbench.folder / "h.db").read_bytes() == before


def test_report_does_not_fold_two_nights_into_one_unnoticed(gemmbench, write):
    nights = [write(1, status="wrong"), write(2)]
    assert "1 older result" in gemmbench("report", *nights).stderr
    assert "history add" in gemmbench("report", *nights, "--history", "h.db").stderr
    assert gemmbench("report", *nights, "--output", nights[0]).status == 2
    assert "wrong" in (gemmbench.folder / nights[0]).read_text()


def test_a_shard_left_from_another_commit_is_refused(gemmbench, write):
    shards = [
        write(i, context={"shard": i, "shard_count": 2, "labels": {"commit": f"c{i}"}}, m=i)
        for i in (1, 2)
    ]
    outcome = gemmbench("report", *shards)
    assert outcome.status == 2 and "commits differ" in outcome.stderr


def test_a_file_with_no_id_is_added_once_and_with_no_date_only_shown(gemmbench, write):
    assert "already there" in gemmbench("history", "add", "h.db", write(1), write(1)).stdout
    undated = write(2, context={"date": "2027-13-01T00:00:00Z"})
    assert "2027-13-01" in gemmbench("history", "add", "h.db", undated).stderr
    assert gemmbench("dashboard", undated).status == 0


def test_a_command_that_judged_nothing_does_not_succeed(gemmbench, write):
    gemmbench("report", write(1, context={"planned_cases": 2}), "--history", "h.db")
    assert "no runs" in gemmbench("history", "check", "h.db").stderr
    sides = ["--kernel", "tuned", "--kernel", "reference", "--shape", "8x8x8"]
    assert gemmbench("compare", *sides, "--types", "i4").status == 1


def test_compare_shows_new_failures_and_a_device_that_has_gone(gemmbench, write):
    assert "new, and wrong" in gemmbench("compare", write(1), write(2, m=9, status="wrong")).stdout
    gemmbench("report", write(1, "a"), write(1, "b"), "--output", "both.json")
    assert "| B | vanished" in gemmbench("compare", "both.json", write(2, "a")).stdout


def test_a_token_in_a_label_is_not_recorded(gemmbench):
    outcome = gemmbench(*SMALL, "--label", "repository=https://ci:secret@example.org/x.git")
    assert outcome.results["context"]["labels"] == {"repository": "https://example.org/x.git"}
    assert "secret" not in json.dumps(outcome.results)


def test_a_known_failure_names_a_library_as_the_results_do(gemmbench):
    (gemmbench.folder / "known.csv").write_text("kernel,reason\nlibrary[file=libblis],old\n")
    options = ["--library", "libblis.so.4", "--expect", "known.csv"]
    assert gemmbench(*SMALL, *options).case["expected"] == "old"


def test_a_history_in_place_of_a_results_file_is_named(gemmbench, write):
    check(gemmbench, write(1))
    assert "h.db: this is a history" in gemmbench("compare", "h.db", write(2)).stderr


def job_of(gemmbench, *arguments):
    """As `history list` gives it."""
    (gemmbench.folder / "h.db").unlink(missing_ok=True)
    gemmbench.exactly(*SMALL, "--history", "h.db", *arguments)
    return gemmbench("history", "list", "h.db").stdout.strip().split("  ")[-1]


def test_a_label_with_an_apostrophe_starts_no_new_job(gemmbench):
    labels = ["--label", "subject=Don't pack twice", "--label=note=it's 2 o'clock"]
    assert job_of(gemmbench, *labels, "--filter", "8| --resume") == (
        "--shape 8x8x8 --until check --filter '8| --resume'"
    )


def test_no_option_for_results_is_part_of_the_job(gemmbench, write):
    """But for --expect, which changes what counts as a failure."""
    section = gemmbench.exactly("--help").stdout.split("\nResults:\n")[1].split("\n\n")[0]
    options = re.findall(r"^  (--(?!expect)\S+(?: \S+)?)  ", section, re.MULTILINE)
    assert "--output FILE" in options and "--resume" in options
    command = f"gemmbench {' '.join(options)} --seed 1 --catalog x"
    check(gemmbench, write(1, context={"command": command, "labels": {}}))
    assert gemmbench("history", "list", "h.db").stdout.endswith("  --catalog x\n")


def test_an_output_replaces_neither_the_tuning_file_nor_the_known_failures(gemmbench):
    gemmbench("--shape", "8x8x8", "--time-budget", 0.001, "--kernel", "all", "--tuning", "t.json")
    (gemmbench.folder / "known.csv").write_text("kernel,reason\nnone,old\n")
    for command, file in (([*SMALL, "--tuning"], "t.json"), (["conv", "--expect"], "known.csv")):
        before = (gemmbench.folder / file).read_text()
        outcome = gemmbench.exactly(*command, file, "--output", file)
        assert outcome.status == 2 and f"would replace the file of {command[-1]}" in outcome.stderr
        assert (gemmbench.folder / file).read_text() == before


def test_only_the_hosts_processor_has_a_series_for_each_thread_count(gemmbench, build):
    options = [*SMALL, "--case", "shape=8x8x8,types=i4", "--threads", os.cpu_count() + 1]
    backends = f"cpu,{build}/lib/gemmbench/selftest/selftest.so"
    cases = gemmbench(*options, "--backend", backends).cases
    assert ["threads" in case.get("extra", {}) for case in cases] == [True, True, False, False]
