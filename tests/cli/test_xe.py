"""The Xe backend with no GPU: ocloc, Intel's driver in its capture mode, and the emulator."""

import functools
import subprocess
import sys

import pytest

from tests.cli.conftest import BUILD, Gemmbench, lacking

TARGETS = ["pvc", "acm-g10"]

NAIVE = """
kernel void gemm(global const float* a, global const float* b, global float* c, int n, int k) {
  const int row = get_global_id(0), col = get_global_id(1);
  float sum = 0;
  for (int i = 0; i < k; ++i) sum += a[row * k + i] * b[col * k + i];
  c[row * n + col] = sum;
}
"""
LAUNCH = """
[[launch]]
entry = "gemm"
grid = ["m", "n"]
args = ["a", "b", "c", "i32:n", "i32:k"]
"""
# Intel's driver with no GPU behind it, as the emulated device starts it.
CAPTURE = {
    "ZE_ENABLE_ALT_DRIVERS": "libze_intel_gpu.so.1",
    "NEOReadDebugKeys": "1",
    "SetCommandStreamReceiver": "1",
    "AUBDumpCaptureFileName": "/dev/null",
    "ProductFamilyOverride": "pvc",
    "HardwareInfoOverride": "8x8x8",
}


@functools.cache
def emulated_state():
    lines = Gemmbench(BUILD)("devices", "--backend", "xe").stdout.splitlines()
    return next(line for line in lines if line.split()[:2] == ["xe", "emulated"])


@pytest.fixture
def xe(gemmbench, require_backend, require_tool):
    require_backend("xe")
    require_tool("ocloc")
    if "loaded by Intel's driver" not in emulated_state() or "default" not in emulated_state():
        lacking(f"needs the emulated device with Intel's driver: {emulated_state()}")

    def run(*arguments, device="emulated", env=None):
        return gemmbench("--backend", "xe", "--device", device, *arguments, env=env, timeout=3600)

    return run


@pytest.fixture(scope="module")
def prebuilt(tmp_path_factory):
    """Gives the file that ocloc makes of the naive kernel, as a user would run it."""

    @functools.cache
    def make(*options):
        folder = tmp_path_factory.mktemp("ocloc")
        (folder / "naive.cl").write_text(NAIVE)
        command = ["ocloc", "compile", "-file", "naive.cl", "-output", "k", "-output_no_suffix"]
        subprocess.run([*command, *options], cwd=folder, check=True, capture_output=True)
        names = ["k.spv"] if "-spv_only" in options else ["k.bin", "k"]
        return next(folder / name for name in names if (folder / name).exists())

    return make


@pytest.fixture
def spirv(prebuilt):
    return prebuilt("-device", "pvc", "-spv_only")


@pytest.fixture
def zebin(prebuilt):
    return prebuilt("-device", "pvc", "--format", "zebin")


@pytest.fixture
def run_own(xe, tmp_path):
    """Runs a user's kernel, given as its source or as the path of a binary."""

    def run(kernel, *arguments, launch=LAUNCH, **keywords):
        compile = f'binary = "{kernel}"'
        if isinstance(kernel, str):
            (tmp_path / "own.cl").write_text(kernel)
            compile = 'command = ["{backend.compile}", "{recipe_dir}/own.cl"]\nir = "{backend.ir}"'
        (tmp_path / "own.toml").write_text(f'backend = "xe"\n[compile]\n{compile}\n{launch}')
        return xe("--kernel", "own.toml", "--shape", "5x6x7", *arguments, **keywords).case

    return run


def assert_all_pass(outcome):
    failed = [case for case in outcome.cases if case["status"] != "pass"]
    assert not failed, "\n".join(f"{case['message']}\n{case['rerun']}" for case in failed[:10])


