"""The layouts catalogue, and the choice between a vendor's library and the general kernel."""

import csv
import ctypes.util
import io
import itertools

from tests.cli.conftest import lacking

DENSE = "shape=9x10x11,types=c32,layout=nh"
NOT_FOR_A_BLAS = {
    "shape=9x10x11,a_col_stride=2": "one of them to be 1",
    "shape=9x10x11,a_row_stride=5": "keeps the lines apart",
    "shape=9x10x11,types=c32,layout=jn": "conjugates only what it also transposes",
}


def openblas():
    return ctypes.util.find_library("openblas") or lacking("needs OpenBLAS")


def test_the_catalogue_has_every_order_and_conjugation(gemmbench):
    rows = csv.DictReader(io.StringIO(gemmbench("shapes", "--catalog", "layouts").stdout))
    found = {(row["a_type"], *row["layout"], row["c_layout"] or "n") for row in rows}
    assert found >= set(itertools.product(["c32", "c64"], "ntjh", "ntjh", "nt"))
    assert found >= set(itertools.product(["f32", "f64", "f16", "bf16", "i8"], "nt", "nt", "nt"))


def test_a_real_blas_is_right_on_every_layout_that_is_handed_to_it(gemmbench):
    outcome = gemmbench(
        "--catalog=layouts", "--until=check", "--threads=1", "--library", openblas()
    )
    assert outcome.status == 0
    assert len(outcome.cases) >= 2000
    assert sum(case["status"] == "pass" for case in outcome.cases) >= 1000


def test_what_a_library_refuses_falls_back_by_default(gemmbench):
    cases = ["--until=check", *(f"--case={case}" for case in [DENSE, *NOT_FOR_A_BLAS])]
    taken, *refused = gemmbench(*cases, "--library", openblas()).cases
    assert (taken["status"], taken["kernel"]) == ("pass", "library[file=libopenblas]")
    for case, reason in zip(refused, NOT_FOR_A_BLAS.values(), strict=True):
        assert case["status"] == "unsupported"
        assert reason in case["message"]
    for case in gemmbench(*cases).cases:
        assert case["status"] == "pass"
        assert case["kernel"] == "tuned"
