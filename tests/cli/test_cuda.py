"""The CUDA backend. Compiling needs no GPU; the tests that do are skipped where there is none."""

import functools
import random
import shutil
import subprocess

import pytest

MX_TYPES = ["bf16,mxfp4", "mxfp8,mxfp4", "mxfp4", "mxfp8"]

RECIPE = """
backend = "cuda"
tune.FAULT = [{faults}]
compile.command = ["{{backend.{compiler}}}", "-DFAULT={{FAULT}}", "{{recipe_dir}}/mine.cu"]
compile.ir = "{{backend.ir}}"
[[launch]]
entry = "{entry}"
grid = [1]
block = [{threads}]
args = [{args}]
"""
KERNEL = """
extern "C" __global__ void mine(const volatile float* a, const float* b, float* c) {
  while (FAULT == 2 && *a == *a) {
  }
  c[FAULT == 1 ? 1ll << 40 : 0] = FAULT == 3 ? *a + *b : *a * *b;
  if (FAULT == 4) {
    c[1] = 0;
  }
  if (FAULT == 5) {
    c[-1026] = 0;
  }
}
"""


def cases_of(shapes, types, more=""):
    return [f"--case=shape={shape},types={each}{more}" for shape in shapes for each in types]


def assert_all(status, cases):
    failed = [case for case in cases if case["status"] != status]
    assert cases and not failed, "\n".join(f"{c.get('message')}\n  {c['rerun']}" for c in failed)


def assert_no_compiler_warned(kept):
    """Only a note in the log shows that ptxas has made each wgmma wait for the one before."""
    after_the_command = {log.read_text().partition("\n")[2] for log in kept.glob("*/compile.log")}
    assert after_the_command == {""}


def kernel_of(case):
    return case["kernel"].split("[")[0]


@pytest.fixture
def compiler(gemmbench, require_backend):
    require_backend("cuda")
    return functools.partial(gemmbench, "--backend=cuda", "--device=none", timeout=1500)


@pytest.fixture
def gpu(gemmbench, require_backend):
    require_backend("cuda")
    if "hardware, sm_90" not in gemmbench("devices", "--backend=cuda").stdout:
        pytest.skip("needs a Hopper GPU")
    return functools.partial(gemmbench, "--backend=cuda", "--time-budget=0.002", timeout=600)


@pytest.fixture
def own_kernel(tmp_path):
    """The arguments that run a user's kernel on a 1x1x1 product, once for each fault."""

    def write(faults="0", compiler="compile", entry="mine", threads=1, args='"a", "b", "c"'):
        fields = {"compiler": compiler, "entry": entry, "threads": threads, "args": args}
        (tmp_path / "mine.toml").write_text(RECIPE.format(faults=faults, **fields))
        (tmp_path / "mine.cu").write_text(KERNEL)
        return ["--shape=1x1x1", "--kernel=mine.toml", "--kernel=all"]

    return write


def test_each_kernel_compiles_with_its_metrics_and_no_speed(compiler, tmp_path):
    cases = compiler(
        "--target=sm_90",
        "--keep=kept",
        *cases_of(["16x3072x24576", "2048x24576x3072"], ["bf16,mxfp4"]),
        *cases_of(["5x6x7"], ["c32"]),
    ).cases
    assert_all("compiled", cases)
    assert_no_compiler_warned(tmp_path / "kept")
    assert [kernel_of(case) for case in cases] == ["stream", "wgmma", "general"]
    assert [case["matrix_instructions"] > 0 for case in cases] == [True, True, False]
    assert [case["launches"] for case in cases[::2]] == [2, 1]
    for case in cases:
        figures = ["compile_s", "compile_peak_bytes", "ir_lines", "binary_bytes", "registers"]
        assert all(case[figure] > 0 for figure in figures)
        assert (case["mode"], case["spills"], "time_s" in case) == ("compile-only", 0, False)


