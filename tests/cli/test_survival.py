"""Whatever a kernel or a compiler does costs its case only, and leaves nothing behind."""

import json
import os
import shutil
import signal
import subprocess

import pytest

from tests.cli.misbehaving import BACKEND, cases, numbers, recipe, running, survivors, wait_until

full = pytest.mark.full


def statuses(outcome):
    return [case["status"] for case in outcome.cases]


@pytest.mark.parametrize(
    ("fault", "stage", "words"),
    [
        ("crash", "check", "Segmentation fault"),
        ("abort", "check", "out of range"),
        ("exit_zero", "check", "exited with status 0"),
        ("close_descriptors", "check", "exited"),
        ("kill_group", "check", "Terminated"),
        ("overflow_stack", "check", "the worker"),
        ("fork_and_crash", "check", "Segmentation fault"),
        ("crash_in_load", "load", "Segmentation fault"),
        ("crash_in_plan", "plan", "Segmentation fault"),
        ("nonsense", "check", "stopped making sense"),
    ],
)
def test_a_crash_costs_one_case(gemmbench, tmp_path, fault, stage, words):
    outcome = gemmbench(*cases(1, fault, 2))
    assert (outcome.status, statuses(outcome)) == (1, ["pass", "crash", "pass"])
    crashed = outcome.cases[1]
    assert crashed["stage"] == stage
    assert words in crashed["message"]
    assert "time_s" not in crashed
    assert crashed["rerun"] in outcome.stdout
    assert "\x1b" not in outcome.output
    assert not survivors(tmp_path)


@pytest.mark.parametrize(
    "fault",
    [
        "half_a_message",
        "daemon_and_hang",
        *(pytest.param(f, marks=full) for f in ["hang", "freeze", "endless_noise", "hang_in_plan"]),
    ],
)
def test_a_hang_costs_one_case(gemmbench, tmp_path, fault):
    outcome = gemmbench(*cases(1, fault, 2), "--timeout", "2")
    assert (outcome.status, statuses(outcome)) == (1, ["pass", "timeout", "pass"])
    assert not survivors(tmp_path)


def test_a_memory_blow_up_costs_one_case(gemmbench, tmp_path):
    outcome = gemmbench(*cases(1, "eat_memory", 2), "--memory", "200M")
    assert statuses(outcome) == ["pass", "out-of-memory", "pass"]
    assert not survivors(tmp_path)


@pytest.mark.parametrize("nuisance", ["noise", "fork", "daemon", "fork_and_return"])
def test_a_right_kernel_passes_whatever_else_it_does(gemmbench, tmp_path, nuisance):
    outcome = gemmbench(*cases(1, nuisance, 2, 3))
    assert (outcome.status, statuses(outcome)) == (0, ["pass"] * 4)
    assert [case["name"] for case in outcome.cases] == ["1", nuisance, "2", "3"]
    assert "noise from the kernel" not in outcome.output
    assert not survivors(tmp_path)


def test_the_case_after_a_wrong_one_has_a_fresh_worker(gemmbench, tmp_path):
    assert statuses(gemmbench(*cases(1, 2, "wrong", 3))) == ["pass", "pass", "wrong", "pass"]
    workers = numbers(tmp_path / "pids.txt")
    assert workers[0] == workers[1] != workers[-1]


def test_a_worker_that_dies_while_idle_costs_no_case(gemmbench, tmp_path):
    kernel = recipe(tmp_path, 'kill -9 "$(tail -1 planners.txt)"; sleep 0.3; echo > "$2"')
    assert statuses(gemmbench(*cases(1), *kernel)) == ["pass"]


def test_a_worker_inherits_no_descriptor(gemmbench, tmp_path):
    with open(tmp_path / "lock", "w") as held:
        command = [gemmbench.path, *cases(1, "list_descriptors")]
        environment = gemmbench.environment
        subprocess.run(command, cwd=tmp_path, env=environment, pass_fds=[held.fileno()], check=True)
    assert len(numbers(tmp_path / "descriptors.txt")) == 1  # its channel


