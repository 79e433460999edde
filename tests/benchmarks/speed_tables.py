"""The targets for the tuned kernel's speed, each as a table."""

from collections.abc import Callable
from dataclasses import dataclass

from contenders import (
    EIGEN,
    GGML,
    GGML_REPACKED,
    ONEDNN,
    ONEDNN_PREPACKED,
    OPENBLAS,
    TUNED,
    Contenders,
    Figure,
)

DENSE = ["f32", "bf16", "i8"]
NEAR_ROOFLINE_PERCENT = 85


def is_skinny(m: int, types: str) -> bool:
    return 2 <= m <= 32 or (m == 1 and types == "i8")


@dataclass
class Target:
    """Met by `ratio` times the best of `peers` or, if `or_roofline`, by nearing the roofline."""

    key: str
    title: str
    types: list[str]
    applies: Callable[[int, str], bool]
    peers: list[str]
    ratio: float | None
    or_roofline: bool = False
    and_roofline: bool = False
    peer_types: str | None = None
    also_shown: tuple[str, ...] = ()

    def is_met(self, tuned: Figure, ratio: float | None) -> bool | None:
        """None if a figure that it depends on is missing."""
        if tuned.time_s is None:
            return False
        near = (tuned.roofline_percent or 0) >= NEAR_ROOFLINE_PERCENT
        if self.ratio is None or (self.or_roofline and near):
            return near
        if self.and_roofline and tuned.time_s > 1e-3 and not (near or tuned.uses_amx):
            return False
        return None if ratio is None else ratio >= self.ratio


TARGETS = [
    Target(
        "dense",
        "Dense, 2 <= M <= 32, and i8 at M = 1: 2x the best peer, or 85% of the roofline",
        DENSE,
        is_skinny,
        [ONEDNN, OPENBLAS, GGML],
        2,
        or_roofline=True,
        also_shown=(ONEDNN_PREPACKED,),
    ),
    Target(
        "dense",
        "Dense, other M: 0.95x oneDNN and, over 1 ms without AMX, 85% of the roofline",
        DENSE,
        lambda m, types: not is_skinny(m, types),
        [ONEDNN],
        0.95,
        and_roofline=True,
        also_shown=(ONEDNN_PREPACKED, OPENBLAS),
    ),
    Target(
        "others",
        "Dense, other layouts and odd shapes: 0.95x oneDNN",
        DENSE,
        lambda m, types: True,
        [ONEDNN],
        0.95,
    ),
    Target(
        "i32",
        "i32: 2x Eigen, or 85% of the roofline",
        ["i32"],
        lambda m, types: True,
        [EIGEN],
        2,
        or_roofline=True,
    ),
    Target(
        "mx",
        "mxfp4 weights: ahead of repacked ggml, which rounds activations to 8 bits",
        ["bf16,mxfp4", "mxfp4"],
        lambda m, types: types != "mxfp4" or m < 16,
        [GGML_REPACKED],
        1,
    ),
    Target(
        "mx",
        "mxfp4 x mxfp4, M >= 16: 2x repacked ggml",
        ["mxfp4"],
        lambda m, types: m >= 16,
        [GGML_REPACKED],
        2,
    ),
    Target(
        "mx",
        "bf16 x MX, M >= 16: 0.9x oneDNN on weights decoded to bf16 beforehand",
        ["bf16,mxfp4", "bf16,mxfp8"],
        lambda m, types: m >= 16,
        [ONEDNN],
        0.9,
        peer_types="bf16",
    ),
    Target(
        "mx",
        "MX at M = 1: 85% of the read bandwidth",
        ["bf16,mxfp4", "bf16,mxfp8", "mxfp8", "mxfp4"],
        lambda m, types: m == 1,
        [],
        None,
    ),
]


def print_table(title: str, header: list[str], rows: list[list[str]]) -> None:
    if rows:
        lines = [f"| {' | '.join(row)} |" for row in [header, ["---"] * len(header), *rows]]
        print(f"### {title}\n", *lines, "", sep="\n", flush=True)


def verdict(met: bool | None) -> str:
    return {True: "yes", False: "**no**", None: "no peer"}[met]


def speed_row(contenders: Contenders, target: Target, shape: str, types: str) -> list[str]:
    peer_case = f"shape={shape},types={target.peer_types or types}"
    tuned, *others = contenders.compare(
        [(TUNED, f"shape={shape},types={types}")]
        + [(peer, peer_case) for peer in [*target.peers, *target.also_shown]]
    )
    # Without a peer that has the type, the best of the rest would flatter the ratio.
    rivals = [
        peer.gflops or 0 for peer in others[: len(target.peers)] if peer.status != "unsupported"
    ]
    ratio = tuned.gflops / max(rivals) if tuned.gflops and rivals and all(rivals) else None
    return [
        shape,
        types,
        str(tuned),
        "" if tuned.roofline_percent is None else f"{tuned.roofline_percent:.0f}%",
        *map(str, others),
        "" if ratio is None else f"{ratio:.2f}",
        verdict(target.is_met(tuned, ratio)),
    ]


def print_speed_table(contenders: Contenders, target: Target, shapes: list[str]) -> None:
    rows = [
        speed_row(contenders, target, shape, types)
        for types in target.types
        for shape in shapes
        if target.applies(int(shape.split("x")[0]), types)
    ]
    columns = ["MxNxK", "Types", TUNED, "Roofline", *target.peers, *target.also_shown]
    print_table(target.title, [*columns, "Ratio", "Met"], rows)
