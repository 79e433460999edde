#include "shapes/importers/model_config.h"

#include <fmt/format.h>

#include <algorithm>
#include <map>

#include "harness/gemm/errors.h"
#include "harness/gemm/text.h"
#include "shapes/importers/config_section.h"
#include "shapes/importers/quantisation_config.h"

namespace gemmbench {
namespace {

using Layer = Transformer::Layer;

constexpr size_t max_file_bytes = size_t{4} << 20;
constexpr int64_t max_layers = 1024;

/// The defaults of transformers' configuration classes. A size of 0 follows from others.
struct Architecture {
  std::string_view model_type;
  int vocabulary;
  int hidden;
  int intermediate;
  int layers;
  int heads;
  int kv_heads;
  int head_dim;
  std::string_view others;
};

constexpr auto architectures = std::to_array<Architecture>({
    {"gemma", 256000, 3072, 24576, 28, 16, 16, 256, ""},
    {"gemma2", 256000, 2304, 9216, 26, 8, 4, 256,
     R"(, "sliding_window": 4096, "sliding_window_pattern": 2)"},
    {"gemma3", 262208, 2304, 9216, 26, 8, 4, 256,
     R"(, "sliding_window": 4096, "sliding_window_pattern": 6)"},
    {"gemma3n", 262400, 2048, 16384, 35, 8, 2, 256,
     R"(, "sliding_window": 512, "sliding_window_pattern": 5, "num_kv_shared_layers": 15)"},
    {"gemma4", 262144, 2304, 9216, 30, 8, 4, 256,
     R"(, "sliding_window": 512, "sliding_window_pattern": 6, "global_head_dim": 512)"},
    {"gemma4_unified", 262144, 2304, 9216, 30, 8, 4, 256,
     R"(, "sliding_window": 1024, "sliding_window_pattern": 6, "global_head_dim": 512)"},
    {"llama", 32000, 4096, 11008, 32, 32, 0, 0, ""},
    {"llama4", 202048, 5120, 8192, 48, 40, 8, 128,
     R"(, "intermediate_size_mlp": 16384, "num_experts_per_tok": 1, "attention_chunk_size": 8192,
        "interleave_moe_layer_step": 1, "no_rope_layer_interval": 4)"},
    {"mistral", 32000, 4096, 14336, 32, 32, 8, 0, R"(, "sliding_window": 4096)"},
    {"mixtral", 32000, 4096, 14336, 32, 32, 8, 0, R"(, "num_experts_per_tok": 2)"},
    {"phi3", 32064, 3072, 8192, 32, 32, 0, 0, ""},
    {"qwen2", 151936, 4096, 22016, 32, 32, 32, 0,
     R"(, "sliding_window": 4096, "max_window_layers": 28)"},
    {"qwen2_moe", 151936, 2048, 5632, 24, 16, 16, 0,
     R"(, "sliding_window": 4096, "max_window_layers": 28, "num_experts_per_tok": 4,
        "moe_intermediate_size": 1408, "shared_expert_intermediate_size": 5632)"},
    {"qwen3", 151936, 4096, 22016, 32, 32, 32, 128,
     R"(, "sliding_window": 4096, "max_window_layers": 28)"},
    {"qwen3_moe", 151936, 2048, 6144, 24, 32, 4, 0,
     R"(, "sliding_window": 4096, "num_experts_per_tok": 8, "moe_intermediate_size": 768)"},
    {"gpt_oss", 201088, 2880, 2880, 36, 64, 8, 64,
     R"(, "sliding_window": 128, "sliding_window_pattern": 2, "num_experts_per_tok": 4)"},
});

const Architecture& find_architecture(const std::string& model_type) {
  static const std::map<std::string, std::string> same_decoder = {{"qwen2_vl", "qwen2"},
                                                                  {"qwen2_5_vl", "qwen2"},
                                                                  {"qwen3_vl", "qwen3"},
                                                                  {"qwen3_vl_moe", "qwen3_moe"},
                                                                  {"vaultgemma", "gemma2"}};
  std::string name = replace_all(model_type, "_text", "");
  name = same_decoder.contains(name) ? same_decoder.at(name) : name;
  std::vector<std::string_view> known;
  for (const Architecture& architecture : architectures) {
    if (architecture.model_type == name) {
      return architecture;
    }
    known.push_back(architecture.model_type);
  }
  throw InputError(model_type.empty()
                       ? "this JSON is not a model's config.json: it has no model_type"
                       : fmt::format("unknown architecture '{}'; model_type must be one of {}",
                                     model_type, fmt::join(known, ", ")));
}

ConfigSection defaults_of(const Architecture& a) {
  return ConfigSection::parse(fmt::format(
      R"({{"vocab_size": {}, "hidden_size": {}, "intermediate_size": {}, "num_hidden_layers": {},
           "num_attention_heads": {}, "num_key_value_heads": {}, "head_dim": {} {}}})",
      a.vocabulary, a.hidden, a.intermediate, a.layers, a.heads, a.kv_heads, a.head_dim, a.others));
}

