"""The main job, as a user runs it."""

import csv
import json
import shlex
import shutil
import signal
import subprocess

import pytest


def test_a_shape_is_checked_and_timed(gemmbench):
    outcome = gemmbench("--shape", "33x65x96", "--types", "BF16,mxfp4")
    case = outcome.case
    assert outcome.status == 0
    assert (case["status"], case["mode"], case["kernel"]) == ("pass", "hardware", "tuned")
    assert case["gflops"] == pytest.approx(2 * 33 * 65 * 96 / case["time_s"] / 1e9)
    assert "\x1b" not in outcome.stdout and "\r" not in outcome.stdout


def test_gemma_on_aie_has_a_verdict_and_no_speed(gemmbench, require_backend):
    require_backend("aie")
    outcome = gemmbench("--backend", "aie", "--device", "emulated", "--catalog", "gemma")
    assert outcome.status == 0
    assert {(case["status"], case["mode"]) for case in outcome.cases} == {("pass", "emulated")}
    assert not any("time_s" in case or "gflops" in case for case in outcome.cases)
    (i32,) = (case for case in outcome.cases if case["a_type"] == "i32")
    assert not i32["legal_as_is"] and "M=1" in i32["illegal_reason"]


@pytest.mark.full
@pytest.mark.parametrize("catalog", ["gemma", "mx"])
def test_whole_catalogues_pass_on_the_cpu(gemmbench, catalog):
    outcome = gemmbench("--catalog", catalog, timeout=1200)
    assert {(case["status"], case["kernel"]) for case in outcome.cases} == {("pass", "tuned")}


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("--backend cpo --shape 4x4x4", "no backend 'cpo'"),
        ("--catalog gemna", "did you mean 'gemma'"),
        ("--shape 4x4x4 --kernel tunde", "did you mean 'tuned'"),
        ("--shape 4x4x4 --types bf17", "did you mean 'bf16'"),
        ("--shapes 4x4x4", "did you mean '--shape'"),
        ("shpes", "did you mean 'shapes'"),
        ("--shape 4x4", "MxNxK"),
        ("--shape 9999999999x9999999999x4", "overflows"),
        ("--catalog gemma --filter nothing", "nothing"),
        ("--shape 4x4x4 --output missing/out.json", "missing/out.json"),
        ("--shape 4x4x4 --output out.xls", "out.xls"),
        ("--shape 4x4x4 --device 7", "no device '7'"),
        ("--shape 4x4x4 --threads 0", "--threads"),
        ("--shape 4x4x4 --library missing.so", "missing.so"),
    ],
)
def test_bad_input_is_refused_before_any_case(gemmbench, arguments, message):
    outcome = gemmbench.exactly(*arguments.split())
    assert (outcome.status, outcome.stdout) == (2, "")
    assert message in outcome.stderr


def test_a_backend_that_was_left_out_is_not_taken_for_a_slip(gemmbench, build, tmp_path):
    (modules := tmp_path / "lib/gemmbench").mkdir(parents=True)
    for name in ["cpu", "xe"]:
        (modules / f"{name}.so").touch()
    (tmp_path / "bin").mkdir()
    gemmbench.path = shutil.copy(build / "bin/gemmbench", tmp_path / "bin")
    outcome = gemmbench("--backend", "aie", "--shape", "4x4x4")
    assert outcome.status == 2 and "did you mean" not in outcome.stderr
    assert "which has cpu, xe. A build leaves out" in outcome.stderr


def test_too_large_a_case_fails_alone(gemmbench):
    outcome = gemmbench("--shape", "1000000x1000000x1000000", "--shape", "8x8x8")
    assert outcome.status == 1
    assert [case["status"] for case in outcome.cases] == ["out-of-memory", "pass"]
    assert outcome.cases[0]["rerun"] in outcome.stdout


def test_a_run_with_only_unsupported_cases_fails(gemmbench):
    outcome = gemmbench("--shape", "8x8x8", "--types", "i4")
    assert (outcome.status, outcome.case["status"]) == (1, "unsupported")


def test_the_rerun_command_gives_the_same_case(gemmbench):
    problem = "shape=3x5x7x9,types=c32,layout=hn,alpha=2-1i,beta=1,lda=8,b_batch_stride=0"
    first = gemmbench("--case", problem, "--kernel", "reference", "--until", "check").case
    again = gemmbench(*shlex.split(first["rerun"])[1:], "--until", "check").case
    assert first["status"] == "pass" and "time_s" not in first
    assert again["rerun"] == first["rerun"]
    assert (again["alpha"], again["a_col_stride"], again["kernel"]) == ("2-1i", 8, "reference")


def test_the_output_of_shapes_is_a_catalogue(gemmbench):
    listed = gemmbench("shapes", "--catalog", "gemma").stdout
    (gemmbench.folder / "mine.csv").write_text(listed)
    assert any(row["m"] == "D" for row in csv.DictReader(listed.splitlines()))
    assert gemmbench("shapes", "--catalog", "mine.csv").stdout == listed


def test_ctrl_c_writes_what_has_finished(gemmbench):
    arguments = "--shape 8x8x8 --shape 3000x3000x3000 --kernel reference --output out.json"
    with subprocess.Popen(
        [gemmbench.path, *arguments.split()],
        cwd=gemmbench.folder,
        env=gemmbench.environment,
        stdout=subprocess.PIPE,
        text=True,
    ) as process:
        assert any("pass" in line for line in process.stdout)
        process.send_signal(signal.SIGINT)
        assert process.wait(timeout=60) == 128 + signal.SIGINT
    cases = json.loads((gemmbench.folder / "out.json").read_text())["cases"]
    assert [(case["m"], case["status"]) for case in cases] == [(8, "pass")]


def test_devices_names_the_default(gemmbench):
    outcome = gemmbench("devices", "--backend", "cpu")
    assert outcome.status == 0
    assert "hardware" in outcome.stdout and "default" in outcome.stdout