def test_no_mx_shape_falls_to_the_general_kernel(compiler):
    draw = random.Random(1)
    shapes = ["x".join(str(round(2 ** draw.uniform(0, 13))) for _ in "mnk") for _ in range(40)]
    problems = cases_of(shapes, ["bf16,mxfp4", "mxfp8"])
    cases = compiler("--target=sm_90", *problems, "--compile-timeout=0.001").cases
    assert "general" not in map(kernel_of, cases)


def test_prepack_rearranges_only_constant_weights(compiler):
    constant = cases_of(["32x512x512"], ["mxfp8"], ",b_constant=true")
    cases = compiler(
        "--target=sm_90", "--prepack", *constant, "--shape=32x512x512", "--types=mxfp8"
    )
    assert_all("compiled", cases.cases)
    assert sorted(case["prepacked"] for case in cases.cases) == [False, True]


def test_another_target_gets_the_general_kernel(compiler):
    case = compiler("--target=sm_80", "--shape=64x64x64", "--types=mxfp4").case
    assert (case["status"], case["kernel"], case["target"]) == ("compiled", "general", "sm_80")


def test_an_unknown_target_is_bad_usage(compiler):
    outcome = compiler("--target=gfx942", "--shape=8x8x8")
    assert outcome.status == 2
    assert "sm_90" in outcome.stderr


@pytest.mark.parametrize(
    ("mistake", "status", "words"),
    [
        ({"entry": "mien"}, "compile-error", "mine"),
        ({"args": '"a", "b"'}, "compile-error", "[8, 8, 8] bytes, but the recipe passes [8, 8]"),
        ({"faults": '"undeclared"'}, "compile-error", "mine.cu(3)"),
        ({"threads": 2048}, "unsupported", "1024"),
    ],
)
def test_a_mistake_in_a_recipe_is_found_without_a_gpu(compiler, own_kernel, mistake, status, words):
    case = compiler(*own_kernel(**mistake)).case
    assert case["status"] == status
    assert words in case["message"]


def test_nvcc_compiles_a_recipe(compiler, own_kernel):
    if not shutil.which("nvcc"):
        pytest.skip("needs nvcc")
    case = compiler(*own_kernel(compiler="nvcc")).case
    assert case["status"] == "compiled"
    assert min(case["ir_lines"], case["registers"]) > 0


@pytest.mark.full
@pytest.mark.parametrize("options", [[], ["--prepack"]])
def test_the_default_kernels_for_gemma_neither_spill_nor_serialise(compiler, options, tmp_path):
    selection = ["--catalog=mx", "--filter=gate_up|down", "--tokens=1,128,2048"]
    cases = compiler("--target=sm_90", *selection, *options, "--keep=kept").cases
    assert_all("compiled", cases)
    assert [case["kernel"] for case in cases if case["spills"] > 0] == []
    assert_no_compiler_warned(tmp_path / "kept")


def test_a_fault_on_the_gpu_costs_one_case(gpu, own_kernel):
    cases = gpu(*own_kernel("1, 0, 2, 10, 3, 4, 20"), "--timeout=2").cases
    statuses = ["crash", "pass", "timeout", "pass", "wrong", "wrong", "pass"]
    assert [case["status"] for case in cases] == statuses
    assert "CUDA_ERROR_ILLEGAL_ADDRESS" in cases[0]["message"]
    assert ["time_s" in case for case in cases] == [status == "pass" for status in statuses]


def test_cublaslt_keeps_its_contract_for_each_type(gpu):
    types = ["f64", "f32", "f16", "bf16", "c32", "c64", "i8", "f16,f16,f16", "bf16,bf16,bf16"]
    types += ["e4m3fn", "e4m3fn,e5m2", "e4m3fn,e4m3fn,bf16", "e4m3fn,e4m3fn,e4m3fn"]
    shapes = ["16x128x8192", "272x144x512"]
    cases = gpu(
        *cases_of(shapes, types), "--kernel=cublaslt", "--kernel=all", "--until=check"
    ).cases
    assert_all("pass", cases)
    assert len(cases) > 2 * len(shapes) * len(types)


