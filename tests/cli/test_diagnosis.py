"""What a wrong result says about its cause: patterns, the map, the smallest shape and --dump."""

import re
import shlex
from pathlib import Path

import numpy as np
import pytest

from tests.cli.conftest import BUILD

MODELS = ["--backend", BUILD / "lib/gemmbench/selftest/selftest.so", "--seed=1"]
WIDE = "shape=96x96x96,types=bf16,bf16,bf16"

# A fault of harness/selftest, a problem, and lines that follow from the fault's definition.
PATTERNS = [
    ("last-row-unwritten", "shape=24x20x8", ["unwritten: 20 ", "last rows: row 23 of 24"]),
    ("last-column-unwritten", "shape=24x20x8", ["last columns: column 19 of 20"]),
    ("k-tail-ignores-the-workgroup", "shape=48x40x1,types=i8", ["last rows and columns"]),
    ("middle-rows-wrong", "shape=24x24x8", ["rows: rows 8 to 15 of 24"]),
    ("every-fourth-column-wrong", "shape=24x24x8", ["columns: 6 columns from 1 to 21"]),
    ("diagonal-wrong", "shape=24x24x8", ["scattered"]),
    ("one-element-misses-a-product", WIDE, ["one element: row 37 of 96, column 53 of 96"]),
    ("stale-k-tile-in-one-tile", WIDE, ["one tile: rows 40 to 47 of 96, columns 48 to 55 of 96"]),
    ("batch-stride-of-b-is-zero", "shape=3x8x8x8", ["batch: batches 1 to 2 of 3", "everywhere"]),
    ("k-rounded-down-to-a-tile", "shape=9x9x133", ["K tail: k = 128 to 132 of 133 is left out"]),
    ("k-tile-left-out", "shape=9x9x256", ["K range: k = 64 to 95 of 256 is left out"]),
    ("k-tile-added-twice", "shape=9x9x256", ["K range: k = 64 to 95 of 256 is added twice"]),
    ("output-all-zero", "shape=9x9x64", ["all of K"]),
    ("one-scale-block-wrong", "shape=9x9x256,types=mxfp8", ["scale block: block 2, k = 64 to 95"]),
    ("scales-of-b-ignored", "shape=9x9x256,types=mxfp4", ["scales"]),
    (
        "alpha-applied-to-c",
        "shape=9x9x48,alpha=2,beta=3",
        ["factor: the values fit alpha = 2 and beta = 6,"],
    ),
    (
        "beta-ignored",
        "shape=9x9x48,types=i8,beta=1",
        ["factor: the values fit alpha = 1 and beta = 0,"],
    ),
    (
        "e4m3fn-read-as-fnuz",
        "shape=9x9x48,types=e4m3fn",
        ["factor: the values fit alpha = 0.25 and"],
    ),
    ("beta-zero-reads-c", "shape=9x9x8,types=f16,f16,f16", ["not finite"]),
    ("writes-past-the-end-of-c", "shape=9x9x8", ["out of bounds"]),
    ("bf16-accumulator", "shape=9x9x512,types=bf16", ["lost precision: sums that fit in 8 bits"]),
    ("tf32-inputs", "shape=9x9x64", ["lost precision: errors reach"]),
    ("output-ties-away-from-zero", "shape=16x16x64,types=bf16,bf16,bf16", ["rounding"]),
    ("subnormal-inputs-flushed", "shape=16x16x64,types=f16,f16,f16", ["subnormals"]),
    ("nan-lost-in-a-clamp", "shape=9x9x64,types=f16", ["special values"]),
    ("wrong-in-every-third-launch", "shape=9x9x8", ["intermittent"]),
    ("stops-computing-once-timed", "shape=9x9x8", ["timed launch"]),
    ("keeps-answers-for-unchanged-inputs", "shape=24x24x128", ["kept answer"]),
]


def fault(gemmbench, kernel, case, *more):
    return gemmbench(*MODELS, "--kernel", kernel, "--case", case, "--time-budget=0.001", *more)


