#include "shapes/importers/quantisation_config.h"

#include <fmt/format.h>

#include <map>

#include "harness/gemm/errors.h"
#include "harness/gemm/text.h"
#include "shapes/importers/logged_gemm.h"

namespace gemmbench {
namespace {

using Types = Quantisation::Types;

constexpr size_t max_groups = 64;

[[noreturn]] void refuse(std::string_view what) {
  throw InputError(fmt::format(
      "quantization_config: {} is not known; remove the section, and give --types", what));
}

std::string integer_type(int64_t bits) {
  if (bits != 4 && bits != 8) {
    refuse(fmt::format("a type of {} bits", bits));
  }
  return fmt::format("i{}", bits);
}

/// Floats in blocks of 32 are MX, and 4-bit ones in blocks of 16 are NVFP4.
std::string float_type(const std::string& element, int64_t block) {
  return block_scaled(element, block == 16 ? "e4m3fn" : "e8m0", block).value_or(element);
}

/// The arguments of one side in compressed-tensors, ModelOpt or Quark.
std::string side_type(const ConfigSection& side) {
  static const std::map<std::string, std::string> elements = {
      {"float4", "e2m1"},   {"float8", "e4m3fn"}, {"fp4", "e2m1"},      {"fp8_e4m3", "e4m3fn"},
      {"fp8_e5m2", "e5m2"}, {"fp6_e2m3", "e2m3"}, {"fp6_e3m2", "e3m2"}, {"int4", "i4"},
      {"uint4", "u4"},      {"int8", "i8"},       {"uint8", "u8"}};
  if (!side.has("num_bits") && !side.has("dtype")) {
    return "";
  }
  const std::string name = side.has("num_bits")
                               ? side.text("type", "int") + std::to_string(side.size("num_bits"))
                               : side.text("dtype");
  if (!elements.contains(name)) {
    refuse(fmt::format("the type '{}'", name));
  }
  // -1 stands for a whole row.
  const bool has_groups = side.text("strategy", side.text("qscheme", "group")).ends_with("group");
  return float_type(elements.at(name), has_groups ? side.size("group_size") : 0);
}

/// The types of a method that treats every projection alike.
Types uniform_types(const ConfigSection& config) {
  static const std::map<std::string, Types> fixed = {{"mxfp4", {"", "mxfp4"}},
                                                     {"mxfp8", {"mxfp8", "mxfp8"}},
                                                     {"nvfp4", {"nvfp4", "nvfp4"}},
                                                     {"fp8", {"e4m3fn", "e4m3fn"}},
                                                     {"fbgemm_fp8", {"e4m3fn", "e4m3fn"}},
                                                     {"w4a16_awq", {"", "i4"}},
                                                     {"eetq", {"", "i8"}}};
  const std::string method = to_lower(config.text("quant_algo", config.text("quant_method")));
  if (fixed.contains(method)) {
    return config.text("fmt") == "e5m2" ? Types{"e5m2", "e5m2"} : fixed.at(method);
  }
  if (method == "quark") {
    const ConfigSection global = config.section("global_quant_config");
    return {side_type(global.section("input_tensors")), side_type(global.section("weight"))};
  }
  if (method == "bitsandbytes") {
    return config.is_true("load_in_8bit") ? Types{"i8", "i8"} : Types{"", "u4"};
  }
  // MLX names no method.
  if (method == "gptq" || method == "awq" || method == "auto-round" ||
      (method.empty() && config.has("bits"))) {
    return config.text("mode") == "mxfp4" ? fixed.at("mxfp4")
                                          : Types{"", integer_type(config.size("bits", 4))};
  }
  refuse(fmt::format("the method '{}'", method));
}

}  // namespace

void read_quantisation(const ConfigSection& config, Transformer& model) {
  std::vector<std::string> ignored;
  for (const char* key : {"ignore", "ignored_layers", "exclude", "exclude_modules",
                          "modules_to_not_convert", "llm_int8_skip_modules"}) {
    std::ranges::copy(config.texts(key), std::back_inserter(ignored));
  }
  std::vector<Quantisation::Group>& groups = model.quantisation.groups;
  const ConfigSection named = config.section("config_groups");
  for (const std::string& name : named.keys()) {
    if (groups.size() == max_groups) {
      throw InputError(fmt::format("more than {} config_groups", max_groups));
    }
    const ConfigSection group = named.section(name);
    groups.push_back(
        {ModuleSet(group.has("targets") ? group.texts("targets") : std::vector<std::string>{"*"}),
         {side_type(group.section("input_activations")), side_type(group.section("weights"))}});
  }
  if (groups.empty()) {
    // transformers applies mxfp4 to experts alone, and no method to lm_head unless it is told to.
    const bool experts_only = config.text("quant_method") == "mxfp4";
    groups.push_back({ModuleSet({experts_only ? "experts" : "*"}), uniform_types(config)});
    if (!config.is_true("lm_head")) {
      ignored.emplace_back("lm_head");
    }
  }
  model.quantisation.ignored = ModuleSet(ignored);
  for (const Quantisation::Group& group : groups) {
    if (!group.types.weights.empty() && !parse_type(group.types.weights).is_scaled()) {
      model.left_out.insert("the scales of quantised operands");
    }
  }
}

}  // namespace gemmbench