int64_t positive(int64_t value, std::string_view key) {
  if (value == 0) {
    throw InputError(fmt::format("{} must be given, and above 0", key));
  }
  return value;
}

/// Builds each layer as transformers does.
class LayerReader {
 public:
  LayerReader(const ConfigSection& config, std::string_view family)
      : config_(config),
        family_(family),
        count_(required("num_hidden_layers")),
        kinds_(config.texts("layer_types")),
        widths_(config.sizes("intermediate_size")),
        dense_layers_(config.sizes("mlp_only_layers")) {
    if (count_ > max_layers) {
      throw InputError(fmt::format("num_hidden_layers is past the limit of {}", max_layers));
    }
    widths_.resize(widths_.size() == 1 ? count_ : widths_.size(), widths_.empty() ? 0 : widths_[0]);
    if (std::ssize(widths_) != count_ || (!kinds_.empty() && std::ssize(kinds_) != count_)) {
      throw InputError(fmt::format(
          "layer_types, and intermediate_size if a list, must have {} entries", count_));
    }
    for (const std::string& key : config.section("per_layer_config").keys()) {
      overrides_.emplace(parse_integer(key, "a key of per_layer_config"),
                         config.section("per_layer_config").section(key));
    }
  }

  int64_t required(const std::string& key) const { return positive(config_.size(key), key); }

  std::vector<Layer> layers() const {
    std::vector<Layer> layers(count_);
    for (int64_t index = 0; index < count_; ++index) {
      read_attention(index, layers[index]);
      read_mlp(index, layers[index]);
    }
    return layers;
  }

 private:
  bool is_gemma4() const { return family_.starts_with("gemma4"); }
  bool shares_kv(int64_t index) const {
    return index >= count_ - config_.size("num_kv_shared_layers");
  }

  bool slides(int64_t index) const {
    if (is_gemma4() && index == count_ - 1) {
      return false;
    }
    if (!kinds_.empty()) {
      const char* local = family_ == "llama4" ? "chunked_attention" : "sliding_attention";
      if (kinds_[index] != local && kinds_[index] != "full_attention") {
        throw InputError(fmt::format("unknown kind of layer '{}'", kinds_[index]));
      }
      return kinds_[index] == local;
    }
    if (family_ == "llama4") {
      const std::vector<int64_t> has_rope = config_.sizes("no_rope_layers");
      return index < std::ssize(has_rope) ? has_rope[index] != 0
                                          : (index + 1) % required("no_rope_layer_interval") != 0;
    }
    if (family_.starts_with("qwen")) {
      const bool is_late = index >= config_.size("max_window_layers");
      return config_.is_true("use_sliding_window") &&
             (family_ == "qwen2_moe" ? index % 2 == 0 && !is_late
                                     : family_ == "qwen3_moe" || is_late);
    }
    const int64_t pattern = config_.size("sliding_window_pattern");
    return pattern > 0 ? (index + 1) % pattern != 0
                       : family_ == "mistral" || family_ == "mixtral" || family_ == "phi3";
  }

  void read_attention(int64_t index, Layer& layer) const {
    layer.heads = required("num_attention_heads");
    layer.kv_heads = config_.size("num_key_value_heads");
    layer.head_dim = config_.size("head_dim");
    layer.window = slides(index) ? config_.size(family_ == "llama4" ? "attention_chunk_size"
                                                                    : "sliding_window")
                                 : 0;
    const bool is_global = is_gemma4() && !slides(index);
    const bool v_is_k = is_global && config_.is_true("attention_k_eq_v");
    if (const auto own = overrides_.find(index); own != overrides_.end()) {
      layer.head_dim = own->second.size("head_dim", layer.head_dim);
      layer.kv_heads = own->second.size("num_key_value_heads", layer.kv_heads);
    } else if (is_global && !config_.has("per_layer_config")) {
      layer.head_dim = config_.size("global_head_dim", layer.head_dim);
      layer.kv_heads =
          v_is_k ? config_.size("num_global_key_value_heads", layer.kv_heads) : layer.kv_heads;
    }
    layer.kv_heads = layer.kv_heads > 0 ? layer.kv_heads : layer.heads;
    layer.head_dim = positive(
        layer.head_dim > 0 ? layer.head_dim : required("hidden_size") / layer.heads, "head_dim");
    layer.has_k = !shares_kv(index);
    layer.has_v = layer.has_k && !v_is_k;
  }