def break_kernel(recipe, right, wrong):
    """Edits the example's C source, and gives the arguments that run it."""
    source = recipe.with_suffix(".c")
    assert right in source.read_text()
    source.write_text(source.read_text().replace(right, wrong))
    recipe.write_text(recipe.read_text().replace("-O3", "-O1"))
    return ["--kernel", recipe, "--layout=nn", "--threads=1"]


def run_printed(gemmbench, command):
    return gemmbench(*shlex.split(command)[1:], "--shrink=0").case


@pytest.mark.parametrize(("kernel", "case", "starts"), PATTERNS, ids=[row[0] for row in PATTERNS])
def test_a_wrong_result_names_its_pattern_and_has_no_speed(gemmbench, kernel, case, starts):
    outcome = fault(gemmbench, kernel, case, "--shrink=0")
    assert (outcome.status, outcome.case["status"]) == (1, "wrong")
    assert "time_s" not in outcome.case
    lines = outcome.case["diagnosis"].splitlines()
    for start in starts:
        assert any(line.startswith(start) for line in lines), lines
        assert start in outcome.stdout


def test_the_map_shows_the_wrong_region(gemmbench):
    outcome = fault(gemmbench, "every-fourth-column-wrong", "shape=3x10x4", "--shrink=0")
    assert re.findall(r"^ +(\d) ([.#+]+)$", outcome.stdout, re.M) == [
        (row, ".#...#...#") for row in "012"
    ]


def test_the_map_of_a_large_output_stays_small(gemmbench):
    outcome = fault(gemmbench, "last-row-unwritten", "shape=320x640x1", "--shrink=0")
    rows = re.findall(r"^ +(\d+) ([.#+]+)$", outcome.stdout, re.M)
    assert rows == [(str(row), ("+" if row == 300 else ".") * 64) for row in range(0, 320, 20)]


def test_a_case_is_shrunk_and_its_command_fails_too(gemmbench, recipe):
    # The second tile of rows, from row 4 on, stops at k = 37.
    arguments = break_kernel(recipe, "p < k;", "p < k && (tile_row != 1 || p < 37);")
    outcome = gemmbench(*arguments, "--shape=3x100x70x200", "--shrink=120")
    assert "K tail: k = 37 to 199 of 200 is left out" in outcome.case["diagnosis"]
    *_, smallest, command = outcome.case["diagnosis"].splitlines()
    assert smallest.startswith("smallest: at 5x1x38,")
    assert command.strip() in outcome.stdout
    again = run_printed(gemmbench, command)
    assert [again[key] for key in ("status", "batch", "m", "n", "k")] == ["wrong", 1, 5, 1, 38]
    assert again["message"] in smallest


def test_a_kernel_that_crashes_on_smaller_shapes_keeps_its_verdict(gemmbench, recipe):
    arguments = break_kernel(recipe, "p < k;", "p < (k < 20 ? *(volatile int*)0 : k - 1);")
    outcome = gemmbench(*arguments, "--shape=8x8x64", "--shrink=120")
    assert outcome.case["status"] == "wrong"
    assert "smallest: at 1x1x20," in outcome.case["diagnosis"]


def test_a_kernel_that_crashes_under_diagnosis_is_still_wrong(gemmbench, recipe):
    start = "float sums[BM][BN] = {{0}};"
    wrong = "static int calls; float sums[BM][BN] = {{calls++ ? *(volatile int*)0 : 1}};"
    outcome = gemmbench(*break_kernel(recipe, start, wrong), "--shape=2x2x8", "--shrink=0")
    assert outcome.case["status"] == "wrong"
    assert outcome.case["message"].startswith("1 of 4 values are wrong: C[0,0]")


def test_a_known_failure_is_not_shrunk(gemmbench, tmp_path):
    (tmp_path / "known.csv").write_text("status,reason\nwrong,known\n")
    outcome = fault(gemmbench, "k-tail-dropped", "shape=9x9x64", "--expect=known.csv")
    assert "K tail" in outcome.case["diagnosis"]
    assert "smallest" not in outcome.case["diagnosis"]


