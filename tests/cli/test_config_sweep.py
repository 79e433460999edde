"""--config: iGEMMgen's files as tuning spaces."""

import json
import subprocess

import pytest

SMALL = "conv -n 2 -c 8 -H 6 -W 5 -k 16 -y 3 -x 3 -F 1"
EXAMPLE = "conv -n 128 -c 1024 -H 17 -W 17 -k 1024 -y 1 -x 1 -p 0 -q 0 -u 1 -v 1 -l 1 -j 1 -V 1"
KERNEL = "igemm[BM=64,BN=32,BK=16,WM=32,WN=32,SIDE=16,SPLIT=0]"
KEYS = {
    "gemm_m_per_block": 64,
    "gemm_n_per_block": 32,
    "gemm_k_per_block": 16,
    "wave_tile_m": 16,
    "wave_step_m": 1,
    "wave_repeat_m": 2,
    "wave_tile_n": 16,
    "wave_step_n": 2,
    "wave_repeat_n": 1,
    "direction": "'fwd'",
    "precision": '"fp32"',
    "nxe": 1,
    "gemm_k_global_split": 0,
    "tensor_a_thread_lengths": "[1, 4, 1, 1]  # ExCxK0xK1",
}


def section(**changes):
    """Fifteen lines."""
    pairs = (KEYS | changes).items()
    return "[igemm_fwd_gtc]\n" + "".join(f"{k} = {v}\n" for k, v in pairs if v is not None)


def sequence(m, n="32", k="16", more=""):
    return (
        "[codegen]\nmode = 'seq'\n[igemm_gtc]\nprecision = 'fp32'\ndirection = ['fwd', 'wrw']\n"
        f"gemm_m_per_block = {m}\ngemm_n_per_block = {n}\ngemm_k_per_block = {k}\n{more}"
    )


@pytest.fixture
def sweep(gemmbench, require_backend):
    """Takes the file's text, or its path."""
    require_backend("rocm")

    def run(config, *options, command=SMALL, env=None):
        if isinstance(config, str):
            (gemmbench.folder / "my.config").write_text(config, newline="")
            config = "my.config"
        results = gemmbench.folder / "run.json"
        results.unlink(missing_ok=True)
        where = ("--backend", "rocm", "--target", "gfx908", "--output", results)
        words = (*command.split(), *where, "--config", config, *options)
        outcome = gemmbench.exactly(*words, env=env, timeout=1800)
        outcome.results = json.loads(results.read_text()) if results.exists() else None
        return outcome

    return run


@pytest.fixture
def kernels(sweep):
    """The kernels that a file gives, without compiling them."""

    def of(config, command=SMALL):
        cases = sweep(config, "--binaries", "igemm=none", command=command).cases
        return [case["kernel"] for case in cases if case["kernel"] != "igemm"]

    return of


def test_each_section_runs_or_says_why_not(sweep):
    changes = [{}, {"gemm_k_global_split": 1}, {"tensor_a_thread_lengths": "[1, 2, 2, 1]"}]
    changes += [{"nxe": 0, "gemm_k_per_block": 8}, {"precision": "fp16"}, {"wave_tile_n": 4}]
    outcome = sweep("".join(section(**each) for each in changes), "--device", "emulated")
    plain, split, narrow, others = outcome.cases
    assert outcome.status == 0
    assert (plain["kernel"], plain["status"], plain["launches"]) == (KERNEL, "pass", 1)
    assert (split["status"], split["launches"], split["extra"]["config_line"]) == ("pass", 2, 16)
    assert "32x8 is not made of 16x16" in narrow["message"]
    assert "my.config, line 46 (1 of 6 configurations): nxe = 0" in others["message"]
    assert "line 61 (1 of 6 configurations): its precision is fp16, not f32" in others["message"]
    assert "no effect here: tensor_a_thread_lengths\n" in outcome.stderr
    assert "line 31: the same kernel as an earlier one" in outcome.stderr
    assert "tflops" not in outcome.stdout and "time_s" not in plain