def test_a_failed_compile_shows_even_if_sigchld_was_ignored(gemmbench, tmp_path):
    done = subprocess.run(
        [gemmbench.path, *cases(1), *recipe(tmp_path, 'echo > "$2"; exit 3')],
        cwd=tmp_path,
        env=gemmbench.environment,
        preexec_fn=lambda: signal.signal(signal.SIGCHLD, signal.SIG_IGN),
        capture_output=True,
        text=True,
    )
    assert "1 compile-error" in done.stdout


def test_kill_9_leaves_no_process(gemmbench, tmp_path):
    with running(gemmbench, *cases("fork", "daemon", "hang")):
        wait_until(lambda: len(numbers(tmp_path / "pids.txt")) == 7)
        assert survivors(tmp_path)
    wait_until(lambda: not survivors(tmp_path))


@pytest.mark.parametrize("phase", ["plan", "compile", "check", "half_a_message"])
def test_an_interrupt_in_any_phase_leaves_things_tidy(gemmbench, tmp_path, phase):
    (scratch := tmp_path / "tmp").mkdir()
    slow = "echo $$ >> pids.txt; exec sleep 300"
    kernel = recipe(tmp_path, slow if phase == "compile" else 'echo > "$2"')
    fault = {"plan": "hang_in_plan", "half_a_message": "half_a_message"}.get(phase, "hang")
    arguments = [*cases(fault), *kernel, "--output", "run.json"]
    with running(gemmbench, *arguments, env={"TMPDIR": str(scratch)}) as process:
        wait_until(lambda: numbers(tmp_path / "pids.txt"))
        process.send_signal(signal.SIGINT)
        assert process.wait(30) == 130
        assert "interrupted" in process.stderr.read()
    assert not survivors(tmp_path)
    assert not [*scratch.iterdir(), *tmp_path.glob(".*.tmp")]
    if phase == "plan":
        assert not (tmp_path / "run.json").exists()
    else:
        assert json.loads((tmp_path / "run.json").read_text())["cases"] == []


def test_an_interrupt_does_not_wait_for_idle_workers_that_are_frozen(gemmbench, tmp_path):
    """Each would be given 5 s to close its device."""
    modules = [shutil.copy(BACKEND[1], tmp_path / f"copy{number}.so") for number in range(7)]
    kernel = recipe(tmp_path, "kill -STOP $(cat planners.txt); echo $$ >> pids.txt; exec sleep 300")
    with running(gemmbench, *cases(1), *kernel, *(f"--backend={m}" for m in modules)) as process:
        wait_until(lambda: numbers(tmp_path / "pids.txt"))
        assert len(set(numbers(tmp_path / "planners.txt"))) == 8
        process.terminate()
        assert process.wait(30) == 143


def test_the_next_run_removes_the_folders_of_killed_runs_only(gemmbench, tmp_path):
    (users := tmp_path / "tmp/gemmbench-source").mkdir(parents=True)
    env = {"TMPDIR": str(users.parent)}
    kernel = recipe(tmp_path, "echo $$ >> pids.txt; exec sleep 300")
    with running(gemmbench, *cases(1), *kernel, env=env):
        wait_until(lambda: numbers(tmp_path / "pids.txt"))
        assert gemmbench(*cases(2), env=env).status == 0
        assert len(os.listdir(users.parent)) == 2
    wait_until(lambda: not survivors(tmp_path))
    assert gemmbench(*cases(2), env=env).status == 0
    assert os.listdir(users.parent) == [users.name]


def test_a_full_disk_is_not_a_compile_error(gemmbench, tmp_path):
    kernel = recipe(tmp_path, "LC_ALL=C cp compiler.sh /dev/full")
    outcome = gemmbench(*cases(1), *kernel)
    assert (outcome.status, outcome.results) == (2, None)
    assert "No space left on device" in outcome.stderr
    assert "TMPDIR" in outcome.stderr
