"""After a run is stopped in any way, --resume repeats nothing and loses nothing."""

import contextlib
import json
import os
import random
import resource
import signal
import socket
import sqlite3
import subprocess

import pytest

from tests.cli.misbehaving import FAULTS, cases, numbers, recipe, running, wait_until

GATE = FAULTS["wait_at_gate"]
COMMAND = [*cases(1, "crash", 2, "wait_at_gate", 3), "--output", "run.json"]
ALL_LOADS = [1, FAULTS["crash"], 2, GATE, 3]


@contextlib.contextmanager
def held_at_gate(gemmbench, command=COMMAND):
    """A run that has come to its gate. Later runs pass the gate, and note their loads afresh."""
    gate, loads = gemmbench.folder / "gate", gemmbench.folder / "loads.txt"
    gate.touch()
    loads.unlink(missing_ok=True)
    with running(gemmbench, *command) as process:
        wait_until(lambda: GATE in numbers(loads))
        loads.unlink()
        yield process
    gate.unlink(missing_ok=True)


def kill_at_gate(gemmbench, command=COMMAND):
    with held_at_gate(gemmbench, command):
        pass
    return journals(gemmbench)


def journals(gemmbench):
    return sorted(gemmbench.folder.rglob("*.journal"))


def loads_of(gemmbench, *arguments):
    """The M of each case that a run loads."""
    (gemmbench.folder / "loads.txt").unlink(missing_ok=True)
    outcome = gemmbench.exactly(*arguments)
    assert outcome.status in (0, 1), outcome.output
    return list(dict.fromkeys(numbers(gemmbench.folder / "loads.txt")))


def results(gemmbench):
    return json.loads((gemmbench.folder / "run.json").read_text())


def test_a_killed_run_continues_as_the_same_run(gemmbench):
    header, *entries = map(json.loads, kill_at_gate(gemmbench)[0].read_text().splitlines())
    assert loads_of(gemmbench, *COMMAND, "--resume") == [GATE, 3]
    run = results(gemmbench)
    assert [case["name"] for case in run["cases"]] == ["1", "crash", "2", "wait_at_gate", "3"]
    assert run["cases"][:3] == [entry["result"] for entry in entries]
    assert all(run["context"][key] == header[key] for key in ["run_id", "seed", "date"])
    assert run["cases"][-1]["rerun"].endswith(f"--seed {header['seed']}")
    assert run["context"]["wall_s"] > entries[-1]["wall_s"]


def test_a_finished_run_leaves_no_journal_so_the_next_starts_afresh(gemmbench):
    kill_at_gate(gemmbench)
    assert loads_of(gemmbench, *COMMAND) == ALL_LOADS
    assert not journals(gemmbench)
    assert loads_of(gemmbench, *COMMAND, "--resume") == ALL_LOADS


def test_an_interrupted_run_writes_what_it_has_and_continues(gemmbench):
    for command in [COMMAND, [*COMMAND, "--resume"]]:
        with held_at_gate(gemmbench, command) as process:
            process.send_signal(signal.SIGTERM)
            assert "--resume" in process.communicate(timeout=30)[1]
        assert len(results(gemmbench)["cases"]) == 3
    assert loads_of(gemmbench, *COMMAND, "--resume") == [GATE, 3]


def test_an_interrupt_ends_the_wait_for_a_locked_history(gemmbench, tmp_path):
    command = [*COMMAND, "--history", "h.db"]
    with held_at_gate(gemmbench, command) as process:
        with contextlib.closing(sqlite3.connect(tmp_path / "h.db")) as other_writer:
            other_writer.execute("BEGIN EXCLUSIVE")
            (tmp_path / "gate").unlink()
            wait_until((tmp_path / "run.json").exists)
            process.terminate()
            assert "--resume" in process.communicate(timeout=30)[1]
        assert process.returncode == 143
    assert loads_of(gemmbench, *command, "--resume") == []
    assert len(json.loads(gemmbench("history", "show", "h.db").stdout)["cases"]) == 5


