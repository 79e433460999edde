"""Implicit GEMM on ROCm's matrix cores, run on the emulator."""

import functools
import random

import pytest

TARGETS = ["gfx908", "gfx90a", "gfx942", "gfx950", "gfx1100"]
DIRECTIONS = ["fwd", "bwd", "wrw"]
TYPES = ["f32", "f16,f16,f16", "bf16,bf16,bf16", "i8", "f16,f16,f32"]
AWKWARD = (
    "conv_input=2x16x9x7,conv_filter=48x3x2,conv_pad=2x1,conv_stride=2x3,conv_dilation=1x2,"
    "conv_groups=2"
)


@pytest.fixture
def rocm(gemmbench, require_backend):
    require_backend("rocm")
    return functools.partial(gemmbench, "--backend", "rocm", "--device", "emulated", timeout=3600)


def failures(cases):
    assert cases
    return [(case.get("message"), case["rerun"]) for case in cases if case["status"] != "pass"]


def random_case(draw, target):
    """Sizes are often multiples of 4 or 16, which changes how they are loaded."""
    rank = draw.choice([2, 2, 2, 3])
    groups = draw.choice([1, 1, 2, 3])
    channels = [groups * draw.choice([1, 1, 4, 16]) * draw.randint(1, 5) for _ in range(2)]
    choices = [[1, 2, 3, 3, 5], [0, 0, 1, 3], [1, 1, 2, 3], [1, 1, 2, 3]]
    if draw.random() < 0.25:
        choices = [[1], [0], [1], [1, 2]]
    taps, pad, stride, dilation = (draw.choices(values, k=rank) for values in choices)
    sizes = [
        max((t - 1) * d + 1 - 2 * p, 1) + draw.choice([0, 1, 3, 3, 7, 10][: 12 // rank])
        for t, p, d in zip(taps, pad, dilation, strict=True)
    ]
    lists = {
        "input": [draw.choice([1, 2, 5]), channels[0], *sizes],
        "filter": [channels[1], *taps],
        "pad": pad,
        "stride": stride,
        "dilation": dilation,
        "groups": [groups],
    }
    geometry = ",".join(f"conv_{key}={'x'.join(map(str, value))}" for key, value in lists.items())
    layout = "/".join(draw.choices(["nchw", "nhwc"], k=draw.choice([1, 1, 3])))
    types = draw.choice(TYPES[target == "gfx1100" :])
    return f"--case=conv={draw.choice(DIRECTIONS)},{geometry},layout={layout},types={types}"


def random_kernel(draw):
    side = draw.choice([16, 32])
    wave = [side * draw.randint(1, 2) for _ in range(2)]
    block = [size * draw.randint(1, 3 if side == 16 else 2) for size in wave]
    return (
        f"igemm[BM={block[0]},BN={block[1]},BK={draw.choice([32, 64])},"
        f"WM={wave[0]},WN={wave[1]},SIDE={side},SPLIT={draw.randrange(2)}]"
    )


@pytest.mark.parametrize(("types", "layout"), [("f32", "nchw"), ("f16,f16,f16", "nhwc")])
def test_each_direction_passes_on_gfx908s_matrix_cores(rocm, types, layout):
    problems = [f"--case=conv={to},{AWKWARD},layout={layout},types={types}" for to in DIRECTIONS]
    cases = rocm("--target", "gfx908", *problems).cases
    assert failures(cases) == []
    assert [case["conv"] for case in cases] == DIRECTIONS
    assert all(case["matrix_instructions"] > 0 and "time_s" not in case for case in cases)


def test_backward_weights_splits_a_long_k_by_default(rocm):
    case = rocm("--case=conv=wrw,conv_input=8x3x20x20,conv_filter=8x3x3").case
    assert (case["status"], case["launches"]) == ("pass", 2)


@pytest.mark.parametrize("rounds", [1, pytest.param(30, marks=pytest.mark.full)])
@pytest.mark.parametrize("target", TARGETS)
def test_random_geometries_pass_with_random_tilings(rocm, target, rounds):
    draw = random.Random(f"{target}{rounds}")
    for _ in range(rounds):
        problems = [random_case(draw, target) for _ in range(2)]
        options = ("--target", target, "--kernel", random_kernel(draw), "--repeat", 1, "--seed", 1)
        assert failures(rocm(*options, *problems).cases) == []


@pytest.mark.parametrize(
    ("tiling", "reason"),
    [
        ("BM=64,BN=8,BK=16,WM=32,WN=8,SIDE=16", "32x8 is not made of 16x16"),
        ("BM=48,BN=32,BK=16,WM=32,WN=32,SIDE=32", "48x32 is not made of waves of 32x32"),
        ("BM=0,BN=32,BK=16,WM=32,WN=32,SIDE=32", "0x32 is not made of waves"),
        ("BM=32,BN=32,BK=16,WM=0,WN=32,SIDE=32", "0x32 is not made of 32x32"),
        ("BM=32,BN=32,BK=24,WM=32,WN=32,SIDE=32", "a power of two from 4, not 24"),
        ("BM=256,BN=256,BK=64,WM=128,WN=128,SIDE=32", "needs 128 KiB of LDS; gfx908 has 64"),
        ("BM=256,BN=256,BK=16,WM=16,WN=16,SIDE=16", "at most 1024 threads"),
    ],
)
def test_a_tiling_that_cannot_be_built_is_refused_with_its_reason(rocm, tiling, reason):
    case = rocm("--target=gfx908", f"--kernel=igemm[{tiling},SPLIT=0]", "--case", AWKWARD).case
    assert case["status"] == "unsupported" and reason in case["message"]


@pytest.mark.full
@pytest.mark.parametrize("target", TARGETS)
def test_the_default_kernel_passes_on_layers_of_a_network_without_spills(rocm, target):
    layers = [
        "conv_input=32x3x224x224,conv_filter=64x7x7,conv_pad=3,conv_stride=2",
        "conv_input=32x128x28x28,conv_filter=128x3x3,conv_pad=1",
        "conv_input=32x1024x14x14,conv_filter=256x1x1",
    ]
    problems = [
        f"--case=conv={to},{layer},layout={layout},types={types}"
        for layer in layers
        for to in DIRECTIONS
        for layout in ("nchw", "nhwc")
        for types in (["f16,f16,f16", "i8"] if target == "gfx1100" else ["f32", "f16,f16,f16"])
    ]
    cases = rocm("--target", target, "--repeat", 1, *problems).cases
    assert failures(cases) == []
    assert [(case["spills"], case["rerun"]) for case in cases if case["spills"] > 0] == []
