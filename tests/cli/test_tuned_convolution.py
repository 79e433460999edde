"""The tuned kernel passes the check on seeded random geometries, on every instruction set."""

import csv
import math
import random

import pytest

TYPES = ["f32", "f16,f16,f16", "bf16,bf16,bf16", "i8", "u8,i8", "u8", "i16,i32", "e4m3fn,bf16,e5m2"]
# Several bands, a row in parts, several blocks of channels, and several blocks of steps.
LARGE = [
    ("3x5x70x61", "70x3x3", "1", "2x1"),
    ("1x40x2x7000", "3x1x3", "0x1", "1x3"),
    ("5x300x5x4", "270x2x2", "1", "1"),
    ("2x20x9x30x29", "5x3x2x3", "1", "2"),
    # A filter larger than the output: on both axes, and on the outer one of a band that is cut.
    ("2x3x61x70", "5x60x70", "0", "1"),
    ("2x18x21x700", "5x17x2", "1", "2x1"),
]
# Groups that share a vector: each size, in several panels, and in a last vector that is part full.
NARROW = [
    ("2x300x19x30", "300x3x3", "1", "1", 1, 300),
    ("2x19x9x7", "19x2x7", "3", "2x1", 1, 19),
    ("1x33x4x15", "33x3x5", "0x1", "1", 1, 33),
    ("3x22x9x8", "22x5x4", "2", "2x1", 1, 11),
    ("2x268x11x27", "268x3x2", "1", "1x2", 1, 67),
    ("2x40x3x6x7", "40x2x1x3", "0", "1", 2, 5),
    ("3x48x5x7", "48x1x1", "0", "1", 1, 3),
]


def random_row(draw):
    rank = draw.choice([2, 2, 3])
    groups = draw.choice([1, 1, 1, 2, 21])
    channels = [groups * draw.randint(1, draw.choice([1, 5, 70])) for _ in range(2)]
    if groups == 21 and draw.random() < 0.7:
        channels = [groups * draw.choice([1, 1, 2, 4, 8, 16])] * 2
    taps, pad, stride, dilation = (
        draw.choices(values, k=rank)
        for values in ([1, 2, 3, 3, 5], [0, 0, 1, 3], [1, 1, 2, 3], [1, 1, 2])
    )
    sizes = [
        max((t - 1) * d + 1 - 2 * p, 1) + draw.randrange(draw.choice([2, 9, 50]))
        for t, p, d in zip(taps, pad, dilation, strict=True)
    ]
    images = draw.choice([1, 2, 3, 7])
    if images * math.prod(sizes + taps + channels) > 2e7 * groups:
        return random_row(draw)
    lists = [[images, channels[0], *sizes], [channels[1], *taps], pad, stride, dilation, [groups]]
    return ["x".join(map(str, values)) for values in lists]


def write_catalogue(path, seed, count):
    draw = random.Random(seed)
    with path.open("w") as file:
        writer = csv.writer(file)
        geometry = ["input", "filter", "pad", "stride", "dilation", "groups"]
        writer.writerow(
            [f"conv_{key}" for key in geometry] + ["conv", "types", "layout", "b_constant"]
        )
        listed = [[*row, 1, 1] for row in LARGE] + NARROW
        for row in listed + [random_row(draw) for _ in range(count)]:
            for direction in ("fwd", "bwd", "wrw"):
                layout = "/".join(draw.choices(["nchw", "nhwc"], k=draw.choice([1, 1, 3])))
                writer.writerow([*row, direction, draw.choice(TYPES), layout, draw.randrange(2)])


@pytest.mark.parametrize("count", [15, pytest.param(300, marks=pytest.mark.full)])
@pytest.mark.parametrize(
    ("isa", "threads"), [("portable", 1), ("avx2", 3), ("avx512", 1), ("", 1), ("", 2)]
)
def test_random_geometries(gemmbench, isa, threads, count):
    write_catalogue(gemmbench.folder / "random.csv", f"{isa}{threads}", count)
    options = ("--kernel", "tuned", "--prepack", "--threads", threads, "--repeat", 1, "--seed", 1)
    outcome = gemmbench(
        "--catalog", "random.csv", "--until", "check", *options, env={"GEMMBENCH_CPU_ISA": isa}
    )
    assert [case["rerun"] for case in outcome.cases if case["status"] != "pass"] == []
    assert len(outcome.cases) > 3 * count
