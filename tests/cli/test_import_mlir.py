"""linalg, as written and as IREE dumps it."""

import subprocess

import pytest
from importing import SAMPLES, cells, read, refusal, write


def test_each_contraction_keeps_its_layout_sign_and_accumulation(gemmbench):
    rows, _ = read(gemmbench, SAMPLES / "linalg.mlir")
    assert cells(rows, "name m n k a_type b_type layout beta lda") == [
        "unsigned 2 3 4 u8 i8 tt 1 -",
        "view D 5 8 f32 f32 nn - 32",
        "vector 6 1 7 f16 f16 nt 1 -",
        "wide 2 2 2 i64 i64 nn 1 -",
    ]


@pytest.mark.parametrize(
    ("element", "name"),
    [("i64", "i64"), ("ui16", "u16"), ("i2", "i2"), ("tf32", "tf32"), ("f8E4M3", "e4m3ieee")],
)
def test_a_type_that_no_backend_has_is_unsupported(gemmbench, element, name):
    text = (SAMPLES / "linalg.mlir").read_text().replace("xi64>", f"x{element}>")
    outcome = gemmbench("--catalog", write(gemmbench, text), "--until", "check", "--tokens", 1)
    assert outcome.status == 0, outcome.output
    wide = outcome.cases[-1]
    assert (wide["status"], wide["message"]) == ("unsupported", f"no backend computes with {name}")


@pytest.mark.parametrize(
    ("operands", "message"),
    [
        ("ins(%a, %b : tensor<2x3xf32>, tensor<4x5xf32>) outs(%c : tensor<2x5xf32>)", "3 and 4"),
        ("ins(%a, %b : !lost, tensor<4x5xf32>) outs(%c : tensor<2x5xf32>)", "'!lost'"),
        ("ins(%a, %b : tensor<2x3xf32>", "is not closed"),
    ],
)
def test_an_op_that_cannot_be_read_is_named(gemmbench, operands, message):
    refused = refusal(gemmbench, f"func.func @f() {{\n  %0 = linalg.matmul {operands}")
    assert "input:2: " in refused and message in refused


def transformer():
    """A block over 24 tokens of 64, with 4 heads of 16, an MLP of 160 and 200 words."""
    steps = []
    types = {"x": "24x64", "up": "160x64", "down": "64x160", "words": "200x64"}
    types |= dict.fromkeys(("wq", "wk", "wv", "wo"), "64x64")
    arguments = ", ".join(f"%{name}: tensor<{shape}xf32>" for name, shape in types.items())

    def op(result, shape, name, inputs, attributes=""):
        operands = ", ".join(f"%{value}" for value in inputs)
        signature = ", ".join(f"tensor<{types[value]}xf32>" for value in inputs)
        steps.append(
            f"%{result} = stablehlo.{name} {operands}{attributes}"
            f" : ({signature}) -> tensor<{shape}xf32>"
        )
        types[result] = shape

    def linear(result, shape, *inputs):
        op(result, shape, "dot_general", inputs, ", contracting_dims = [1] x [1]")

    for name in "qkv":
        linear(f"{name}0", "24x64", "x", f"w{name}")
        op(f"{name}1", "24x4x16", "reshape", [f"{name}0"])
        op(name, "4x24x16", "transpose", [f"{name}1"], ", dims = [1, 0, 2]")
    batched = ", batching_dims = [0] x [0], contracting_dims = [2] x "
    op("scores", "4x24x24", "dot_general", ["q", "k"], batched + "[2]")
    op("weights", "4x24x24", "exponential", ["scores"])
    op("mixed", "4x24x16", "dot_general", ["weights", "v"], batched + "[1]")
    op("turned", "24x4x16", "transpose", ["mixed"], ", dims = [1, 0, 2]")
    op("joined", "24x64", "reshape", ["turned"])
    linear("attended", "24x64", "joined", "wo")
    linear("wide", "24x160", "attended", "up")
    op("active", "24x160", "tanh", ["wide"])
    linear("narrow", "24x64", "active", "down")
    linear("logits", "24x200", "narrow", "words")
    body = "\n".join(steps)
    result = "tensor<24x200xf32>"
    return f"func.func @main({arguments}) -> {result} {{\n{body}\nreturn %logits : {result}\n}}\n"


def dump(gemmbench, require_tool, *options):
    command = [
        require_tool("iree-compile"),
        write(gemmbench, transformer(), "model.mlir"),
        "--iree-hal-target-device=local",
        "--iree-hal-local-target-device-backends=llvm-cpu",
        "--iree-llvmcpu-target-cpu=generic",
        "--iree-hal-dump-executable-sources-to=dump",
        "--iree-hal-dump-executable-configurations-to=dump",
        "--compile-to=executable-configurations",
        *options,
    ]
    subprocess.run([*command, "-o", "out.mlir"], cwd=gemmbench.folder, check=True)
    return read(gemmbench, "dump")[0]


@pytest.mark.parametrize("tiling", ["false", "true"])
def test_a_folder_that_iree_dumps(gemmbench, require_tool, tiling):
    rows = dump(gemmbench, require_tool, f"--iree-opt-data-tiling={tiling}")
    # IREE may swap A and B to save a transpose.
    found = {(row["batch"], *sorted((int(row["m"]), int(row["n"]))), row["k"]) for row in rows}
    assert found == {
        ("1", 24, 64, "64"),
        ("4", 24, 24, "16"),
        ("4", 16, 24, "24"),
        ("1", 24, 160, "64"),
        ("1", 24, 64, "160"),
        ("1", 24, 200, "64"),
    }
    assert all(row["name"].startswith("main_dispatch_") and not row.get("beta") for row in rows)
    assert set(cells(rows, "count")) == {"1"}
