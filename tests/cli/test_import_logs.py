"""Logs and commands of rocBLAS, hipBLASLt, TunableOp and oneDNN."""

import subprocess

import pytest
from importing import SAMPLES, cells, read, refusal, write

GEMM = "rocblas-bench -f gemm -m 4 -n 5 -k 6"


def test_blas_calls_keep_their_storage_scalars_and_counts(gemmbench):
    rows, notes = read(gemmbench, SAMPLES / "rocm.log")
    assert cells(rows, "batch m n k a_type c_type layout c_layout count") == [
        "3 20 30 40 f32 f32 nt t 1",
        "1 5 6 7 c64 c64 jn t 1",
        "1 64 8 96 mxfp4 f32 nt t 4",
        "1 8 3 16 bf16 bf16 tt t 1",
        "1 8 5 16 bf16 bf16 tt t 1",
        "1 9 10 11 f16 f16 tn t 7",
    ]
    storage = "a_row_stride a_batch_stride b_batch_stride c_col_stride alpha beta"
    assert cells(rows[:3], storage) == ["48 0 1300 24 -2 0.5", "- - - - 1+2i -", "64 - - - - -"]
    assert "7 lines: 5 read as GEMMs (6 distinct, 1 simplified), 2 skipped" in notes
    assert "left out bias: 1 of the lines, first at line 7" in notes


@pytest.mark.parametrize("sample", ["rocm.log", "tests.yaml", "tunableop.csv", "onednn.log"])
def test_logged_problems_reach_the_tuned_kernel(gemmbench, sample):
    outcome = gemmbench("--catalog", SAMPLES / sample, "--until", "check", "--threads", 1)
    assert {case["status"] for case in outcome.cases} == {"pass"}
    # That kernel has no f64 or complex types, in any layout.
    narrow = [case for case in outcome.cases if case["a_type"] not in ("f64", "c64")]
    assert {case["kernel"] for case in narrow} == {"tuned"}


def test_hipblaslt_raises_small_batch_strides_unless_told_not_to(gemmbench):
    call = "hipblaslt-bench -m 4 -n 5 -k 6 --batch_count 2 --stride_a 0"
    rows, _ = read(gemmbench, write(gemmbench, f"{call}\n{call} --any_stride\n"))
    assert cells(rows, "a_batch_stride") == ["-", "0"]


def test_yaml_tests_stand_for_every_combination(gemmbench):
    rows, _ = read(gemmbench, SAMPLES / "tests.yaml")
    assert set(cells(rows, "m n k a_type layout")) == {
        f"{size} 8 {size} {kind} {layout}"
        for size in (32, 64)
        for kind in ("f32", "f64")
        for layout in ("tt", "nt")
    }


def test_hipblaslt_scale_modes(gemmbench):
    call = "hipblaslt-bench --a_type f4_r --transA T --scaleA"
    rows, notes = read(gemmbench, write(gemmbench, f"{call} 3\n{call} 6\n{call} 4\n"))
    assert cells(rows, "a_type") == ["mxfp4", "nvfp4", "e2m1"]
    assert "left out input scales: 1 of the lines, first at line 3" in notes


def test_tunableop(gemmbench):
    rows, _ = read(gemmbench, SAMPLES / "tunableop.csv")
    assert cells(rows, "batch m n k a_type b_type c_type layout a_row_stride c_col_stride") == [
        "1 24 8 16 f16 f16 f16 nt 32 -",
        "7 4 5 6 f32 f32 f32 tn - 9",
        "1 16 2 32 e4m3fnuz e5m2fnuz bf16 nt - -",
    ]


def test_onednn_executions_add_up_whatever_their_times(gemmbench):
    rows, _ = read(gemmbench, SAMPLES / "onednn.log")
    keys = "batch m n k layout count alpha beta a_row_stride a_col_stride a_batch_stride"
    assert cells(rows, keys + " b_batch_stride") == [
        "1 3 5 4 nt 2 - 0.5 16 - - -",
        "2 3 5 4 nn 1 - - 8 - 4 0",
        "1 6 8 7 tn 1 3 2 - 9 - -",
    ]


@pytest.mark.parametrize(
    ("direction", "tags", "sizes", "expected"),
    [
        ("forward_inference", "ab ab ab", "mb2ic3oc5", "2 5 3 f16 bf16 f32 nt n"),
        ("forward_training", "ab ba ab", "mb2ic3oc5", "2 5 3 f16 bf16 f32 nn n"),
        ("forward_training", "ab AB16b64a ab", "mb2ic3oc5", "2 5 3 f16 bf16 f32 nt n"),
        ("forward_inference", "acdb bcda ab", "mb2ic3ih7iw4oc5", "2 5 84 f16 bf16 f32 nn n"),
        ("backward_data", "ab ab ab", "mb2ic3oc5", "2 3 5 f32 bf16 f16 nn n"),
        ("backward_weights", "ab ba ab", "mb2ic3oc5", "5 3 2 f32 f16 bf16 tn t"),
    ],
)
def test_each_pass_of_an_inner_product_is_a_gemm(gemmbench, direction, tags, sizes, expected):
    memory = "src:f16::blocked:{}::f0 wei:bf16::blocked:{}::f0 dst:f32::blocked:{}::f0"
    call = f"inner_product,brg,{direction},{memory.format(*tags.split())},,,{sizes}"
    rows, _ = read(gemmbench, write(gemmbench, f"onednn_verbose,v1,primitive,exec,cpu,{call},0.1"))
    rows[0].setdefault("c_layout", "n")
    assert cells(rows, "m n k a_type b_type c_type layout c_layout") == [expected]


