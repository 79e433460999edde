"""Convolutions on the CUDA backend. The tests that need a GPU are skipped where there is none."""

import random

import pytest
from test_cuda import assert_all, assert_no_compiler_warned, compiler, gpu, kernel_of, sanitize

__all__ = ["compiler", "gpu", "sanitize"]

DIRECTIONS = ["fwd", "bwd", "wrw"]
F16 = "f16,f16,f16"
BF16 = "bf16,bf16,bf16"
# No size is a multiple of a tile or of a chunk, and each axis has a window of its own.
RAGGED = "conv_input=5x140x19x14,conv_filter=202x3x2,conv_pad=1x2,conv_stride=2x1,conv_dilation=1x3"
ALIGNED = "conv_input=8x64x14x14,conv_filter=96x3x3,conv_pad=1,layout=nhwc"


# Depthwise, and groups of 4 channels into 8.
NARROW = [
    "conv_input=5x140x19x24,conv_filter=140x3x5,conv_pad=1x2,conv_stride=2x1,conv_groups=140",
    "conv_input=3x36x13x14,conv_filter=72x3x2,conv_pad=1x2,conv_dilation=1x3,conv_groups=9",
]
ALL_TYPES = [F16, BF16, "f32", "f16,f16,f32", "bf16,bf16,f32", "i8"]


def case_of(direction, geometry, types=F16):
    return f"--case=conv={direction},{geometry},types={types}"


def wide_groups(draw):
    """The number of groups, and the input and output channels of each."""
    channels = [draw.choice([1, draw.randint(2, 40), 16 * draw.randint(1, 7)]) for _ in "ck"]
    return draw.choice([1, 1, 1, 2, 3]), *channels


def narrow_groups(draw):
    channels = draw.choice([(1, 1), draw.choices([1, 2, 3, 4, 6, 8], k=2)])
    return draw.choice([draw.randint(2, 40), 8 * draw.randint(1, 20)]), *channels


def random_case(draw, choose_groups, most_taps, directions_of_i8):
    rank = draw.choice([2, 2, 2, 3])
    groups, inputs, outputs = choose_groups(draw)

    def axis():
        taps, dilation = draw.randint(1, most_taps if rank == 2 else 4), draw.choice([1, 1, 2])
        size = (taps - 1) * dilation + draw.randint(1, 16 if rank == 2 else 5)
        return map(str, (size, taps, draw.randint(0, 2), draw.choice([1, 1, 2, 3]), dilation))

    size, taps, pad, stride, dilation = map(
        "x".join, zip(*(axis() for _ in range(rank)), strict=True)
    )
    layouts = ["nchw", "nhwc"] if rank == 2 else ["ncdhw", "ndhwc"]
    layout = draw.choice([*layouts, "/".join(draw.choices(layouts, k=3))])
    geometry = (
        f"conv_input={draw.randint(1, 9)}x{groups * inputs}x{size},"
        f"conv_filter={groups * outputs}x{taps},"
        f"conv_pad={pad},conv_stride={stride},conv_dilation={dilation},conv_groups={groups},"
        f"layout={layout}"
    )
    chosen = draw.choice(ALL_TYPES)
    return case_of(
        draw.choice(directions_of_i8 if chosen == "i8" else DIRECTIONS), geometry, chosen
    )


def test_each_direction_and_type_compiles_to_matrix_instructions(compiler, tmp_path):
    problems = [case_of("fwd", RAGGED, "f32"), case_of("bwd", RAGGED, "i8")]
    problems += [case_of("wrw", ALIGNED, BF16), case_of("fwd", ALIGNED.replace("=8x", "=256x"))]
    cases = compiler("--target=sm_90", "--keep=kept", *problems).cases
    assert_all("compiled", cases)
    assert_no_compiler_warned(tmp_path / "kept")
    assert all(kernel_of(case) == "igemm" and case["matrix_instructions"] > 0 for case in cases)
    assert [case["contract"] for case in cases] == ["b=16 ftz no-inf", "ieee", "b=16", "b=16"]
    # Aligned NHWC is read in place, and only backward weights need a second launch.
    assert [case["launches"] for case in cases[2:]] == [2, 1]


def test_narrow_groups_get_the_direct_kernel(compiler, tmp_path):
    problems = [case_of("fwd", NARROW[0], "i8"), case_of("bwd", NARROW[1], "f32")]
    problems += [case_of("wrw", NARROW[0] + ",layout=nhwc", BF16)]
    problems += [case_of("fwd", ALIGNED + ",conv_groups=2")]
    cases = compiler("--target=sm_90", "--keep=kept", *problems).cases
    assert_all("compiled", cases)
    assert_no_compiler_warned(tmp_path / "kept")
    assert list(map(kernel_of, cases)) == ["direct", "direct", "direct", "igemm"]
    assert [case["contract"] for case in cases[:3]] == ["ieee"] * 3
    assert [case["launches"] for case in cases[:2]] == [1, 1]