def test_an_interrupt_ends_the_wait_for_a_silent_gateway(gemmbench):
    with socket.create_server(("127.0.0.1", 0)) as gateway:
        gateway.settimeout(60)
        push = ["--push", f"http://127.0.0.1:{gateway.getsockname()[1]}"]
        with (
            running(gemmbench, *COMMAND, *push, env={"no_proxy": "*"}) as process,
            gateway.accept()[0],
        ):
            process.terminate()
            assert "--resume" in process.communicate(timeout=30)[1]
    assert (process.returncode, len(results(gemmbench)["cases"])) == (143, 5)


def test_a_run_without_outputs_continues_and_may_gain_one(gemmbench):
    kill_at_gate(gemmbench, COMMAND[:-2])
    assert loads_of(gemmbench, *COMMAND, "--resume") == [GATE, 3]


@pytest.mark.parametrize("lost", [0, 1])
def test_either_copy_of_the_journal_is_enough(gemmbench, lost):
    kill_at_gate(gemmbench)[lost].unlink()
    assert loads_of(gemmbench, *COMMAND, "--resume") == [GATE, 3]


def test_forgetting_resume_once_destroys_nothing(gemmbench):
    kill_at_gate(gemmbench)
    kill_at_gate(gemmbench)
    assert loads_of(gemmbench, *COMMAND, "--resume") == [GATE, 3]
    assert not journals(gemmbench)


def test_a_journal_cut_at_any_byte_keeps_its_whole_lines(gemmbench):
    journal, twin = kill_at_gate(gemmbench)
    twin.unlink()
    whole = journal.read_bytes()
    for length in [0, len(whole) - 1, *random.Random(1).sample(range(len(whole)), 6)]:
        journal.write_bytes(whole[:length])
        finished = max(whole[:length].count(b"\n") - 1, 0)
        assert loads_of(gemmbench, *COMMAND, "--resume") == ALL_LOADS[finished:]
        assert len(results(gemmbench)["cases"]) == 5


def test_a_torn_line_does_not_spoil_the_next(gemmbench):
    for journal in kill_at_gate(gemmbench):
        os.truncate(journal, journal.stat().st_size - 9)
    kill_at_gate(gemmbench, [*COMMAND, "--resume"])
    assert loads_of(gemmbench, *COMMAND, "--resume") == [GATE, 3]


def test_a_damaged_line_costs_its_case_only(gemmbench):
    for journal in kill_at_gate(gemmbench):
        lines = journal.read_bytes().split(b"\n")
        journal.write_bytes(b"\n".join([lines[0], b"\0" * 40, *lines[2:]]))
    assert loads_of(gemmbench, *COMMAND, "--resume") == [1, GATE, 3]


@pytest.mark.parametrize(
    "change", ["--case=shape=3x5x5", "--until=check", "--seed=7", "--label=commit=abc", "--beta=1"]
)
def test_another_job_neither_uses_nor_harms_the_journal(gemmbench, change):
    kill_at_gate(gemmbench)
    assert loads_of(gemmbench, *COMMAND, change, "--resume") == ALL_LOADS
    assert loads_of(gemmbench, *COMMAND, "--resume") == [GATE, 3]


def test_finished_cases_are_not_compiled_again_unless_their_kernel_changed(gemmbench, tmp_path):
    script = 'echo "$1" >> compiles.txt; [ "$1" != 3 ] && echo > "$2"'
    command = [*COMMAND, *recipe(tmp_path, script)]
    for edited, expected in [(False, []), (True, sorted(ALL_LOADS))]:
        kill_at_gate(gemmbench, command)
        (tmp_path / "compiles.txt").unlink()
        if edited:
            (tmp_path / "compiler.sh").write_text((tmp_path / "compiler.sh").read_text() + "\n")
        loads_of(gemmbench, *command, "--resume")
        assert sorted(numbers(tmp_path / "compiles.txt")) == expected
        assert results(gemmbench)["cases"][0]["compile_s"] > 0
        assert results(gemmbench)["cases"][-1]["status"] == "compile-error"


