"""Hugging Face configurations."""

import json

import pytest
from importing import SAMPLES, cells, read, refusal, write


def test_a_sparse_quantised_configuration(gemmbench):
    rows, _ = read(gemmbench, SAMPLES / "model.json", "--context", 100)
    # The defaults of Gemma 3 are 8 heads of 256, 4 of keys, and every sixth layer global.
    assert cells(rows, "name batch m n k b_type layout count") == [
        "q_proj 1 D 2048 64 f16 nt 7",
        "k_proj 1 D 1024 64 f16 nt 7",
        "v_proj 1 D 1024 64 f16 nt 7",
        "sliding_attention_scores 8 D 16 256 f16 nt 6",
        "sliding_attention_values 8 D 256 16 f16 nn 6",
        "o_proj 1 D 64 2048 f16 nt 7",
        "attention_scores 8 D 100 256 f16 nt 1",
        "attention_values 8 D 256 100 f16 nn 1",
        "gate_proj 1 D 96 64 mxfp4 nt 7",
        "up_proj 1 D 96 64 mxfp4 nt 7",
        "down_proj 1 D 64 96 mxfp4 nt 6",
        "down_proj 1 D 64 96 f16 nt 1",
        "lm_head 1 D 262208 64 f16 nt 1",
    ]


def test_a_folder_names_its_model(gemmbench):
    (gemmbench.folder / "tiny").mkdir()
    write(gemmbench, '{"model_type": "llama"}', "tiny/config.json")
    assert set(cells(read(gemmbench, "tiny")[0], "model")) == {"tiny:bf16"}
    assert cells(read(gemmbench, "tiny", "--top", 1)[0], "model") == ["tiny:bf16 (part)"]


def test_weights_that_no_backend_has_are_unsupported(gemmbench):
    config = {"model_type": "llama", "quantization_config": {"quant_method": "awq", "bits": 4}}
    name = write(gemmbench, json.dumps(config))
    outcome = gemmbench("--catalog", name, "--filter", "q_proj", "--tokens", 1)
    assert outcome.case["status"] == "unsupported"


def test_qwen_mixes_dense_layers_with_routed_and_shared_experts(gemmbench):
    config = {"model_type": "qwen2_moe", "num_hidden_layers": 3, "mlp_only_layers": [0]}
    rows, _ = read(gemmbench, write(gemmbench, json.dumps(config)), "--filter", "up_proj")
    assert cells(rows, "name n count") == [
        "up_proj 5632 1",
        "shared_expert_up_proj 5632 2",
        "expert_up_proj 1408 8",
    ]


def test_phi_has_fused_projections(gemmbench):
    config = {"model_type": "phi3", "num_key_value_heads": 8, "sliding_window": 512}
    rows, _ = read(gemmbench, write(gemmbench, json.dumps(config)))
    # The defaults are those of Phi-3-mini: 32 layers of 32 heads of 96, and an MLP of 8192.
    assert cells(rows, "name n k count") == [
        "qkv_proj 4608 3072 32",
        "sliding_attention_scores 512 96 32",
        "sliding_attention_values 96 512 32",
        "o_proj 3072 3072 32",
        "gate_up_proj 16384 3072 32",
        "down_proj 3072 8192 32",
        "lm_head 32064 3072 1",
    ]


@pytest.mark.parametrize(
    ("name", "parameters", "norms"),
    [
        # Outside the embedding, from Gemma 2's technical report. A layer has four norms.
        ("gemma-2-9b", 8_324_201_984, (4 * 42 + 1) * 3584),
        ("gemma-2-27b", 26_047_480_320, (4 * 46 + 1) * 4608),
    ],
)
def test_a_step_holds_each_weight_once(gemmbench, name, parameters, norms):
    rows, _ = read(gemmbench, name, "--filter", "_proj")
    assert sum(int(r["n"]) * int(r["k"]) * int(r["count"]) for r in rows) == parameters - norms


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ('{"model_type": "bert"}', "input: unknown architecture 'bert'"),
        ('{"hidden_size": 8}', "no model_type"),
        ('{"model_type": "llama", "hidden_size": "big"}', "hidden_size must be a whole number"),
        ('{"model_type": "llama", "num_attention_heads": 0}', "num_attention_heads must be"),
        ('{"model_type": "llama", "num_hidden_layers": 1e9}', "limit of 1024"),
        ('{"model_type": "llama", "quantization_config": {"quant_method": "new"}}', "'new'"),
        ('{"model_type": "llama",\n oops}', "line 2"),
        pytest.param('{"a":' + "[" * 100_000 + "]" * 100_000 + "}", "32 deep", id="deep"),
    ],
)
def test_nothing_is_guessed(gemmbench, text, message):
    assert message in refusal(gemmbench, text)


def test_llama_4_interleaves_dense_layers_and_attends_in_chunks(gemmbench):
    config = {"model_type": "llama4", "text_config": {"interleave_moe_layer_step": 2}}
    name = write(gemmbench, json.dumps(config))
    rows, _ = read(gemmbench, name, "--filter", "up_proj|scores", "--context", 10_000)
    assert cells(rows, "name n count") == [
        "sliding_attention_scores 8192 36",
        "attention_scores 10000 12",
        "up_proj 16384 24",
        "shared_expert_up_proj 8192 24",
        "expert_up_proj 8192 24",
    ]
