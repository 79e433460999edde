"""What every backend must do: be right or say why not, and never claim more than it did."""

import csv
import io
import random
import shlex
from collections import defaultdict

import pytest

COMMON_TYPES = ["f32", "f16", "bf16"]
OTHER_TYPES = [
    *["f64", "c32", "c64", "i32", "i16", "i8", "u8,i8", "f16,f16,f16", "bf16,bf16,bf16"],
    *["e4m3fn", "e5m2", "e4m3fnuz", "e5m2fnuz", "e2m1", "mxfp8_e4m3", "mxfp8_e5m2"],
    *["mxfp6_e2m3", "mxfp6_e3m2", "mxfp4", "nvfp4", "bf16,mxfp4"],
]
SPEEDS = ["time_s", "gflops", "gbytes_per_s", "roofline_percent"]


def cases_of(shapes, types, more=""):
    return [f"--case=shape={shape},types={each}{more}" for shape in shapes for each in types]


def find_breach(case):
    status, mode = case["status"], case["mode"]
    if status == "unsupported":
        given = case.get("message", "the backend gave no reason") != "the backend gave no reason"
        return None if given else "refused without a reason"
    if status not in ("pass", "compiled"):
        return f"{status}: {case.get('message')}"
    if mode != "hardware" and any(speed in case for speed in SPEEDS):
        return f"has a speed, though {mode}"
    if mode == "compile-only" and status == "pass":
        return "passed without running"
    if status == "pass" and case["stage"] == "time" and not case.get("time_s", 0) > 0:
        work = case["batch"] * case["m"] * case["n"] * case["k"]
        return "has no time" if work > 0 else None
    return None if case.get("kernel") else "does not name its kernel"


def conforming(outcome, also=()):
    """The cases that ran, once all are seen to conform. `also` holds further statuses to allow."""
    cases = [case for case in outcome.cases if case["status"] not in also]
    breaches = [f"{find_breach(case)}\n  {case['rerun']}" for case in cases if find_breach(case)]
    assert not breaches, "\n".join(breaches[:20])
    assert len(outcome.cases) == outcome.results["context"]["planned_cases"]
    return [case for case in cases if case["status"] != "unsupported"]


def test_one_device_is_the_default(gemmbench, backend):
    outcome = gemmbench("devices", "--backend", backend)
    assert outcome.status == 0, outcome.output
    assert sum(line.endswith(", default") for line in outcome.stdout.splitlines()) == 1


def test_an_unknown_device_is_bad_usage(run):
    outcome = run("--shape", "8x8x8", "--device", "no-such-device")
    assert outcome.status == 2
    assert "no-such-device" in outcome.stderr


def test_an_unknown_kernel_is_bad_usage(run):
    outcome = run(*cases_of(["64x64x64"], COMMON_TYPES), "--kernel", "no-such-kernel")
    assert outcome.status == 2
    assert "no-such-kernel" in outcome.stderr


def test_a_plain_gemm_runs_and_its_rerun_command_repeats_it(run, gemmbench):
    outcome = run(*cases_of(["128x128x64"], COMMON_TYPES))
    first = conforming(outcome)[0]
    assert outcome.status == 0
    assert first["status"] == ("compiled" if first["mode"] == "compile-only" else "pass")

    again = gemmbench(*shlex.split(first["rerun"])[1:], "--until", "load").case
    assert (again["kernel"], again["status"]) == (first["kernel"], "compiled")
    assert not any(figure in again for figure in [*SPEEDS, "effective_bits"])


def test_a_layout_of_each_kind_is_right_or_refused(run, gemmbench, tmp_path):
    reader = csv.DictReader(io.StringIO(gemmbench("shapes", "--catalog", "layouts").stdout))
    kinds = defaultdict(list)
    for row in reader:
        # Few types, so that few kernels are compiled.
        if row["a_type"] in ("f32", "c32"):
            kinds[row["name"]].append(row)
    with open(tmp_path / "sample.csv", "w", newline="") as file:
        writer = csv.DictWriter(file, reader.fieldnames)
        writer.writeheader()
        writer.writerows(map(random.Random(1).choice, kinds.values()))
    outcome = run("--catalog", "sample.csv", "--until", "check")
    conforming(outcome)
    assert len(outcome.cases) == len(kinds) > 20


def test_a_problem_too_large_for_any_memory_costs_only_itself(run):
    outcome = run("--shape", "4194304x4194304x8", "--shape", "5x6x7", "--until", "check")
    huge, small = outcome.cases
    assert huge["status"] != "pass" or "checked_shape" in huge
    assert small["status"] != "out-of-memory"
    conforming(outcome, also=["out-of-memory"])


@pytest.mark.full
def test_every_type_is_right_or_refused(run):
    shapes = ["128x128x128", "1x96x256", "2x67x35x96"]
    assert conforming(run(*cases_of(shapes, COMMON_TYPES + OTHER_TYPES)))


@pytest.mark.full
def test_every_kernel_is_right_or_refused(run):
    cases = cases_of(["256x256x128", "1x96x256", "67x35x45"], [*COMMON_TYPES, "i8"])
    assert conforming(run(*cases, "--kernel", "all", "--until", "check"))


@pytest.mark.full
def test_prepacked_weights_are_right(run):
    cases = cases_of(["1x256x256", "33x130x96"], [*COMMON_TYPES, "bf16,mxfp4"], ",b_constant=true")
    assert conforming(run(*cases, "--prepack"))


@pytest.mark.full
def test_every_layout_is_right_or_refused(run):
    assert conforming(run("--catalog", "layouts", "--until", "check"))


@pytest.mark.full
def test_sizes_past_32_bits_are_right_or_refused(run):
    outcome = run("--catalog", "limits", "--until", "check")
    conforming(outcome, also=["out-of-memory"])
    for case in outcome.cases:
        assert case["status"] != "out-of-memory" or case["stage"] == "load", case["rerun"]