@pytest.mark.parametrize("stop", [signal.SIGKILL, signal.SIGINT])
def test_a_run_stopped_while_compiling_keeps_its_compiles(gemmbench, tmp_path, stop):
    script = """echo "$1" >> compiles.txt
        [ "$1" = 2 ] && echo "error: no registers" && exit 1
        while [ "$1" = 3 ] && [ -e gate ]; do sleep 0.05; done
        echo "$1" > "$2"
    """
    command = [*cases(1, 2, 3, 4), *recipe(tmp_path, script), "--threads=1", "--output=run.json"]
    (tmp_path / "gate").touch()
    with running(gemmbench, *command) as process:
        wait_until(lambda: 3 in numbers(tmp_path / "compiles.txt"))
        process.send_signal(stop)
        process.wait(30)
    (tmp_path / "gate").unlink()
    assert loads_of(gemmbench, *command, "--resume") == [1, 3, 4]
    assert numbers(tmp_path / "compiles.txt") == [1, 2, 3, 3, 4]
    built, refused = results(gemmbench)["cases"][:2]
    assert (built["status"], built["binary_source"], built["binary_bytes"]) == (
        "pass",
        "compile",
        2,
    )
    assert built["compile_s"] > 0
    assert "no registers" in refused["message"]
    assert not list((tmp_path / ".cache/gemmbench/journals").iterdir())


def test_a_live_run_keeps_its_journal_to_itself(gemmbench, tmp_path):
    with held_at_gate(gemmbench) as first:
        first.send_signal(signal.SIGSTOP)
        before = {journal: journal.read_bytes() for journal in journals(gemmbench)}
        (tmp_path / "gate").unlink()
        assert loads_of(gemmbench, *COMMAND, "--resume") == ALL_LOADS
        assert before == {journal: journal.read_bytes() for journal in journals(gemmbench)}
        first.send_signal(signal.SIGCONT)
        assert "5 cases: 4 pass, 1 crash" in first.communicate(timeout=30)[0]


def test_old_journals_do_not_pile_up(gemmbench):
    for journal in kill_at_gate(gemmbench):
        os.utime(journal, (0, 0))
    gemmbench(*cases(1))
    assert not journals(gemmbench)


def test_a_full_disk_under_an_output_loses_nothing(gemmbench, tmp_path):
    (tmp_path / "full.csv").symlink_to("/dev/full")
    outcome = gemmbench.exactly(*cases(1, 2), "--output", "full.csv", "--output", "other.md")
    assert outcome.status == 2
    assert "cannot write full.csv: No space left on device" in outcome.stderr
    assert "--resume" in outcome.stderr
    assert (tmp_path / "other.md").exists()
    assert loads_of(gemmbench, *cases(1, 2), "--output", "run.json", "--resume") == []
    assert len(results(gemmbench)["cases"]) == 2


def test_a_full_disk_under_the_table_is_an_error(gemmbench, tmp_path):
    with open("/dev/full", "w") as full:
        command = [gemmbench.path, *cases(1)]
        done = subprocess.run(
            command, cwd=tmp_path, env=gemmbench.environment, stdout=full, stderr=subprocess.PIPE
        )
    assert done.returncode == 2
    assert b"standard output" in done.stderr


def test_a_journal_that_cannot_grow_keeps_what_it_has(gemmbench, tmp_path):
    command = [*cases(*range(1, 21)), "--output", "run.json"]
    done = subprocess.run(
        [gemmbench.path, *command],
        cwd=tmp_path,
        env=gemmbench.environment,
        preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (6000, 6000)),
        capture_output=True,
        text=True,
    )
    assert done.returncode == 2
    assert "20 cases: 20 pass" in done.stdout
    assert done.stderr.count("cannot write the journal") == 1
    assert not (tmp_path / "run.json").exists()
    kept = journals(gemmbench)[0].read_text().count("\n") - 1
    assert kept > 0
    assert loads_of(gemmbench, *command, "--resume") == list(range(kept + 1, 21))
