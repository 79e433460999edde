"""The conv subcommands, MIOpen's logs, and who is given a convolution."""

import json
import os
import random
import subprocess

import pytest
from importing import SAMPLES, cells, read, refusal, write

SMALL = "-n 2 -c 4 -H 9 -W 8 -k 6"
CASE = "conv_input=2x4x9x8,conv_filter=6x3x3"
GEOMETRY = "name conv conv_input conv_filter conv_pad conv_stride conv_dilation conv_groups layout"


def conv(gemmbench, command, *options):
    outcome = gemmbench.exactly(*command.split(), *options, "--output", "run.json")
    assert outcome.status == 0, outcome.output
    return json.loads((gemmbench.folder / "run.json").read_text())["cases"]


def planned(gemmbench, flags):
    cases = conv(gemmbench, f"conv {flags} --until compile")
    return cells([{key: str(value) for key, value in case.items()} for case in cases], GEOMETRY)


def test_defaults_are_the_drivers(gemmbench):
    assert planned(gemmbench, "") == [
        f"{direction} {direction} 100x3x32x32 32x3x3 - - - - nchw"
        for direction in ("fwd", "bwd", "wrw")
    ]


@pytest.mark.parametrize(
    ("flags", "row"),
    [
        (
            "-y 2 -x 1 -p 3 -q 4 -u 5 -v 6 -l 7 -j 8 -g 2 -F 4 -I NHWC -V 0 -t 1 -i 5 -b 0",
            "wrw wrw 2x4x9x8 6x2x1 3x4 5x6 7x8 2 nhwc/nchw/nchw",
        ),
        (
            "-_ 3 -! 7 -@ 2 -$ 1 -# 3 -^ 4 -F 2",
            "bwd bwd 2x4x7x9x8 6x2x3x3 1x0x0 3x1x1 4x1x1 - ncdhw",
        ),
        ("--pad_mode same -y 5 -x 5 -u 2 -v 2 -F 1", "fwd fwd 2x4x9x8 6x5x5 2x1 2x2 - - nchw"),
        # PyTorch's ConvTranspose2d gives 18 x 15 for these.
        ("-m trans -u 2 -v 2 -p 1 -q 1 -Y 1 -F 1", "fwd bwd 2x6x18x15 4x3x3 1x1 2x2 - - nchw"),
    ],
)
def test_flags_give_the_geometry(gemmbench, flags, row):
    assert planned(gemmbench, f"{SMALL} {flags}") == [row]


@pytest.mark.parametrize(
    ("flags", "cause"),
    [
        ("-y 11", "the filter does not fit in height"),
        ("-j 5", "3 taps at dilation 5 span 11, but the input has 8"),
        ("-g 3", "4 input channels do not divide into 3 groups"),
        ("-u 0", "--conv_stride_h must be from 1"),
        ("-p -1", "--pad_h must be from 0"),
        ("-F 8", "--forw must be from 0 to 7"),
        ("-n 2000000000 -H 2000000000 -W 99", "more than 2^54 elements"),
        ("-I CHWN", "unknown --in_layout 'CHWN'"),
        ("-b 1", "(--bias) 1 is not supported"),
        ("-S 3", "--kernel chooses a kernel"),
        ("--fil_hh 3", "did you mean '--fil_h'"),
    ],
)
def test_impossible_geometry_and_flags_that_are_not_honoured_are_errors(gemmbench, flags, cause):
    outcome = gemmbench.exactly("conv", *f"{SMALL} {flags}".split())
    assert outcome.status == 2
    assert cause in outcome.stderr


@pytest.mark.parametrize(
    ("command", "types"),
    [
        ("conv", "f32 f32"),
        ("convfp16", "f16 f16"),
        ("convbfp16", "bf16 bf16"),
        ("convint8", "i8 i32"),
    ],
)
def test_each_direction_passes_and_counts_useful_work(gemmbench, command, types):
    cases = conv(gemmbench, f"{command} {SMALL} -u 2 -v 2 --time-budget 0.001 --threads 1")
    assert cells(cases, "a_type c_type status") == [f"{types} pass"] * 3
    for case in cases:
        assert case["gflops"] * case["time_s"] * 1e9 == pytest.approx(2 * (2 * 6 * 4 * 3) * 4 * 9)


