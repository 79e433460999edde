"""The AIE backend with no NPU: the array model, a toolchain alone, and what --keep saves."""

import subprocess
from pathlib import Path

import aie_toolchain
import pytest


@pytest.fixture
def aie(gemmbench, require_backend):
    require_backend("aie")
    return lambda *more, **env: gemmbench(
        "--backend", "aie", "--device", "emulated", *more, env=env
    )


@pytest.fixture
def toolchain(tmp_path):
    return aie_toolchain.install(tmp_path / "tools")


@pytest.mark.full
@pytest.mark.parametrize("target", ["npu1", "npu2"])
@pytest.mark.parametrize("catalog", ["gemma", "mx", "layouts"])
def test_every_case_of_a_catalogue_has_a_verified_plan(gemmbench, require_backend, target, catalog):
    require_backend("aie")
    model = ("--backend", "aie", "--device", "emulated", "--kernel", "whole_array")
    cases = gemmbench(*model, "--target", target, "--catalog", catalog, timeout=1200).cases
    assert {(case["status"], case["mode"]) for case in cases} == {("pass", "emulated")}


def test_mx_weights_are_decoded_to_bf16(aie):
    case = aie("--shape", "3x40x64", "--types", "bf16,mxfp4").case
    assert case["status"] == "pass"
    assert "no mxfp4 input" in case["illegal_reason"] and "mxfp4 as bf16" in case["plan"]


def test_a_toolchain_compiles_the_op_as_it_stands_and_as_planned(aie, toolchain, tmp_path):
    shapes = ("--case=shape=1x512x64,types=i32", "--case=shape=16x64x64,types=bf16")
    outcome = aie(*shapes, "--target", "npu1", "--output", "tracker.md", **toolchain)
    thin, legal = outcome.cases
    assert {(case["status"], case["mode"]) for case in outcome.cases} == {
        ("compiled", "compile-only")
    }
    assert thin["illegal_reason"].startswith("gemm.mlir:5:8: error: M=1 does not tile")
    assert thin["compile_s"] > 0 and thin["ir_lines"] > 0 and "time_s" not in thin
    # The compiler's verdict counts, although whole_array needs 64 rows.
    assert (thin["legal_as_is"], legal["legal_as_is"]) == (False, True)
    assert "illegal_reason" not in legal
    compiled = Path(toolchain["COMPILER_LOG"]).read_text().splitlines()
    assert len(compiled) == len(set(compiled)) == 4
    assert all(line.startswith("npu1_4col ") for line in compiled)
    assert "does not tile" in (tmp_path / "tracker.md").read_text()


def test_each_of_the_two_failures_has_its_own_first_diagnostic(aie, toolchain):
    outcome = aie("--shape", "1x512x64", "--types", "i32", CURSED_N="512", **toolchain)
    assert (outcome.status, outcome.case["status"]) == (1, "compile-error")
    assert "M=1 does not tile" in outcome.case["illegal_reason"]
    assert outcome.case["message"].startswith("gemm.mlir:5:8: error: N=512 is cursed")


def test_all_gives_both_the_compilers_verdict_and_the_models(aie, toolchain):
    cases = aie("--shape", "1x64x64", "--kernel", "all", **toolchain).cases
    assert {case["kernel"]: case["status"] for case in cases} == {
        "iree": "compiled",
        "whole_array": "pass",
    }


def test_the_built_in_recipe_says_what_it_lacks(aie):
    case = aie("--shape", "8x8x8", "--kernel", "iree", PATH="/nonexistent").case
    assert case["status"] == "unsupported" and "amd-aie" in case["message"]


def test_keep_saves_a_plan_and_an_op_for_each_case(aie, tmp_path):
    cases = ("--case=shape=1x256000x3072,types=i32", "--case=shape=8x8x32,types=mxfp4")
    aie(*cases, "--until", "compile", "--keep", "kept")
    gemma, mx = sorted((tmp_path / "kept").iterdir())
    plan = (gemma / "plan.txt").read_text()
    assert "M=1 is no multiple" in plan and "i32 as 4 i8 pieces" in plan
    assert "tensor<256000x3072xi32>" in (gemma / "as-is.mlir").read_text()
    for folder in (gemma, mx):
        launches = [file.name for file in folder.glob("launch-*.mlir")]
        assert launches and all(name in (folder / "plan.txt").read_text() for name in launches)
    assert not (mx / "as-is.mlir").exists()


