"""The examples, with the real NumPy, IREE and Triton. test_recipes.py runs cpu-recipe."""

import os
import shutil
import sys
from pathlib import Path

import pytest


@pytest.fixture
def run(gemmbench, source, require_backend):
    """Runs a recipe, whose `python3` and tools are those of this environment."""

    def run_example(backend, recipe, *options):
        require_backend(backend)
        path = {"PATH": f"{Path(sys.executable).parent}:{os.environ['PATH']}"}
        kernel = source / "examples" / recipe
        return gemmbench("--backend", backend, "--kernel", kernel, *options, env=path, timeout=1500)

    return run_example


def test_numpy(run, require_module):
    require_module("numpy")
    problems = [
        "shape=33x65x17",
        "shape=2x5x6x7,types=f64,layout=tn,lda=9",
        "shape=8x8x8,types=i32",
    ]
    outcome = run("command", "numpy/numpy.toml", *(f"--case={case}" for case in problems))
    assert [case["status"] for case in outcome.cases] == ["pass"] * 3


def check_iree(cases):
    for case in cases:
        assert case["status"] == "pass", case["message"]
        assert min(case["compile_s"], case["ir_lines"], case["time_s"]) > 0


def test_iree(run, require_module):
    require_module("iree.compiler")
    problems = ["shape=2x5x16x24,types=bf16", "shape=1x48x32,types=i32,layout=nn"]
    check_iree(run("command", "iree/iree.toml", *(f"--case={case}" for case in problems)).cases)


@pytest.mark.full
def test_iree_with_another_driver_copies_its_operands(run, require_module, source, tmp_path):
    require_module("iree.compiler")
    recipe = shutil.copytree(source / "examples/iree", tmp_path / "iree") / "iree.toml"
    recipe.write_text(recipe.read_text().replace('"local-task"', '"local-sync"'))
    check_iree(run("command", recipe, "--shape", "9x16x24", "--layout", "tn").cases)


@pytest.mark.full
def test_iree_over_gemma(run, require_module):
    require_module("iree.compiler")
    check_iree(run("command", "iree/iree.toml", "--catalog", "gemma", "--tokens", "1,16").cases)


@pytest.fixture
def triton(run, require_module):
    require_module("triton")
    problem = ("--shape", "1024x512x512", "--kernel", "all")
    return lambda *options: run("rocm", "triton/rocm.toml", *problem, *options).cases


@pytest.mark.full
@pytest.mark.parametrize("types", ["mxfp4", "mxfp8,mxfp4"])
def test_triton_for_gfx950_compiles_and_passes_on_the_emulator(triton, types):
    """Another compiler's idea of the scaled MFMA's layout also tests the emulator's."""
    cases = triton("--target", "gfx950", "--device", "emulated", "--types", types)
    assert [case["status"] for case in cases] == ["pass"] * 6
    for case in cases:
        assert min(case["compile_s"], case["ir_lines"], case["matrix_instructions"]) > 0


@pytest.mark.full
def test_tritons_failure_in_lowering_for_gfx942_is_a_compile_error(triton):
    largest = triton("--target", "gfx942", "--device", "none", "--types", "mxfp4")[-1]
    assert largest["status"] == "compile-error" and "Unsupported DotScaleOp" in largest["message"]