def test_a_file_for_another_direction_is_unsupported(sweep):
    outcome = sweep(section(direction="bwd"))
    assert outcome.status == 1 and "its direction is bwd, not fwd" in outcome.case["message"]


def test_a_file_may_be_saved_in_any_usual_way(kernels):
    text = section(direction="FWD ; it's forward").replace(" = ", "\t=").replace("\n", "\r\n\r\n")
    assert kernels("\ufeff# title\r\n" + text) == [KERNEL]


def test_a_sequence_gives_each_valid_combination(kernels):
    config = sequence("[8, 32, 128]", "(32, 96, 32)", "[8]", 'options = { "lmk" = 4, "cgt" = 1 }')
    # 8 is below any instruction. 32x32 and 32x64 take 16x16x4, of which K = 8 holds only two.
    assert kernels(config) == [
        "igemm[BM=128,BN=32,BK=8,WM=32,WN=32,SIDE=32,SPLIT=0]",
        "igemm[BM=128,BN=64,BK=8,WM=64,WN=32,SIDE=32,SPLIT=0]",
    ]
    assert [name[-8:] for name in kernels(sequence(32), SMALL + " -F 4")] == [
        "SPLIT=0]",
        "SPLIT=1]",
    ]


@pytest.mark.parametrize(
    ("config", "message"),
    [
        ("nxe = 1\n", "my.config:1: nxe comes before any [section]"),
        (section() + "nxe = 0\n", "my.config:16: nxe is in this section already"),
        (section() + "nxb\n", "my.config:16: expected [section] or key = value"),
        (section(nxe=""), "my.config:13: = needs a key"),
        (section(wave_step_n=None), "my.config:1: [igemm_fwd_gtc] lacks wave_step_n"),
        (section(wave_step_n=0), "my.config:9: wave_step_n must be from 1"),
        (section(wave_step_n="two"), "my.config:9: wave_step_n"),
        (section(wave_step_n=3), "my.config:1: gemm_n_per_block is 32, which is no multiple"),
        (section(precision="fp33"), "my.config:12: unknown precision 'fp33'"),
        (section(gemm_m_per_block="[64, 128]"), "my.config:2: gemm_m_per_block takes one number"),
        (sequence("[16, 32"), "my.config:6: gemm_m_per_block has a list that does not end"),
        (sequence("(16, 64, 0)"), "my.config:6: gemm_m_per_block has a range with no values"),
        (sequence("(1, 999)", "(1, 999)"), "my.config:3: a file gives at most 10000"),
        ("[codegen]\nmode = 'flat'\n", "my.config: no section is a kernel"),
    ],
)
def test_a_mistake_is_reported_with_its_line(sweep, config, message):
    outcome = sweep(config)
    assert outcome.status == 2 and message in outcome.stderr


def test_a_backend_without_the_kernel_is_an_error(gemmbench, source):
    outcome = gemmbench(*SMALL.split(), "--config", source / "examples/igemm/sweep.config")
    assert outcome.status == 2 and "--config needs a --backend with the kernel" in outcome.stderr


def test_a_kept_code_object_runs_again_without_the_compiler(sweep, tmp_path):
    assert sweep(section(), "--keep", "kept", "--until", "compile").status == 0
    (binary,) = tmp_path.glob("kept/*/kernel.hsaco")
    assert "v_mfma_f32_16x16x4" in binary.with_suffix(".s").read_text()

    env = {"IGEMM_HSACO": str(binary), "GEMMBENCH_HIP_CLANG": "/bin/false"}
    ran, other = sweep(section(gemm_k_per_block=32) + section(), env=env).cases
    assert (ran["kernel"], ran["status"], ran["binary_source"]) == (KERNEL, "pass", "prebuilt")
    assert f"IGEMM_HSACO holds only {KERNEL}" in other["message"]
    # A 1x1 filter needs another binary.
    assert "unknown entry point" in sweep(section(), "-y", 1, "-x", 1, env=env).case["message"]

    foreign = sweep(section(), env={"IGEMM_HSACO": "my.config"})
    assert foreign.status == 2 and "not a code object that gemmbench made" in foreign.stderr