@pytest.mark.parametrize(
    "case",
    [
        "shape=3x5x7,types=i32",
        *(
            pytest.param(case, marks=pytest.mark.full)
            for case in (
                "shape=2x3x5x7,types=f32,layout=nn",
                "shape=2x3x5x7,types=f16,layout=tt",
                "shape=3x5x7,types=i8,i16,layout=tn",
            )
        ),
    ],
)
def test_kept_mlir_computes_the_product_under_the_real_iree(
    aie, require_tool, require_module, tmp_path, case
):
    require_module("numpy")
    import numpy as np

    result = aie(f"--case={case}", "--keep", "kept").case
    (folder,) = (tmp_path / "kept").iterdir()
    cpu = ["--iree-hal-target-device=local", "--iree-hal-local-target-device-backends=llvm-cpu"]
    for source in folder.glob("*.mlir"):
        command = [require_tool("iree-compile"), *cpu, "--iree-llvmcpu-target-cpu=generic", source]
        subprocess.run([*command, "-o", source.with_suffix(".vmfb")], check=True)

    batch = (result["batch"],) if result["batch"] > 1 else ()
    random = np.random.default_rng(1)
    a, b = (random.integers(-9, 9, (*batch, *sides)) for sides in ((3, 7), (7, 5)))
    for name, matrix, letter in zip("ab", (a, b), result["layout"], strict=True):
        element = result[f"{name}_type"].replace("i", "int").replace("f", "float")
        stored = matrix.swapaxes(-1, -2) if letter == "t" else matrix
        np.save(folder / f"{name}.npy", stored.astype(element, order="C"))
    run = ["--module=as-is.vmfb", "--input=@a.npy", "--input=@b.npy", "--output=@c.npy"]
    subprocess.run([require_tool("iree-run-module"), *run], cwd=folder, check=True)
    assert np.array_equal(np.load(folder / "c.npy"), a @ b)


DESIGN = aie_toolchain.design_of(32, 32, 32, "bf16", True)
XCLBIN, WORDS = aie_toolchain.xclbin_of(DESIGN), aie_toolchain.instructions_of(DESIGN)
TEXT = aie_toolchain.as_text(WORDS)
SETTINGS = 'instructions = "insts.txt"\nshape = "32x32x32"\n'


@pytest.fixture
def prebuilt(aie, tmp_path):
    def inspect(xclbin=XCLBIN, words=WORDS, settings=SETTINGS):
        (tmp_path / "my.xclbin").write_bytes(xclbin)
        (tmp_path / "insts.txt").write_bytes(words)
        (tmp_path / "my.toml").write_text(
            f'backend = "aie"\n[compile]\nbinary = "my.xclbin"\n[settings]\n{settings}'
        )
        return aie("--shape", "32x32x32", "--types", "bf16", "--kernel", "my.toml")

    return inspect


@pytest.mark.parametrize(
    "text", [TEXT, TEXT.replace("\n", "\r\n\r\n"), "0x" + TEXT.strip().replace("\n", "\n 0x")]
)
def test_instructions_may_be_text(prebuilt, text):
    assert prebuilt(words=text.encode()).case["status"] == "compiled"


@pytest.mark.parametrize(
    "damage, message",
    [
        ({"xclbin": XCLBIN[:-8]}, "my.xclbin: the xclbin has"),
        ({"xclbin": WORDS}, "my.xclbin: not an xclbin"),
        ({"words": WORDS[:-4]}, "insts.txt: the instructions have 32 bytes"),
        ({"words": WORDS[:-1]}, "not whole 32-bit words"),
        ({"words": (TEXT + "end\n").encode()}, "insts.txt: line 10"),
        ({"words": b""}, "no instructions"),
    ],
)
def test_a_damaged_binary_never_reaches_an_array(prebuilt, damage, message):
    case = prebuilt(**damage).case
    assert case["status"] == "compile-error" and message in case["message"]


@pytest.mark.parametrize(
    "settings, message",
    [
        (SETTINGS + "plannd = true", "my.toml:7: unknown AIE setting 'plannd'; did you mean"),
        (SETTINGS + 'input = "bf17"', "my.toml:7: the setting input: "),
        ('shape = "32x32"', "my.toml:5: the setting shape is MxNxK"),
        ("planned = false", "my.toml: a prebuilt xclbin needs the setting shape"),
    ],
)
def test_a_mistake_in_the_settings_is_named_with_its_line(prebuilt, settings, message):
    outcome = prebuilt(settings=settings)
    assert outcome.status == 2 and message in outcome.stderr