@pytest.mark.parametrize(
    ("target", "shape", "types", "kernel"),
    [("pvc", "7x50x352", "bf16,mxfp4", "small_m"), ("acm-g10", "130x70x160", "mxfp8,mxfp4", "mx[")],
)
def test_mx_runs_on_dpas_and_each_cost_is_reported_apart(xe, target, shape, types, kernel):
    layouts = ["layout=nt", "layout=nn,b_packing=mn,beta=0.5", "layout=tn,c_layout=n,c_offset=3"]
    outcome = xe("--target", target, *(f"--case=shape={shape},types={types},{x}" for x in layouts))
    assert_all_pass(outcome)
    case = outcome.cases[0]
    assert case["kernel"].startswith(kernel)
    assert case["matrix_instructions"] > 0 and case["spills"] == 0 and case["ir_lines"] > 1000
    assert 0 < case["front_end_s"] + case["back_end_s"] < case["compile_s"]
    assert case["jit_s"] > 0 and case["load_s"] == case["native_load_s"] > 0
    assert case["mode"] == "emulated" and "time_s" not in case and "extra" not in case


def test_a_users_spirv_is_compiled_by_the_driver_and_checked(run_own, spirv):
    case = run_own(spirv)
    assert case["status"] == "pass"
    assert case["load_s"] == case["jit_s"] > 0 and case["native_load_s"] > 0


def test_the_emulator_runs_the_kernel_and_not_a_reference(run_own):
    assert run_own(NAIVE.replace("i < k", "i < k - 1"))["status"] == "wrong"


def test_a_native_binary_is_checked_through_the_spirv_inside_it(run_own, zebin):
    case = run_own(zebin)
    assert (case["status"], case["binary_source"]) == ("pass", "prebuilt")
    assert case["instructions"] > 10 and case["matrix_instructions"] == 0


def test_native_code_alone_is_loaded_but_not_checked(run_own, prebuilt):
    case = run_own(prebuilt("-device", "pvc", "--format", "zebin", "-exclude_ir"))
    assert (case["status"], case["stage"], case["mode"]) == ("compiled", "load", "compile-only")
    assert case["native_load_s"] > 0 and "jit_s" not in case


def test_a_binary_for_another_device_is_not_recompiled_into_a_load(run_own, zebin):
    case = run_own(zebin, "--target", "acm-g10")
    assert case["status"] == "load-error" and "load_s" not in case
    assert "INVALID_NATIVE_BINARY (0x7800000f)" in case["message"]


def test_a_function_that_only_the_gpu_has_is_not_the_kernels_fault(run_own):
    source = "uint __builtin_IB_eu_id(void);" + NAIVE.replace("= 0;", "= __builtin_IB_eu_id();", 1)
    case = run_own(source)
    assert case["status"] == "unsupported" and "__builtin_IB_eu_id" in case["message"]


def test_a_missing_kernel_gives_the_code_the_log_and_the_kernels_there_are(run_own, zebin):
    case = run_own(zebin, launch=LAUNCH.replace('"gemm"', '"matmul"'))
    assert case["status"] == "load-error"
    for part in ["ZE_RESULT_ERROR_INVALID_KERNEL_NAME (0x78000011)", "it holds gemm", "build log"]:
        assert part in case["message"]


def test_an_argument_of_the_wrong_width_is_a_compile_error(run_own, zebin):
    case = run_own(zebin, launch=LAUNCH.replace("i32:k", "i64:k"), device="none")
    assert case["status"] == "compile-error"
    assert "[8, 8, 8, 4, 4] bytes, but the recipe passes [8, 8, 8, 4, 8]" in case["message"]


@pytest.mark.parametrize(
    ("figures", "seconds", "message"),
    [("front_end_s = 2\\r\\n\\n", 2, "did not write"), ("\\nsoon", None, "figures.txt:2")],
)
def test_a_compilers_own_figures_are_read_even_if_it_fails(xe, tmp_path, figures, seconds, message):
    compile = f'command = ["true"]\nfiles = {{ "figures.txt" = "{figures}" }}'
    (tmp_path / "own.toml").write_text(f'backend = "xe"\n[compile]\n{compile}\n{LAUNCH}')
    case = xe("--kernel", "own.toml", "--shape", "5x6x7", device="none").case
    assert case.get("front_end_s") == seconds and message in case["message"]


def test_a_file_that_is_no_binary_is_named_as_such(run_own, tmp_path):
    (tmp_path / "k.spv").write_text("version 1\n")
    assert "neither SPIR-V nor" in run_own(tmp_path / "k.spv", device="none")["message"]