def test_logs_count_calls_and_say_what_they_leave_out(gemmbench):
    rows, notes = read(gemmbench, SAMPLES / "miopen.log")
    assert cells(rows, GEOMETRY + " a_type count") == [
        "fwd fwd 2x4x9x8 6x3x3 - - - - nchw f32 2",
        "bwd bwd 1x2x6x5x4 2x2x3x3 - 2x1x1 - 2 ncdhw f16 1",
        "wrw wrw 1x2x6x5x4 2x2x3x3 - 2x1x1 - 2 ncdhw f16 1",
        "fwd fwd 3x3x32x32 32x5x3 1x1 2x1 - - nhwc/nchw/nchw i8 1",
    ]
    assert "left out --bias: 1 of the lines, first at line 5" in notes
    assert "input:2: the filter does not fit" in refusal(gemmbench, "\nMIOpenDriver conv -H 2\n")


def test_the_printed_csv_and_the_rerun_command_give_the_same_problems(gemmbench):
    printed = gemmbench("shapes", "--catalog", SAMPLES / "miopen.log", "--shape", "2x3x4").stdout
    assert gemmbench("shapes", "--catalog", write(gemmbench, printed)).stdout == printed
    first = gemmbench("--catalog", "input", "--until", "compile").cases[1]
    again = gemmbench(*first["rerun"].split()[1:], "--until", "compile").case
    assert {**again, "name": first["name"]} == first


def test_catalogues_need_only_the_geometry(gemmbench):
    toml = '[[gemm]]\nconv_input = "2x4x9x8"\nconv_filter = "6x3x3"\nlayout = "nchw"\n'
    for text in ("conv_input;conv_filter\r\n2x4x9x8;6x3x3\r\n", toml):
        rows, _ = read(gemmbench, write(gemmbench, text), "--layout", "nhwc")
        assert cells(rows, "m n k layout") == ["84 6 36 nhwc"]
    stale = refusal(gemmbench, "m,conv_input,conv_filter\n5,2x4x9x8,6x3x3\n")
    assert "m is 5, but the convolution makes it 84" in stale


def test_what_has_not_asked_for_convolutions_is_unsupported(gemmbench, build, recipe):
    for options in (("--backend", build / "tests/misbehaving_module.so"), ("--kernel", recipe)):
        assert gemmbench("--case", CASE, *options).case["status"] == "unsupported"


POINTWISE = """
backend = "cpu"
directions = ["fwd"]
types = ["f32,f32,f32"]
layouts = ["nhwc"]
[compile]
command = ["cc", "-shared", "-fPIC", "k.c", "-o", "{binary}"]
files."k.c" = '''
void run(float* x, float* w, float* y, int pixels, int k, int c) {{
  for (int i = 0; i < pixels * k; ++i) {{
    y[i] = 0;
    for (int j = 0; j < c; ++j) y[i] += x[i / k * c + j] * w[i % k * c + j];
  }}
}}'''
[[launch]]
entry = "run"
args = ["a", "b", "c", "i32:images * out_h * out_w", "i32:out_channels", "i32:in_channels"]
"""


def test_a_recipe_takes_its_directions_and_the_geometry_that_it_reads(gemmbench):
    pointwise = "conv_input=2x4x9x8,conv_filter=6x1x1,layout=nhwc"
    options = ["--kernel", write(gemmbench, POINTWISE, "k.toml"), "--shape", "4x4x4"]
    for more in ("", ",conv=bwd", ",conv_stride=2"):
        options += ["--case", pointwise + more]
    assert [case.get("message", case["status"]) for case in gemmbench(*options).cases] == [
        "the recipe is for convolutions",
        "pass",
        "the recipe's directions do not include bwd",
        "this problem depends on stride_h, which the recipe does not use",
    ]


