"""The CPU backend's kernels, and the comparison with peers, through the command line."""

import os
import subprocess
import sys

import pytest

ODD_SHAPE = ["--shape", "2x19x67x96"]


def test_the_default_kernel_falls_back_to_the_reference(gemmbench):
    convolution = "conv=fwd,conv_input=1x2x5x5,conv_filter=3x3x3,types=f64"
    outcome = gemmbench("--case", "shape=8x8x8,types=c64", "--case", convolution)
    assert [(case["kernel"], case["status"]) for case in outcome.cases] == [
        ("tuned", "pass"),
        ("reference", "pass"),
    ]


@pytest.mark.parametrize("types", ["f32", "bf16", "f16,f16,f16", "i8", "i32", "mxfp4", "c32"])
def test_the_reference_passes_the_check(gemmbench, types):
    outcome = gemmbench(*ODD_SHAPE, "--types", types, "--kernel", "reference", "--until", "check")
    assert outcome.case["status"] == "pass", outcome.output


@pytest.mark.parametrize("prepack", [[], ["--prepack"]])
def test_onednn_passes_and_records_its_version(gemmbench, prepack):
    case = gemmbench("--case", "shape=19x67x96,b_constant=1", "--kernel", "onednn", *prepack).case
    assert case["status"] == "pass", case
    assert case["kernel_version"].startswith("oneDNN ")
    assert ("prepare_s" in case) == bool(prepack)


def test_a_missing_onednn_costs_only_its_own_case(gemmbench):
    outcome = gemmbench(*ODD_SHAPE, "--kernel", "all", env={"GEMMBENCH_ONEDNN": "/missing.so"})
    assert [case["status"] for case in outcome.cases] == ["pass", "pass", "unsupported"]
    assert "/missing.so" in outcome.cases[2]["message"]
    assert outcome.status == 0


@pytest.mark.parametrize("library", ["libopenblas.so.0", "libblis.so.4"])
def test_a_library_is_checked_and_never_replaced_by_a_fallback(gemmbench, library):
    cases = [f"--case=shape=19x67x96,types=c32,layout={layout}" for layout in ["hn", "jn"]]
    outcome = gemmbench("--library", library, *cases)
    assert [(case["kernel"], case["status"]) for case in outcome.cases] == [
        (f"library[file={library.split('.')[0]}]", "pass"),
        (f"library[file={library.split('.')[0]}]", "unsupported"),
    ]


def test_a_library_that_does_not_load_is_bad_input(gemmbench, tmp_path):
    (tmp_path / "notes.so").write_text("not a library")
    outcome = gemmbench(*ODD_SHAPE, "--library", "notes.so")
    assert outcome.status == 2
    assert "notes.so" in outcome.stderr


def test_openmp_binding_does_not_confine_the_worker(gemmbench, require_tool, tmp_path):
    (tmp_path / "probe.c").write_text(
        "#include <omp.h>\n#include <stdio.h>\n"
        "const char* openblas_get_config(void) {\n"
        '  static char text[16];\n  sprintf(text, "%d", omp_get_num_places());\n  return text;\n}'
    )
    compile_probe = [
        require_tool("cc"),
        "-shared",
        "-fPIC",
        "-fopenmp",
        "probe.c",
        "-o",
        "probe.so",
    ]
    subprocess.run(compile_probe, cwd=tmp_path, check=True)
    bound = {"OMP_PROC_BIND": "true", "OMP_PLACES": "threads"}
    case = gemmbench(*ODD_SHAPE, "--library", "probe.so", env=bound).case
    assert int(case["kernel_version"]) == len(os.sched_getaffinity(0))


def test_the_comparison_divides_by_the_peer_and_marks_an_absent_one(source, build):
    command = [sys.executable, "-B", source / "tests/benchmarks/compare.py", "--build", build]
    options = ["--only=mx", "--only=dense", "--shape=64x256x256", "--rounds=1", "--threads=1"]
    output = subprocess.check_output([*command, *options], text=True, timeout=120)
    rows = [line.strip("| ").split(" | ") for line in output.splitlines() if "64x256x256" in line]
    _, _, tuned, _, onednn, *_, ratio, _ = next(row for row in rows if row[1] == "f32")
    assert float(ratio) == pytest.approx(float(tuned) / float(onednn), rel=0.05, abs=0.01)
    assert next(row for row in rows if row[1] == "mxfp4")[-3:] == ["absent", "", "no peer"]