@pytest.mark.parametrize("end", [20, -4, -6])
def test_spirv_that_is_cut_short_is_not_blamed_on_spills(run_own, spirv, tmp_path, end):
    (tmp_path / "k.spv").write_bytes(spirv.read_bytes()[:end])
    case = run_own(tmp_path / "k.spv", device="none")
    assert case["status"] == "compile-error" and "cut short" in case["message"]


def test_another_machines_elf_file_is_not_compiled(run_own, build):
    case = run_own(build / "lib/gemmbench/xe.so", device="none")
    assert case["status"] == "compile-error" and "holds no Xe kernel" in case["message"]


def test_the_older_format_is_taken(run_own, prebuilt):
    assert run_own(prebuilt("-device", "pvc"), device="none")["status"] == "compiled"


def test_dpas_that_the_compiler_drops_is_a_compile_error(run_own, tmp_path):
    source = """
    __attribute__((intel_reqd_sub_group_size(16)))
    kernel void gemm(global short8* a, global int8* b, global float8* c, int n, int k) {
      const int i = get_global_id(0);
      c[i] = intel_sub_group_bf16_bf16_matrix_mad_k16(a[i], b[i], c[i]);
    }"""
    assert run_own(source, "--keep", "kept", device="none")["matrix_instructions"] == 1
    (assembly,) = tmp_path.glob("kept/*/kernel.s")
    assert "dpas.8x8" in assembly.read_text()
    case = run_own(source, "--target", "acm-g10", device="none")
    assert case["status"] == "compile-error"
    assert "no DPAS instruction" in case["message"] and "sub-group size is 8" in case["message"]

    # The emulator would run it, so the driver's own compile has to be looked at too.
    (only_spirv,) = tmp_path.glob("kept/*/kernel.spv")
    case = run_own(only_spirv, "--target", "acm-g10")
    assert case["status"] == "load-error" and "no DPAS instruction" in case["message"]


def test_a_plan_has_zeroed_workspaces_local_memory_and_launches_in_order(run_own):
    source = """
    kernel void add(global const float* a, global const float* b, global float* sums,
                    global const float* absent, int n, int k, local float* products) {
      const int row = get_group_id(0), col = get_group_id(1), at = get_local_id(0);
      products[at] = absent ? 0 : a[row * k + at] * b[col * k + at];
      barrier(CLK_LOCAL_MEM_FENCE);
      for (int i = 0; at == 0 && i < k; ++i) sums[row * n + col] += products[i];
    }
    kernel void copy(global const float* sums, global float* c) {
      c[get_global_id(0)] = sums[get_global_id(0)];
    }"""
    launches = """
    [workspace]
    sums = { bytes = "4 * m * n", zeroed = true }
    [[launch]]
    entry = "add"
    grid = ["m", "n"]
    block = ["k"]
    shared_bytes = "4 * k"
    args = ["a", "b", "sums", "null", "i32:n", "i32:k"]
    [[launch]]
    entry = "copy"
    grid = ["m * n"]
    args = ["sums", "c"]"""
    case = run_own(source, launch=launches)
    assert case["status"] == "pass", case["message"]


@pytest.mark.parametrize(
    ("name", "target"),
    [
        ("bmg", "bmg"),
        pytest.param("lnl-m", "lnl", marks=pytest.mark.full),
        pytest.param("ptl", "ptl", marks=pytest.mark.full),
    ],
)
def test_a_target_newer_than_ocloc_is_checked_from_spirv(run_own, name, target):
    case = run_own(NAIVE, "--target", name)
    assert (case["status"], case["target"]) == ("pass", target)


def test_dg2_is_the_arc_and_not_a_misspelt_dg1(run_own):
    case = run_own(NAIVE, "--target", "DG2", device="none")
    assert (case["status"], case["target"], case["launches"]) == ("compiled", "acm-g10", 1)


def test_a_bundle_made_with_no_device_loads_through_intels_driver(xe, gemmbench):
    problem = ["--shape", "5x6x7"]
    assert gemmbench("bundle", "--backend", "xe", *problem, "--output", "b").status == 0
    case = xe(*problem, "--bundle", "b", "--until", "load", device="0", env=CAPTURE).case
    assert (case["status"], case["binary_source"]) == ("compiled", "bundle")
    assert case["load_s"] > 0


