"""The ROCm backend with no GPU: real code objects, compiled by clang and run on the emulator."""

import functools
import random
import re
import subprocess

import pytest

TARGETS = ["gfx908", "gfx90a", "gfx942", "gfx950", "gfx1100"]
MX_BLOCKS = ["BM=128,BN=128,BK=64", "BM=128,BN=128,BK=128", "BM=256,BN=128,BK=128"]
# Between them: each kernel, each family of matrix instructions, and each way of loading a tile.
SAMPLE = {
    "gfx908": [("tiled", "shape=70x68x72,types=bf16,layout=tn")],
    "gfx90a": [
        ("tiled", "shape=2x65x33x40,types=f64,beta=0.5"),
        ("general", "shape=5x6x7,types=c32"),
    ],
    "gfx942": [
        ("tiled", "shape=70x64x96,types=e4m3fnuz"),
        ("tiled", "shape=16x64x4096,types=bf16,mxfp4"),
    ],
    "gfx950": [
        ("tiled", "shape=130x68x288,types=mxfp8,mxfp4,layout=nn"),
        ("small_m", "shape=1x70x512,types=mxfp4"),
    ],
    "gfx1100": [("tiled", "shape=67x65x33,types=i8")],
}

RECIPE = """
backend = "rocm"
compile.command = ["{backend.compile}", "{recipe_dir}/mine.hip"]
[[launch]]
entry = "mine"
grid = [1]
block = [64]
args = ["a", "b", "c"]
"""


@pytest.fixture
def rocm(gemmbench, require_backend):
    require_backend("rocm")
    return functools.partial(gemmbench, "--backend", "rocm", "--device", "emulated", timeout=3600)


@pytest.fixture
def own_kernel(rocm, tmp_path):
    """Runs a user's kernel with this body on a 1x1x1 product."""

    def run(body, *options, parameters="float* a, float* b, float* c"):
        (tmp_path / "mine.toml").write_text(RECIPE)
        (tmp_path / "mine.hip").write_text(
            f'extern "C" __attribute__((global)) void mine({parameters}) {{ {body} }}'
        )
        return rocm("--kernel", "mine.toml", "--shape", "1x1x1", *options).case

    return run


def assert_all_pass(cases):
    failed = [case for case in cases if case["status"] != "pass" or case.get("spills", 0) > 0]
    assert cases and not failed, "\n".join(
        f"{case['status']}, {case.get('spills')} spills: {case.get('message')}\n  {case['rerun']}"
        for case in failed[:20]
    )


@pytest.mark.parametrize("target", TARGETS)
def test_a_sample_passes_on_the_emulator_and_has_no_speed(rocm, target):
    cases = rocm("--target", target, *(f"--case={case}" for _, case in SAMPLE[target])).cases
    assert_all_pass(cases)
    for case, (kernel, _) in zip(cases, SAMPLE[target], strict=True):
        assert (case["kernel"].split("[")[0], case["mode"]) == (kernel, "emulated")
        assert (case["matrix_instructions"] > 0) == (kernel == "tiled")
        assert min(case["ir_lines"], case["instructions"], case["registers"]) > 0
        assert not {"time_s", "gflops", "first_launch_s"} & set(case)


def test_a_block_that_does_not_fit_is_unsupported_with_the_reason(rocm):
    kernel = "tiled[BM=256,BN=128,BK=128,STAGES=3]"
    case = rocm("--target=gfx942", "--case=shape=256x256x256,types=mxfp4", "--kernel", kernel).case
    assert case["status"] == "unsupported"
    # Both operands are decoded to bf16, and held twice.
    assert f"needs {2 * (256 + 128) * 128 * 2 // 1024} KiB of LDS; gfx942 has 64" in case["message"]


@pytest.mark.parametrize(
    ("body", "status", "message"),
    [
        ("*c = *a * *b;", "pass", ""),
        ("*c = *a + *b;", "wrong", ""),
        ("*c = __builtin_amdgcn_sinf(*a);", "unsupported", "v_sin_f32"),
        ("c[1L << 44] = *a;", "crash", "outside every buffer, at 'global_store"),
        ("*c = missing;", "compile-error", "mine.hip:1:"),
    ],
)
def test_the_verdict_on_a_users_kernel(own_kernel, body, status, message):
    case = own_kernel(body)
    assert case["status"] == status and message in case.get("message", "")


def test_arguments_that_the_kernel_does_not_take_are_found_without_a_device(own_kernel):
    case = own_kernel("", "--device", "none", parameters="float* a, int n")
    assert case["status"] != "compiled" and "[8, 4] bytes" in case["message"]


def test_keep_holds_the_ir_the_assembly_and_the_binary(rocm, tmp_path):
    assert rocm("--shape=1x64x256", "--device=none", "--keep=kept").case["status"] == "compiled"
    kept = {file.suffix: file for file in tmp_path.glob("kept/*/*")}
    assert "amdgpu_kernel" in kept[".ll"].read_text() and "s_endpgm" in kept[".s"].read_text()
    assert kept[".hsaco"].read_bytes().startswith(b"\x7fELF")