def test_repeat_finds_a_rare_fault(gemmbench, recipe):
    start = "float sums[BM][BN] = {{0}};"
    rare = break_kernel(recipe, start, "static int calls; float sums[BM][BN] = {{++calls == 300}};")
    rare += ["--shape=2x2x8", "--until=check"]
    assert gemmbench(*rare).case["status"] == "pass"
    case = gemmbench(*rare, "--repeat=1000").case
    assert case["message"].endswith("(exact fill, pass 300)")
    assert case["diagnosis"].startswith("intermittent")
    assert run_printed(gemmbench, case["rerun"])["message"] == case["message"]


def test_a_rerun_makes_as_many_passes_as_the_failure_took(gemmbench):
    # An 8-bit output gets a second exact pass however slow the machine is.
    case = "shape=2x2x8,types=e4m3fn,e4m3fn,e4m3fn"
    found = fault(gemmbench, "wrong-in-the-second-launch", case).case
    assert found["rerun"].endswith("--repeat 2")
    assert run_printed(gemmbench, found["rerun"])["message"] == found["message"]


def load_dump(case):
    folder = Path(re.search(r"^saved: (.*)$", case["diagnosis"], re.M)[1])
    return {file.stem: np.load(file) for file in folder.iterdir()}


@pytest.mark.parametrize(
    "rest",
    [
        "types=f32,alpha=2,beta=-1,lda=70",
        "types=f64,layout=tn,c_layout=t",
        "types=bf16,mxfp4,bf16",
        "types=c32,layout=hj,beta=1",
        "types=u8,i8,b_offset=3",
    ],
)
def test_numpy_reads_a_dump_and_finds_the_same_fault(gemmbench, rest):
    outcome = fault(
        gemmbench, "last-row-unwritten", f"shape=2x5x7x64,{rest}", "--dump=saved", "--shrink=0"
    )
    saved = load_dump(outcome.case)
    assert [saved[name].shape for name in "abc"] == [(2, 5, 64), (2, 64, 7), (2, 5, 7)]
    assert ("b_scales" in saved) == ("mxfp4" in rest)
    options = dict(re.findall(r"(alpha|beta)=(-?\d)", rest))
    want = int(options.get("alpha", 1)) * (saved["a"].astype(complex) @ saved["b"])
    if "beta" in options:
        want += int(options["beta"]) * saved["c"]
    np.testing.assert_array_equal(saved["want"], want)
    np.testing.assert_array_equal(saved["got"][:, :-1], want[:, :-1])
    np.testing.assert_array_equal(saved["got"][:, -1], saved["c"][:, -1])


def test_a_dump_holds_the_fill_that_failed(gemmbench):
    case = fault(gemmbench, "tf32-inputs", "shape=6x6x64", "--dump=saved", "--shrink=0").case
    saved = load_dump(case)
    np.testing.assert_allclose(saved["want"], saved["a"].astype(float) @ saved["b"], atol=1e-12)
    assert 1e-4 < np.abs(saved["got"] - saved["want"]).max() < 1


def test_each_wrong_case_has_its_own_dump_and_a_right_one_none(gemmbench, tmp_path):
    shapes = ["--shape=4x4x32", "--shape=4x4x33", "--case=shape=4x4x33,beta=1"]
    gemmbench(*MODELS, "--kernel=k-rounded-down-to-a-tile", *shapes, "--dump=a b", "--shrink=0")
    assert ["4x4x33" in folder.name for folder in (tmp_path / "a b").iterdir()] == [True, True]


def test_a_dump_folder_that_cannot_be_made_is_refused_at_the_start(gemmbench, tmp_path):
    (tmp_path / "file").touch()
    outcome = fault(gemmbench, "k-tail-dropped", "shape=4x4x64", "--dump=file/saved")
    assert outcome.status == 2
    assert "file/saved" in outcome.stderr