def test_lists_past_the_limit_are_refused_before_any_is_expanded(gemmbench):
    lists = " ".join(f"--{tag}={','.join(['ab', 'ba'] * 10)}" for tag in ("stag", "wtag", "dtag"))
    text = lists + " 2x3:4x5\n" + "".join(f"{m}x3:3x4\n" for m in range(200))
    assert "input:126: lists and --batch give more than 1000000" in refusal(gemmbench, text)


@pytest.mark.parametrize("sample", ["rocm.log", "tunableop.csv", "onednn.log"])
def test_the_colours_of_a_logger_make_no_difference(gemmbench, sample):
    lines = (SAMPLES / sample).read_text().splitlines()
    coloured = write(gemmbench, "".join(f"\x1b[1;36m{line}\x1b[0m\n" for line in lines))
    assert read(gemmbench, coloured)[0] == read(gemmbench, SAMPLES / sample)[0]


def test_benchdnn_options_hold_until_reset(gemmbench):
    rows, _ = read(gemmbench, SAMPLES / "benchdnn.txt")
    assert cells(rows, "name batch m n k a_type b_type layout count") == [
        "first 1 2 4 3 f32 f32 nt 5",
        "first 1 2 4 3 u8 i8 nt 5",
        "- 6 4 6 64 mxfp8_e4m3 mxfp4 nt 1",
        "layer 1 2 5 12 f32 f32 nn 2",
        "layer 1 4 5 12 f32 f32 nn 2",
        "layer 1 5 12 2 f32 f32 tn 2",
        "layer 1 5 12 4 f32 f32 tn 2",
    ]


def test_benchdnn_reads_the_files_that_a_batch_names(gemmbench):
    write(gemmbench, "2x3:3x4\n", "sizes")
    rows, _ = read(gemmbench, write(gemmbench, "--reset --dt=bf16 --batch=sizes\n"))
    assert cells(rows, "m n k a_type") == ["2 4 3 bf16"]
    write(gemmbench, "\n2x3:9x4\n", "sizes")
    assert "sizes:2: expected" in refusal(gemmbench, "--batch=sizes\n")


def test_a_gemm_may_come_after_any_amount_of_other_output(gemmbench):
    rows, notes = read(gemmbench, write(gemmbench, "step 1 loss 0.5\n" * 10_000 + GEMM))
    assert cells(rows, "m n k") == ["4 5 6"] and "10000 skipped" in notes


def test_an_unknown_option_is_reported(gemmbench):
    _, notes = read(gemmbench, write(gemmbench, GEMM + " --transpose_a T"))
    assert "unknown option 'transpose_a'" in notes


def test_standard_input(gemmbench):
    command = [gemmbench.path, "shapes", "--catalog", "-"]
    done = subprocess.run(command, input=f"{GEMM}\r\n" * 3, capture_output=True, text=True)
    assert done.stdout.splitlines()[1].startswith(",1,4,5,6,f32,f32,f32,tt,3")


def test_top_keeps_the_most_work(gemmbench):
    calls = "".join(
        f"{count} rocblas-bench -f gemm -m {m} -n 1 -k 1\n"
        for count, m in ((1, 10), (1, 30), (20, 3))
    )
    rows, notes = read(gemmbench, write(gemmbench, calls), "--top", 2)
    assert cells(rows, "m") == ["3", "30"] and "90.0% of the work" in notes


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (f"{GEMM}\n{GEMM} --lda $LDA", "input:2: lda must be a whole number, not '$LDA'"),
        (f"{GEMM} --transposeA X", "input:1: a transpose must be N, T or C"),
        (f"{GEMM} -r f32r", "input:1: a type must be"),
        (f"{GEMM} --alpha", "input:1: alpha has no value"),
        ("\n- { function: matmul, M: 4, N", "input:2: the { is not closed"),
        ("GemmTunableOp_Half_TN,tn_4_5", "input:1: expected a row such as"),
        ("onednn_verbose,exec,cpu,matmul,brg,undef,src_f32::bl", "input:1: the line is cut short"),
        ("2x3:3x4\n2x3:4x5", "input:2: expected [Bx]MxK:[Bx]KxN"),
        ("--batch=input", "8 deep"),
        ("- function: gemm\n  M: 1..999999999", "input:1: the lists and ranges give more"),
        pytest.param("Tests: " + "[" * 10_000, "32 deep", id="deep"),
        pytest.param(GEMM + " -m 1" * 300_000, "input:1: the line is longer than 1", id="long"),
        pytest.param("Tests:\n" + "# many comments\n" * 300_000, "limited to 4", id="large"),
        ("rocblas-bench -f gemv -m 4", "there is no GEMM in it"),
    ],
)
def test_a_gemm_that_cannot_be_read_is_named(gemmbench, text, message):
    assert message in refusal(gemmbench, text)