@pytest.mark.parametrize(
    ("fault", "diagnosis"),
    [
        ("conv-filter-flipped-bwd", "flipped filter"),
        ("conv-padding-ignored", "padding"),
        ("conv-padding-not-zeroed", "border"),
        ("conv-stride-ignored", "stride"),
        ("conv-dilation-ignored-wrw", "dilation"),
    ],
)
def test_a_fault_of_geometry_is_named(gemmbench, fault, diagnosis):
    outcome = gemmbench("selftest", "--fault", fault, "--seed", 1)
    assert outcome.status == 0
    assert f"  {diagnosis}, " in outcome.stdout


def test_a_wrong_convolution_is_shrunk_and_an_emulated_one_has_a_stand_in(gemmbench, build):
    models = ("--backend", build / "lib/gemmbench/selftest/selftest.so", "--kernel")
    wrong = gemmbench(*models, "conv-filter-flipped", "--case", CASE).case
    assert "smallest: at fwd 1x1x9x8 * 1x3x3" in wrong["diagnosis"]
    large = "conv_input=64x512x56x56,conv_filter=512x3x3,conv_pad=1"
    case = gemmbench(*models, "sequential", "--device", "emulated", "--case", large).case
    assert case["status"] == "pass"
    assert case["checked_shape"].endswith("x3x3 pad 1x1")


def test_every_geometry_has_a_stand_in(gemmbench, build):
    draw = random.Random(9)
    rows = ["conv,conv_input,conv_filter,conv_pad,conv_stride,conv_dilation,conv_groups"]
    for _ in range(200):
        groups, taps = draw.choice([1, 1, 3, 64]), draw.choice([1, 3, 7])
        sizes = [draw.randint(1, 300), groups * draw.randint(1, 600)]
        sizes += [draw.randint(20, 300) for _ in range(draw.choice([2, 3]))]
        kernel = [groups * draw.randint(1, 600)] + [taps] * (len(sizes) - 2)
        others = [draw.randint(0, 9), draw.randint(1, 5), draw.randint(1, 3), groups]
        shapes = ["x".join(map(str, each)) for each in (sizes, kernel)]
        rows.append(",".join([draw.choice(["fwd", "bwd", "wrw"]), *shapes, *map(str, others)]))
    models = ("--backend", build / "lib/gemmbench/selftest/selftest.so", "--device", "emulated")
    outcome = gemmbench(*models, "--catalog", write(gemmbench, "\n".join(rows)), "--until", "load")
    assert [case["status"] for case in outcome.cases] == ["compiled"] * 200


@pytest.mark.full
def test_pytorch_passes_the_check(gemmbench, source):
    subprocess.run(["/usr/bin/python3", "-c", "import torch"], check=True)
    gemmbench.environment["PATH"] = "/usr/bin:" + os.environ["PATH"]
    flags = "-_ 3 -n 5 -c 12 -! 7 -H 9 -W 8 -k 6 -g 2 -p 1 -q 2 -u 2 -j 2 -I NDHWC"
    options = ("--backend", "command", "--kernel", source / "examples/pytorch/pytorch.toml")
    assert cells(conv(gemmbench, f"conv {flags}", *options), "status") == ["pass"] * 3


def test_a_command_copied_from_a_web_page_is_read(gemmbench):
    command = "MIOpenDriver conv -n 2 -c 4 -H 9 -W 8 -k 6 -F 1\n"
    (gemmbench.folder / "page.log").write_text(command.replace(" ", "\u00a0"), encoding="utf-8")
    assert "2x4x9x8" in gemmbench("shapes", "--catalog", "page.log").stdout


def test_backward_data_with_a_filter_as_large_as_the_image_is_checked(gemmbench):
    sizes = ["-n", 1, "-c", 3, "-k", 5, "-H", 224, "-W", 224, "-y", 224, "-x", 224]
    outcome = gemmbench("conv", *sizes, "-F", 2, "--until", "check", "--repeat", 1, "--threads", 1)
    assert outcome.status == 0, outcome.output