def test_the_hardware_path_loads_through_intels_driver(run_own, zebin):
    case = run_own(zebin, "--until", "load", device="0", env=CAPTURE)
    assert (case["status"], case["mode"], case["target"]) == ("compiled", "hardware", "pvc")
    assert all(case[name] > 0 for name in ["load_s", "reload_s", "jit_s", "native_load_s"])


def test_without_the_cpu_runtime_kernels_are_compiled_and_devices_says_what_to_install(
    xe, gemmbench, run_own, zebin
):
    absent = {"GEMMBENCH_XE_CPU_RUNTIME": "absent"}
    assert "intel-opencl-rt" in gemmbench("devices", "--backend", "xe", env=absent).stdout
    assert run_own(zebin, device="", env=absent)["status"] == "compiled"


@pytest.mark.full
def test_a_kernel_that_never_ends_runs_out_the_wait(run_own):
    spin = NAIVE.replace(
        "float sum = 0;", "float sum = 0; while (*(volatile global float*)a != 1e9f);"
    )
    case = run_own(spin, "--timeout", "20")
    assert case["status"] == "timeout" and "the device did not finish" in case["message"]


@pytest.mark.full
def test_a_driver_that_runs_nothing_cannot_pass(run_own, zebin):
    case = run_own(zebin, device="0", env=CAPTURE)
    assert case["status"] in ("wrong", "crash") and "time_s" not in case


@pytest.mark.full
def test_a_recent_loader_and_its_stricter_validation_accept_the_host_code(xe, source):
    loader = source / "build/level-zero/lib"
    if not (loader / "libze_loader.so.1").exists():
        lacking("needs the loader of tools/packages/test-full")
    outcome = xe("--shape", "5x6x7", "--shape", "9x8x7", env={"LD_LIBRARY_PATH": str(loader)})
    assert_all_pass(outcome)
    assert outcome.cases[0]["jit_s"] > 0


@pytest.mark.full
@pytest.mark.parametrize("target", TARGETS)
@pytest.mark.parametrize("catalog", ["gemma", "mx", "layouts"])
def test_a_catalogue_passes_with_no_spills(xe, catalog, target):
    outcome = xe("--target", target, "--catalog", catalog, "--budget", "spills=0")
    if target == "acm-g10":
        doubles = [case for case in outcome.cases if case["c_type"] in ("f64", "c64")]
        assert all("has no f64 arithmetic" in case["message"] for case in doubles)
        outcome.results["cases"] = [case for case in outcome.cases if case not in doubles]
    assert_all_pass(outcome)


@pytest.mark.full
@pytest.mark.parametrize("target", TARGETS)
def test_every_block_of_the_mx_kernel_is_right(xe, target):
    kernels = ["--kernel", "mx[STAGES=3]", "--kernel", "all"]
    outcome = xe("--target", target, "--shape", "270x140x544", "--types", "mxfp4", *kernels)
    assert_all_pass(outcome)
    assert len(outcome.cases) == 5


@pytest.mark.full
def test_the_budget_of_the_blowup_example_catches_the_unrolled_kernel_alone(
    xe, source, tmp_path, require_module
):
    require_module("matplotlib")
    example = source / "examples/compile-blowup"
    block = "[BM=64,BN=64,BK=64]"
    outcome = xe(
        *["--shape", "1024x512x512", "--types", "mxfp4", "--budget", "ir_lines=10000"],
        *["--kernel", f"mx{block}", "--kernel", f"{example}/unrolled.toml{block}"],
        *["--output", "blowup.json"],
    )
    compact, unrolled = outcome.cases
    assert (compact["status"], unrolled["status"]) == ("pass", "over-budget")
    assert unrolled["instructions"] > 5 * compact["instructions"] and "load_s" not in unrolled

    chart = [sys.executable, example / "chart.py", "blowup.json", "chart.svg"]
    subprocess.run(chart, cwd=tmp_path, check=True)
    assert ">unrolled<" in (tmp_path / "chart.svg").read_text()