def test_calls_that_differ_only_in_what_is_ignored_are_one(gemmbench):
    calls = "".join(f"{GEMM} --solution_index {i} --beta {i % 2} -i {i}\n" for i in range(5))
    assert cells(read(gemmbench, write(gemmbench, calls))[0], "beta count") == ["- 3", "1 2"]


def test_a_script_may_name_the_program_by_a_variable_and_run_it_twice_on_a_line(gemmbench):
    script = f"""
        bench=./rocblas-bench
        ${{bench}} -f gemm -m 1 -n 2 -k 3 $more; $bench -f gemm -m 1 -n 2 -k 3
        {GEMM} -i 1; {GEMM} --beta 2 && {GEMM} # {GEMM} --beta 3
    """
    rows, notes = read(gemmbench, write(gemmbench, script))
    assert cells(rows, "m beta count") == ["1 - 2", "4 - 2", "4 2 1"]
    assert "left out the shell's $more" in notes


@pytest.mark.parametrize("other", ['{"step": 1}', "- { stray"])
def test_other_output_hides_no_call(gemmbench, other):
    rows, _ = read(gemmbench, write(gemmbench, f"{other}\n{GEMM}\n{GEMM}\n"))
    assert cells(rows, "m count") == ["4 2"]


def test_yaml_follows_includes_defaults_and_further_documents(gemmbench):
    write(gemmbench, "---\nDefinitions:\n  - &size { M: 7, N: 8 }\n", "sizes.yaml")
    tests = "---\ninclude: sizes.yaml\nDefaults:\n  K: 9\n  M: 1\nTests:\n- function: gemm\n"
    rows, _ = read(gemmbench, write(gemmbench, tests + "  matrix_size: *size\n"))
    assert cells(rows, "m n k") == ["7 8 9"]
    assert "input:7: m must be" in refusal(gemmbench, tests + "  M: many\n")
    assert "input:1: include: no file lost.yaml" in refusal(gemmbench, "include: lost.yaml\n")
    documents = "- function: gemm\n  M: 1\n---\n- function: gemm\n  M: 2\n"
    assert cells(read(gemmbench, write(gemmbench, documents))[0], "m") == ["1", "2"]


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ('2x3:3x4n"a:FWD,0*7"', ["1 2 4 3 f32 f32 7"]),
        ("--dt=f16,\\\n     bf16 2x3:3x4", ["1 2 4 3 f16 f16 1", "1 2 4 3 bf16 bf16 1"]),
        ("--cfg=u8s8f32 mb5m2n4k3", ["5 2 4 3 u8 i8 1"]),
        ("--grouped=0:4:2+0+6+2 10x3:4x3x5", ["1 2 5 3 f32 f32 2", "1 6 5 3 f32 f32 1"]),
        ("--grouped=1:2:1+2 4x3:3x5", ["1 4 5 1 f32 f32 1", "1 4 5 2 f32 f32 1"]),
        ("2x3:3x4 --dt=f16 2x3:3x4 2x3:3x4", ["1 2 4 3 f32 f32 1", "1 2 4 3 f16 f16 2"]),
        ('mb112ic2048_ih1iw1_oc1000_n"block:ip1*3"', ["1 112 1000 2048 f32 f32 3"]),
        ("--ip --dt=u8:s8:s32 oc5id2ic3 ic3iw7oc5", ["1 2 5 24 u8 i8 1", "1 2 5 21 u8 i8 1"]),
        ("--ip --dir=BWD_D --dt=f32:bf16:f16 mb4ic3oc5", ["1 4 3 5 f16 bf16 1"]),
        ("--reset mb4ic3ih5 --conv mb4ic3ih5oc2 --matmul 2x3:3x4", ["1 2 4 3 f32 f32 1"]),
    ],
)
def test_benchdnn_forms(gemmbench, text, expected):
    rows, _ = read(gemmbench, write(gemmbench, text))
    assert cells(rows, "batch m n k a_type b_type count") == expected


def test_what_the_real_onednn_logs_reads_back_as_the_problems_it_ran(gemmbench):
    problems = ["--case=shape=5x6x7,layout=nt", "--case=shape=3x8x9x10,layout=tn,beta=2"]
    options = ["--kernel=onednn", "--until=check", "--verbose"]
    run = gemmbench(*problems, *options, env={"ONEDNN_VERBOSE": "1"})
    assert {case["status"] for case in run.cases} == {"pass"}
    rows, _ = read(gemmbench, write(gemmbench, run.stderr))
    assert cells(rows, "batch m n k layout beta") == ["1 5 6 7 nt -", "3 8 9 10 tn 2"]
