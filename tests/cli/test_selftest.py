"""gemmbench selftest: every fault is caught, and no right kernel is accused."""

import ctypes.util
import re
import subprocess

import pytest

from tests.cli.conftest import lacking

REAL_KERNELS = ["cpu tuned", "oneDNN", "libopenblas.so.0", "libblis.so.4"]
# Each fill is there for a fault that it alone is sure to catch.
NEEDED_FILLS = {
    "one-element-misses-a-product": "E",
    "tf32-inputs": "N",
    "14-bit-accumulator-promoted": "C",
    "tf32-inputs-behind-truncation": "S",
    "output-ties-away-from-zero": "R",
    "subnormal-inputs-flushed": "H",
    "nan-lost-in-a-clamp": "X",
    "stops-computing-once-timed": "T",
    "keeps-answers-for-unchanged-inputs": "T",
}


def caught_by(text):
    return dict(re.findall(r"^(\S+) +([ENCSRHXT.]{8}|MISSED)", text, re.M))


def right_cases(text):
    return {name: int(cases) for name, cases in re.findall(r"^(\S.*?) +(\d+) +0$", text, re.M)}


def require_libraries():
    for name in ("openblas", "blis", "dnnl"):
        if not ctypes.util.find_library(name):
            lacking(f"needs lib{name}")


@pytest.mark.parametrize("cases", [350, pytest.param(10_000, marks=pytest.mark.full)])
def test_all_faults_are_caught_and_there_is_no_false_alarm(gemmbench, cases):
    require_libraries()
    outcome = gemmbench("selftest", "--seed", cases, "--cases", cases, timeout=3600)
    assert outcome.status == 0, outcome.output
    fills = caught_by(outcome.stdout)
    assert len(fills) >= 103
    assert not {"MISSED", "........"} & set(fills.values())
    for fault, fill in NEEDED_FILLS.items():
        assert fill in fills[fault], fault
    ran = right_cases(outcome.stdout)
    assert sum(ran.values()) == cases
    assert all(ran[kernel] >= cases // 12 for kernel in REAL_KERNELS)


@pytest.mark.full
@pytest.mark.parametrize("seed", range(10))
def test_the_faults_are_caught_under_other_seeds(gemmbench, seed):
    outcome = gemmbench("selftest", "--seed", seed, "--cases", 0)
    assert outcome.status == 0, outcome.output


def test_a_kernel_that_passes_is_reported_as_missed(gemmbench):
    outcome = gemmbench("selftest", "--fault", "sequential")
    assert (outcome.status, caught_by(outcome.stdout)) == (1, {"sequential": "MISSED"})


def test_a_wrong_library_is_reported_as_a_false_alarm(gemmbench, tmp_path):
    (tmp_path / "idle.c").write_text("void cblas_sgemm(void) {}\n")
    subprocess.run(["cc", "-shared", "-o", "idle.so", "idle.c"], cwd=tmp_path, check=True)
    outcome = gemmbench(
        "selftest", "--fault=beta-ignored", "--cases=30", "--library=./idle.so", "--seed=1"
    )
    assert outcome.status == 1
    assert re.search(r"idle\.so +FALSE ALARM", outcome.stdout)


@pytest.mark.parametrize(
    ("option", "message"),
    [("--fault=k-tail-droped", "k-tail-dropped"), ("--library=./absent.so", "absent.so")],
)
def test_an_unknown_name_is_bad_usage(gemmbench, option, message):
    outcome = gemmbench("selftest", "--fault=beta-ignored", "--cases=30", option)
    assert outcome.status == 2
    assert message in outcome.stderr