def test_times_are_printed_with_efficiency_and_the_fastest(
    sweep, build, source, tmp_path, require_tool
):
    emulator = (build / "lib/gemmbench/rocm/libhip_emulator.so").read_bytes()
    unmarked = tmp_path / "libhip_emulator.so"
    unmarked.write_bytes(emulator.replace(b"gemmbench_emulates_hip", b"gemmbench_imitates_hip"))
    library = tmp_path / "libtimed.so"
    flags = ["-shared", "-fPIC", f"-Wl,--no-as-needed,-rpath,{tmp_path}"]
    stand_in = source / "tests/cli/timed_hip.c"
    subprocess.run([require_tool("cc"), *flags, stand_in, unmarked, "-o", library], check=True)

    def run(**env):
        command = "conv -n 8 -c 32 -H 10 -W 10 -k 64 -y 3 -x 3 -F 1"
        env["GEMMBENCH_HIP_LIBRARY"] = str(library)
        return sweep(section(), "--device", 0, "--cache", "warm", command=command, env=env)

    flops_per_s = 2 * (8 * 8 * 8) * 64 * (32 * 9) / 2e-3
    usual = run()
    # An MI100 does 46.1 TFLOP/s in f32.
    assert usual.case["extra"]["efficiency_percent"] == pytest.approx(
        100 * flops_per_s / 46.1e12, rel=2e-3
    )
    assert f"[fwd: 0] {KERNEL}, cost:2.000ms, tflops:0.009(0.02%), valid:y\n" in usual.stdout
    assert "fastest:" not in usual.stdout
    slowed = run(IGEMM_SCLK_MHZ="15.02", IGEMM_LOG_FASTEST_CONFIG="1")
    assert f"  fastest: [0]{KERNEL}, cost:2.000ms, tflops:0.009(2.05%)\n" in slowed.stdout


@pytest.mark.parametrize(
    ("name", "command", "first", "count"),
    [
        ("fwd_gtc_gfx908_seq", "conv -F 1", "BM=16,BN=16,BK=16,WM=16,WN=16,SIDE=16,SPLIT=0", 63),
        ("v4r1_dynamic_seq", "conv -F 1", "BM=16,BN=16,BK=8,WM=16,WN=16,SIDE=16,SPLIT=0", 213),
        ("wrw_gtc", "conv -F 4", "BM=128,BN=128,BK=16,WM=64,WN=64,SIDE=32,SPLIT=0", 1),
        ("wrw_gtc_gfx908_multi_k", "conv -F 4", "BM=32,BN=32,BK=32,WM=16,WN=16,SIDE=16,SPLIT=1", 2),
        (
            "bwd_gtc_gfx1030_nhwc_fp16",
            "convfp16 -F 2 -I NHWC -f NHWC -O NHWC",
            "BM=256,BN=128,BK=32,WM=64,WN=128,SIDE=32,SPLIT=0",
            1,
        ),
    ],
)
def test_igemmgens_own_files_are_read(kernels, shared, name, command, first, count):
    names = kernels(shared / f"data/igemm/igemm_{name}.config", command)
    assert (names[0], len(names)) == (f"igemm[{first}]", count)


@pytest.mark.full
def test_the_example_sweeps_backward_data(sweep, source):
    outcome = sweep(source / "examples/igemm/sweep.config", command=EXAMPLE + " -F 2")
    assert [case["status"] for case in outcome.cases] == ["pass"] * 8 + ["unsupported"]


@pytest.mark.full
def test_igemmgens_sequence_passes(sweep, shared):
    outcome = sweep(
        shared / "data/igemm/igemm_fwd_gtc_gfx908_seq.config", command=EXAMPLE + " -F 1"
    )
    assert [case["status"] for case in outcome.cases] == ["pass"] * 63 + ["unsupported"]