def test_cublaslt_stays_under_the_roofline(gpu):
    problems = cases_of(["4096x4096x4096", "1x32768x16384"], ["bf16", "f32", "f64"])
    for case in gpu(*problems, "--kernel=cublaslt").cases:
        assert 0 < case["roofline_percent"] < 100, case


@pytest.mark.parametrize("options", [[], ["--prepack"]])
def test_every_configuration_of_the_mx_kernels_is_right(gpu, options):
    shapes = ["3x4100x2080", "16x1000x8192", "40x2050x4128", "300x1100x3072"]
    problems = cases_of(shapes, ["bf16,mxfp4", "mxfp8"], ",b_constant=true")
    kernels = ["--kernel=stream", "--kernel=wgmma", "--kernel=all"]
    cases = gpu(*problems, *kernels, *options, "--until=check").cases
    assert_all("pass", [case for case in cases if case["m"] <= 16 or kernel_of(case) != "stream"])


def random_case(draw):
    batch = draw.choice([1, 1, 3])
    m = draw.choice([draw.randint(1, 16), draw.randint(17, 600)])
    n = draw.choice([draw.randint(1, 700), 8 * draw.randint(1, 3000)])
    k = draw.choice([32, 32, 128, 1]) * draw.randint(1, 70)
    a, b = draw.choice([*MX_TYPES, "bf16,mxfp8", "mxfp6_e2m3", "nvfp4"]).partition(",")[::2]
    c = draw.choice(["f32", "bf16", "f16"])
    scalars = draw.choice(["", ",alpha=0.5,beta=2"])
    layout = draw.choice(["nt", "nt", "nt", "nn", "tt"])
    constant = draw.choice(["true", "false"])
    shape = f"shape={batch}x{m}x{n}x{k}"
    return f"--case={shape},types={a},{b or a},{c},layout={layout},b_constant={constant}{scalars}"


def test_random_mx_problems_are_right(gpu):
    draw = random.Random(1)
    cases = gpu(*[random_case(draw) for _ in range(80)], "--prepack", "--until=check").cases
    assert_all("pass", cases)
    assert {"stream", "wgmma"} <= set(map(kernel_of, cases))


@pytest.fixture
def sanitize(gpu, gemmbench):
    """What a tool of compute-sanitizer says of a run."""
    if not shutil.which("compute-sanitizer"):
        pytest.skip("needs compute-sanitizer")

    def run(tool, *arguments):
        command = ["compute-sanitizer", f"--tool={tool}", "--target-processes=all", gemmbench.path]
        command += ["--backend=cuda", "--until=check", "--repeat=1", *arguments]
        done = subprocess.run(command, cwd=gemmbench.folder, capture_output=True, text=True)
        return done.stdout + done.stderr

    return run


def test_compute_sanitizer_sees_into_the_worker(sanitize, own_kernel):
    assert "Invalid __global__ write" in sanitize("memcheck", *own_kernel("5"))


@pytest.mark.parametrize("tool", ["memcheck", "racecheck", "synccheck", "initcheck"])
def test_compute_sanitizer_finds_nothing_in_the_mx_kernels(sanitize, tool):
    problems = cases_of(["3x70x1056", "140x130x544"], MX_TYPES)
    problems += cases_of(["40x130x1280"], ["bf16,mxfp4", "mxfp8"], ",b_constant=true")
    said = sanitize(tool, *problems, "--prepack")
    assert "10 cases: 10 pass" in said and "general" not in said, said
    assert "ERROR SUMMARY: 0 errors" in said or "(0 errors, 0 warnings)" in said, said


def test_the_triton_example_is_checked_and_timed(gpu, source, require_module):
    require_module("triton")
    kernel = f"--kernel={source}/examples/triton/cuda.toml"
    cases = gpu(*cases_of(["1024x512x512"], ["bf16,mxfp4", "mxfp4"]), kernel, "--kernel=all").cases
    assert_all("pass", cases)
    assert all(case["time_s"] > 0 for case in cases)