@pytest.mark.parametrize(
    ("problem", "words"),
    [
        (case_of("wrw", ALIGNED, "i8"), "floating-point"),
        (case_of("fwd", "conv_input=4096x64x128x128,conv_filter=8x1x1"), "32-bit"),
        (case_of("fwd", ALIGNED, "f64"), "f64"),
    ],
)
def test_what_the_kernel_cannot_do_is_unsupported(compiler, problem, words):
    case = compiler("--target=sm_90", problem).case
    assert case["status"] == "unsupported"
    assert words in case["message"]


@pytest.mark.full
def test_every_configuration_compiles(compiler, tmp_path):
    problems = [case_of(each, RAGGED, types) for each in ("bwd", "wrw") for types in (F16, "f32")]
    problems += [
        case_of(each, f"{geometry},layout={layout}")
        for each in ("bwd", "wrw")
        for geometry in NARROW
        for layout in ("nchw", "nhwc")
    ]
    assert_all(
        "compiled", compiler("--target=sm_90", *problems, "--kernel=all", "--keep=kept").cases
    )
    assert_no_compiler_warned(tmp_path / "kept")


@pytest.mark.parametrize("direction", DIRECTIONS)
def test_every_configuration_is_right(gpu, direction):
    problems = [case_of(direction, RAGGED), case_of(direction, RAGGED, "f32")]
    cases = gpu(*problems, "--kernel=igemm", "--kernel=all", "--until=check").cases
    assert_all("pass", cases)
    assert len(cases) >= 10


@pytest.mark.parametrize("direction", DIRECTIONS)
@pytest.mark.parametrize("layout", ["nchw", "nhwc"])
def test_every_direct_configuration_is_right(gpu, direction, layout):
    problems = [case_of(direction, f"{geometry},layout={layout}") for geometry in NARROW]
    cases = gpu(*problems, "--kernel=direct", "--kernel=all", "--until=check").cases
    assert_all("pass", cases)
    assert len(cases) > len(problems)


def test_random_convolutions_are_right(gpu):
    draw = random.Random(1)
    problems = [random_case(draw, wide_groups, 4, ["fwd", "bwd"]) for _ in range(60)]
    assert_all("pass", gpu(*problems, "--kernel=igemm", "--until=check").cases)


@pytest.mark.parametrize("seed", range(4))
def test_random_narrow_groups_are_right(gpu, seed):
    draw = random.Random(seed)
    problems = [random_case(draw, narrow_groups, 7, DIRECTIONS) for _ in range(30)]
    assert_all("pass", gpu(*problems, "--kernel=direct", "--until=check").cases)


def test_cudnn_keeps_its_contracts(gpu):
    first = gpu(case_of("fwd", ALIGNED, "f64"))
    if "cuDNN" not in first.case.get("kernel_version", ""):
        pytest.skip(f"needs cuDNN: {first.case.get('message')}")
    problems = [
        case_of(direction, geometry, types)
        for direction in DIRECTIONS
        for geometry in (RAGGED, ALIGNED)
        for types in (F16, BF16, "f32", "f64")
    ]
    # Here one engine of cuDNN 9.19 is not exact on integers, and none of its notes says so.
    problems.remove(case_of("wrw", ALIGNED, "f32"))
    cases = gpu(*problems, "--kernel=cudnn", "--kernel=all", "--until=check").cases
    taken = [case for case in cases if case["status"] != "unsupported"]
    assert_all("pass", taken)
    assert len(taken) > 2 * len(problems)


@pytest.mark.parametrize("tool", ["memcheck", "racecheck"])
@pytest.mark.parametrize(
    ("kernel", "geometry"),
    [
        ("igemm", "conv_input=2x20x9x8,conv_filter=37x3x2,conv_pad=1,conv_stride=2x1"),
        ("direct", NARROW[0]),
        ("direct", NARROW[1] + ",layout=nhwc"),
    ],
)
def test_compute_sanitizer_finds_nothing_in_a_convolution(sanitize, tool, kernel, geometry):
    said = sanitize(tool, *[case_of(each, geometry) for each in DIRECTIONS], f"--kernel={kernel}")
    assert "3 cases: 3 pass" in said, said
    assert "ERROR SUMMARY: 0 errors" in said or "(0 errors, 0 warnings)" in said, said