def test_a_damaged_code_object_is_a_compile_error_and_never_a_crash(rocm, own_kernel, tmp_path):
    own_kernel("*c = *a * *b;", "--keep", "kept")
    (kept,) = tmp_path.glob("kept/*/kernel.hsaco")
    whole = kept.read_bytes()
    variants = {"whole": whole, "empty": b"", "half": whole[: len(whole) // 2]}
    generator = random.Random(1)
    for number in range(12):
        damaged = bytearray(whole)
        for _ in range(20):
            damaged[generator.randrange(len(whole))] = generator.randrange(256)
        variants[f"damaged{number}"] = damaged
    for name, content in variants.items():
        (tmp_path / f"{name}.hsaco").write_bytes(content)
        prebuilt = re.sub("compile.command.*", f'compile.binary = "{name}.hsaco"', RECIPE)
        (tmp_path / f"{name}.toml").write_text(prebuilt)
    kernels = [f"--kernel={name}.toml" for name in variants]
    cases = rocm(*kernels, "--shape=1x1x1", "--until=compile").cases
    statuses = [case["status"] for case in cases]
    assert statuses[:3] == ["compiled", "compile-error", "compile-error"]
    assert len(cases) == len(variants) and "crash" not in statuses


def test_a_bundle_for_two_targets_runs_on_each_without_a_compiler(gemmbench, rocm):
    selection = ("--shape", "1x64x256", "--types", "f16")
    made = gemmbench(
        "bundle", "--backend=rocm", "--target=gfx90a,gfx1100", *selection, "--output=b"
    )
    assert made.status == 0, made.output
    no_compiler = {"GEMMBENCH_HIP_CLANG": "/nowhere"}
    for target in ["gfx90a", "gfx1100"]:
        case = rocm("--target", target, *selection, "--bundle=b", env=no_compiler).case
        assert (case["status"], case["binary_source"]) == ("pass", "bundle")
    refused = rocm("--target=gfx950", *selection, "--bundle=b")
    assert refused.status == 2 and "gfx950" in refused.stderr


def test_a_split_that_a_larger_gpu_would_bundle_is_offered_but_not_chosen(rocm):
    # 128 blocks: fewer than the largest GPU has units, and more than this one's 48.
    problem = ("--target=gfx1100", "--case=shape=16x8192x2048,types=f16", "--until=compile")
    assert "SPLIT_K=1" in rocm(*problem).case["kernel"]
    assert rocm(*problem, "--kernel=tiled[BM=16,SPLIT_K=4]").case["status"] == "compiled"


def test_rocblas_is_called_as_blas_defines_it(rocm, source, tmp_path, require_tool):
    library = tmp_path / "librocblas.so"
    stand_in = source / "tests/cli/host_rocblas.c"
    subprocess.run([require_tool("cc"), "-shared", "-fPIC", stand_in, "-o", library], check=True)
    problems = [
        f"--case=shape=2x5x6x7,layout={layout},c_layout={c_layout},lda=9,alpha=2,beta=-1"
        for layout in ["nn", "nt", "tn", "tt"]
        for c_layout in "nt"
    ]
    *taken, refused = rocm(
        "--kernel=rocblas",
        *problems,
        "--case=shape=5x6x7,types=f64",
        env={"GEMMBENCH_ROCBLAS_LIBRARY": str(library)},
    ).cases
    assert_all_pass(taken)
    assert refused["status"] == "unsupported" and "not_implemented" in refused["message"]
    assert "emulator" in rocm("--kernel=rocblas", "--shape=5x6x7").case["message"]


def test_a_rocblas_of_another_hip_gets_no_stream_of_ours(rocm, source, tmp_path, require_tool):
    library = tmp_path / "librocblas.so"
    build = [require_tool("cc"), "-shared", "-fPIC", source / "tests/cli/host_rocblas.c"]
    (tmp_path / "hip.c").write_text("int hipStreamCreate(void** stream) { return !stream; }")
    subprocess.run([*build, tmp_path / "hip.c", "-o", library], check=True)
    other = {"GEMMBENCH_ROCBLAS_LIBRARY": str(library)}
    case = rocm("--kernel=rocblas", "--shape=5x6x7", env=other).case
    assert case["status"] == "unsupported" and "another HIP library" in case["message"]


@pytest.mark.full
@pytest.mark.parametrize("catalog", ["gemma", "mx", "layouts"])
@pytest.mark.parametrize("target", TARGETS)
def test_a_catalogue_passes_without_spills(rocm, target, catalog):
    assert_all_pass(rocm("--target", target, "--catalog", catalog).cases)


@pytest.mark.full
@pytest.mark.parametrize("target", TARGETS)
def test_each_mx_block_and_stage_count_passes_or_does_not_fit(rocm, target):
    kernels = [f"--kernel=tiled[{block},STAGES={n}]" for block in MX_BLOCKS for n in (1, 3)]
    cases = rocm("--target", target, "--case=shape=260x132x544,types=mxfp4", *kernels).cases
    assert len(cases) == 6 and cases[0]["status"] == "pass"
    for case in cases:
        fits = target == "gfx950" or "KiB of LDS" not in case.get("message", "")
        assert case["status"] == ("pass" if fits else "unsupported"), case["message"]


@pytest.mark.full
@pytest.mark.parametrize("target", TARGETS)
def test_default_kernels_for_large_problems_pass_without_spills(rocm, target):
    """Ragged transposed operands are loaded code by code, which takes the most registers."""
    types = ["f32", "f64", "f16", "i8", "e4m3fnuz", "mxfp8", "mxfp6_e2m3", "nvfp4", "bf16,mxfp4"]
    shapes = ["8192x8192x4096,layout=nt", "8193x8195x4096,layout=tn"]
    problems = [f"--case=shape={shape},types={each}" for shape in shapes for each in types]
    assert_all_pass(rocm("--target", target, *problems).cases)
