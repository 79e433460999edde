#include "shapes/importers/transformer.h"

#include <fmt/format.h>

#include <algorithm>
#include <map>
#include <unordered_map>

#include "harness/gemm/type.h"
#include "shapes/importers/logged_gemm.h"
#include "shapes/row.h"

namespace gemmbench {
namespace {

using Layer = Transformer::Layer;

class Step {
 public:
  Step(const Transformer& model, int64_t context) : model_(model), context_(context) {}

  std::vector<Fields> rows() && {
    for (index_ = 0; index_ < model_.layers.size(); ++index_) {
      add_attention(model_.layers[index_]);
    }
    for (index_ = 0; index_ < model_.layers.size(); ++index_) {
      const Layer& layer = model_.layers[index_];
      add_mlp("", model_.mlp_module, layer.mlp, 1);
      add_mlp("shared_expert_", model_.mlp_module + "shared_expert.", layer.shared_expert, 1);
      add_mlp("expert_", model_.mlp_module + "experts.0.", layer.expert, layer.experts_per_token);
    }
    add_projection("lm_head", "lm_head", model_.vocabulary, model_.hidden, 1);
    return std::move(rows_);
  }

 private:
  void add_attention(const Layer& layer) {
    const Layer& first = model_.layers[0];
    const bool differs = layer.head_dim != first.head_dim || layer.kv_heads != first.kv_heads;
    const std::string kind = layer.window > 0 ? "sliding_" : "global_";
    const auto project = [&](const std::string& name, int64_t n, int64_t k) {
      add_projection((differs ? kind : "") + name, module("self_attn." + name), n, k, 1);
    };
    const int64_t queries = checked_product(layer.heads, layer.head_dim);
    const int64_t keys = checked_product(layer.kv_heads, layer.head_dim);
    if (model_.is_fused) {
      project("qkv_proj", checked_product(layer.heads + 2 * layer.kv_heads, layer.head_dim),
              model_.hidden);
    } else {
      project("q_proj", queries, model_.hidden);
      if (layer.has_k) {
        project("k_proj", keys, model_.hidden);
      }
      if (layer.has_v) {
        project("v_proj", keys, model_.hidden);
      }
    }
    const bool is_cut = layer.window > 0 && layer.window < context_;
    const int64_t length = is_cut ? layer.window : context_;
    const std::string prefix = is_cut || differs ? kind : "";
    add_product(prefix + "attention_scores", layer.heads, length, layer.head_dim, "nt");
    add_product(prefix + "attention_values", layer.heads, layer.head_dim, length, "nn");
    project("o_proj", model_.hidden, queries);
  }

  void add_mlp(const std::string& prefix, const std::string& path, int64_t width, int64_t count) {
    if (width == 0) {
      return;
    }
    const auto project = [&](const std::string& name, int64_t n, int64_t k) {
      add_projection(prefix + name, module(path + name), n, k, count);
    };
    if (model_.is_fused) {
      project("gate_up_proj", checked_product(2, width), model_.hidden);
    } else {
      project("gate_proj", width, model_.hidden);
      project("up_proj", width, model_.hidden);
    }
    project("down_proj", model_.hidden, width);
  }

  std::string module(const std::string& name) const {
    return fmt::format("layers.{}.{}", index_, name);
  }

  void add_product(const std::string& name, int64_t heads, int64_t n, int64_t k,
                   const std::string& layout) {
    add({{"name", name},
         {"shape", fmt::format("{}xDx{}x{}", heads, n, k)},
         {"types", fmt::format("{0},{0},{0}", model_.type)},
         {"layout", layout},
         {"count", "1"}});
  }

  void add_projection(const std::string& name, const std::string& module, int64_t n, int64_t k,
                      int64_t count) {
    const Quantisation::Types types = model_.quantisation.types_of(module);
    const std::string a = types.activations.empty() ? model_.type : types.activations;
    const std::string b = types.weights.empty() ? model_.type : types.weights;
    const bool is_integer =
        default_output_type(parse_type(a), parse_type(b)).element == Format::i32;
    add({{"name", name},
         {"shape", fmt::format("Dx{}x{}", n, k)},
         {"types", fmt::format("{},{},{}", a, b, is_integer ? "i32" : model_.type)},
         {"b_constant", "true"},
         {"count", std::to_string(count)}});
  }

  void add(const Fields& row) {
    const auto [known, is_new] = positions_.try_emplace(row_identity(row), rows_.size());
    if (is_new) {
      rows_.push_back(row);
    } else {
      add_count(rows_[known->second], row);
    }
  }

  const Transformer& model_;
  int64_t context_;
  size_t index_ = 0;
  std::vector<Fields> rows_;
  std::unordered_map<std::string, size_t> positions_;
};

}  // namespace

std::vector<Fields> transformer_rows(const Transformer& model, int64_t context) {
  return Step(model, context).rows();
}

}  // namespace gemmbench
