"""Compiling ahead of time, and running with no compiler."""

import json
import shutil
import subprocess

import pytest

SMALL = ("--shape", "9x20x11", "--layout", "nn")
NO_COMPILER = {"PATH": "/nowhere"}


@pytest.fixture
def bundle(gemmbench, recipe, tmp_path):
    made = gemmbench("bundle", "--kernel", f"{recipe}[BM=16]", *SMALL, "--output", "k.bundle")
    assert made.status == 0, made.output
    return tmp_path / "k.bundle"


def test_a_bundle_runs_elsewhere_with_no_compiler_or_source(gemmbench, recipe, bundle, tmp_path):
    moved = recipe.parent.rename(tmp_path / "another place") / recipe.name
    moved.with_suffix(".c").unlink()
    case = gemmbench("--kernel", moved, *SMALL, "--bundle", bundle, env=NO_COMPILER).case
    assert (case["status"], case["binary_source"]) == ("pass", "bundle")
    assert case["kernel"] == "blocked[BM=16,BN=64]"
    assert not {"compile_s", "compile_cpu_s", "compile_peak_bytes"} & set(case)

    manifest = bundle.read_bytes().split(b"\n")[1].decode()
    (recorded,) = json.loads(manifest)["binaries"]
    assert recorded["compile_s"] > 0 and recorded["binary_hash"] == case["binary_hash"]
    assert str(tmp_path) not in manifest


def test_a_binary_serves_other_shapes(gemmbench, recipe, bundle):
    other = ("--shape", "5x5x5", "--layout", "nn", "--bundle", bundle)
    assert gemmbench("--kernel", f"{recipe}[BM=16]", *other, env=NO_COMPILER).status == 0


def test_what_a_bundle_lacks_is_compiled_only_on_request(gemmbench, recipe, bundle):
    lacking = ("--kernel", f"{recipe}[BM=4]", *SMALL, "--bundle", bundle)
    case = gemmbench(*lacking).case
    assert case["status"] == "compile-error" and "the bundle has no binary" in case["message"]
    case = gemmbench(*lacking, "--binaries", "blocked=compile").case
    assert (case["status"], case["binary_source"]) == ("pass", "compile")


def test_a_binary_of_older_source_is_not_passed_off_as_the_new(gemmbench, recipe, bundle):
    recipe.with_suffix(".c").write_text("void gemm(void) {}")
    case = gemmbench("--kernel", recipe, *SMALL, "--bundle", bundle).case
    assert case["status"] == "compile-error" and "blocked.c has changed" in case["message"]


@pytest.mark.parametrize(
    ("change", "message"),
    [
        (lambda data: data[:-1], "damaged"),
        (lambda data: data.replace(b"bundle 1", b"bundle 2", 1), "a later gemmbench"),
        (lambda data: b"", "not a bundle"),
    ],
)
def test_a_damaged_bundle_is_refused(gemmbench, recipe, bundle, change, message):
    bundle.write_bytes(change(bundle.read_bytes()))
    outcome = gemmbench("--kernel", recipe, *SMALL, "--bundle", bundle)
    assert outcome.status == 2 and "k.bundle" in outcome.stderr and message in outcome.stderr


def test_a_bundle_holds_named_targets_and_is_refused_for_others(
    gemmbench, tmp_path, require_backend
):
    require_backend("command")
    (tmp_path / "r.toml").write_text(
        """backend = "command"
        compile.command = ["cp", "program", "{binary}"]
        compile.files.program = "#!/bin/sh\\necho unsupported: built for {target} >&3"
        run.command = ["{binary}"]"""
    )
    selection = ("--backend", "command", "--kernel", "r.toml", "--shape", "2x2x2")
    assert gemmbench("bundle", *selection, "--target", "one,two", "--output", "b").status == 0
    for target in ["one", "two"]:
        case = gemmbench(*selection, "--target", target, "--bundle", "b").case
        assert case["message"].endswith(f"built for {target}")
    outcome = gemmbench(*selection, "--target", "three", "--bundle", "b")
    assert outcome.status == 2 and "command one, command two, not command three" in outcome.stderr
    assert gemmbench("--shape", "2x2x2", "--bundle", "b").status == 2


def test_a_repeated_option_is_never_dropped_in_silence(gemmbench, tmp_path, require_backend):
    require_backend("command")
    (tmp_path / "r.toml").write_text(
        'backend = "command"\ncompile.command = ["touch", "{binary}"]\nrun.command = ["{binary}"]'
    )
    selection = ("--backend", "command", "--kernel", "r.toml", "--shape", "2x2x2")
    targets = ("--target", "one", "--target", "two")
    assert "2 binaries" in gemmbench("bundle", *selection, *targets, "--output", "b").stdout
    assert "a run has one --target" in gemmbench(*selection, *targets).stderr
    assert "--types is given twice" in gemmbench(*selection, "--types=f16", "--types=i8").stderr


def test_a_failed_bundling_leaves_the_old_bundle(gemmbench, recipe, bundle):
    before = bundle.read_bytes()
    recipe.with_suffix(".c").write_text("#error broken")
    outcome = gemmbench("bundle", "--kernel", recipe, *SMALL, "--output", bundle)
    assert outcome.status == 1 and "broken" in outcome.stdout and bundle.read_bytes() == before


def test_cmake_makes_and_installs_a_bundle(gemmbench, recipe, source, build, tmp_path):
    """The real cmake/bundles.cmake, in a project that imports the built program."""
    (tmp_path / "CMakeLists.txt").write_text(
        f"""cmake_minimum_required(VERSION 3.25)
        project(bundles NONE)
        set(GEMMBENCH_BACKENDS cpu)
        set(GEMMBENCH_DATA_DIR share/gemmbench)
        add_custom_target(product)
        add_custom_target(gemmbench_backend_cpu)
        add_executable(gemmbench IMPORTED)
        set_target_properties(gemmbench PROPERTIES IMPORTED_LOCATION "{gemmbench.path}")
        include("{source}/cmake/bundles.cmake")"""
    )
    target = gemmbench(*SMALL).case["target"]
    selection = f"-DGEMMBENCH_BUNDLE_CPU_ARGS=--kernel {recipe} {' '.join(SMALL)}"
    for arguments in [
        ("-B", "out", "-G", "Ninja", f"-DGEMMBENCH_BUNDLE_CPU={target}", selection),
        ("--build", "out"),
        ("--install", "out", "--prefix", "installed"),
    ]:
        subprocess.run(["cmake", *arguments], cwd=tmp_path, check=True)
    for part in ["bin/gemmbench", "lib/gemmbench/cpu.so"]:
        (tmp_path / "installed" / part).parent.mkdir(parents=True)
        shutil.copy(build / part, tmp_path / "installed" / part)
    gemmbench.path = tmp_path / "installed/bin/gemmbench"
    case = gemmbench("--kernel", recipe, *SMALL, "--bundle", "cpu", env=NO_COMPILER).case
    assert (case["status"], case["binary_source"]) == ("pass", "bundle")