  void read_mlp(int64_t index, Layer& layer) const {
    const bool is_doubled = shares_kv(index) && config_.is_true("use_double_wide_mlp");
    layer.mlp = positive(widths_[index], "intermediate_size") * (is_doubled ? 2 : 1);
    if (is_gemma4() && config_.is_true("enable_moe_block")) {
      layer.expert =
          positive(config_.size("moe_intermediate_size", config_.size("expert_intermediate_size")),
                   "moe_intermediate_size");
      layer.experts_per_token = required("top_k_experts");
    } else if (family_ == "llama4") {
      if (config_.has("moe_layers") ? std::ranges::count(config_.sizes("moe_layers"), index) > 0
                                    : (index + 1) % required("interleave_moe_layer_step") == 0) {
        layer.expert = layer.shared_expert = std::exchange(layer.mlp, 0);
        layer.experts_per_token = required("num_experts_per_tok");
      } else {
        layer.mlp = required("intermediate_size_mlp");
      }
    } else if (family_ == "mixtral" || family_ == "gpt_oss") {
      layer.expert = std::exchange(layer.mlp, 0);
      layer.experts_per_token = required("num_experts_per_tok");
    } else if (family_.ends_with("_moe") && config_.size("num_experts", 1) > 0 &&
               std::ranges::count(dense_layers_, index) == 0 &&
               (index + 1) % positive(config_.size("decoder_sparse_step", 1), "the step") == 0) {
      layer.mlp = 0;
      layer.expert = required("moe_intermediate_size");
      layer.experts_per_token = required("num_experts_per_tok");
      layer.shared_expert = config_.size("shared_expert_intermediate_size");
    }
  }

  const ConfigSection& config_;
  std::string_view family_;
  int64_t count_;
  std::vector<std::string> kinds_;
  std::vector<int64_t> widths_;
  std::vector<int64_t> dense_layers_;
  std::map<int64_t, ConfigSection> overrides_;
};

/// The name of the file or, for a config.json, of its folder.
std::string model_name(const Input& input) {
  std::error_code ignored;
  std::filesystem::path path = std::filesystem::absolute(input.file(), ignored).lexically_normal();
  if (input.file().empty()) {
    return input.name() == "standard input" ? "model" : to_lower(input.name());
  }
  if (path.filename() != "config.json") {
    return path.stem().string();
  }
  // Hugging Face's cache has models--OWNER--NAME/snapshots/HASH/config.json.
  path = path.parent_path();
  if (path.parent_path().filename() == "snapshots") {
    const std::string repository = path.parent_path().parent_path().filename().string();
    return repository.substr(
        repository.rfind("--") == std::string::npos ? 0 : repository.rfind("--") + 2);
  }
  return path.filename().string();
}

}  // namespace

Transformer parse_model_config(std::string_view text) {
  const ConfigSection outer = ConfigSection::parse(text);
  const ConfigSection inner = outer.has("text_config") ? outer.section("text_config") : outer;
  const Architecture& architecture =
      find_architecture(inner.text("model_type", outer.text("model_type")));
  const ConfigSection config = inner.over(defaults_of(architecture));
  const LayerReader reader(config, architecture.model_type);
  const auto type_in = [](const ConfigSection& section, const std::string& otherwise) {
    return section.text("dtype", section.text("torch_dtype", otherwise));
  };
  const std::string type = type_in(outer, type_in(inner, "bf16"));
  Transformer model{.hidden = reader.required("hidden_size"),
                    .vocabulary = reader.required("vocab_size"),
                    .layers = reader.layers(),
                    .type = to_string(parse_type(replace_all(type, "torch.", ""))),
                    .is_fused = architecture.model_type == "phi3"};
  if (architecture.model_type == "llama4") {
    model.mlp_module = "feed_forward.";
  }
  if (const auto& owner = outer.has("quantization_config") ? outer : inner;
      owner.has("quantization_config")) {
    read_quantisation(owner.section("quantization_config"), model);
  }
  if (std::ranges::any_of(model.layers, [](const Layer& layer) { return layer.expert > 0; })) {
    model.left_out.insert("routing (every token goes to the same experts)");
  }
  if (outer.has("vision_config") || outer.has("audio_config")) {
    model.left_out.insert("the vision and audio towers");
  }
  if (architecture.model_type == "gemma3n" || config.size("hidden_size_per_layer_input") > 0) {
    model.left_out.insert("the small projections of per-layer inputs, AltUp and LAuReL");
  }
  return model;
}

std::string model_description(std::string_view text) {
  const Transformer model = parse_model_config(text);
  return fmt::format("A whole step in {}: {} layers, hidden size {}", model.type,
                     model.layers.size(), model.hidden);
}

bool is_model_config(std::string_view head) {
  // A log may start with a brace too, as Python prints dictionaries.
  const std::string_view text = trim(head);
  return text.starts_with('{') && trim(text.substr(1)).find_first_of("\"}") == 0;
}

void read_model_config(Input& input, Catalog& catalog) {
  const std::string text = input.rest(max_file_bytes);
  const Transformer model = catalog.at_line(0, [&] { return parse_model_config(text); });
  std::vector<Fields> rows =
      catalog.at_line(0, [&] { return transformer_rows(model, catalog.options().context); });
  const auto& groups = model.quantisation.groups;
  const bool is_quantised = !groups.empty() && !groups[0].types.weights.empty();
  for (Fields& row : rows) {
    row["model"] = fmt::format("{}:{}", model_name(input),
                               is_quantised ? groups[0].types.weights : model.type);
    catalog.add(row, 0);
  }
  if (!model.left_out.empty()) {
    catalog.note(fmt::format("left out {}", fmt::join(model.left_out, "; ")));
  }
}

}  // namespace gemmbench
