#include "backends/xe/code_figures.h"

#include <yaml-cpp/yaml.h>

namespace gemmbench::xe {
namespace {

/// The encoding is that of Gen12 and later.
void count_instructions(std::string_view code, gpu::KernelFigures& figures) {
  constexpr int padding = 0;
  constexpr int dpas = 0x59;
  constexpr int dpasw = 0x5a;
  constexpr size_t compact_bytes = 8;
  for (size_t at = 0; at + compact_bytes <= code.size();) {
    const int opcode = code[at] & 0x7f;
    const bool is_compact = (code[at + 3] & 0x20) != 0;  // bit 29
    figures.instructions += opcode != padding ? 1 : 0;
    figures.matrix_instructions += opcode == dpas || opcode == dpasw ? 1 : 0;
    at += is_compact ? compact_bytes : 2 * compact_bytes;
  }
}

int64_t scratch_of(const YAML::Node& kernel) {
  int64_t bytes = 0;
  for (const YAML::Node& buffer : kernel["per_thread_memory_buffers"]) {
    const bool for_each_lane = buffer["is_simt_thread"].as<bool>(false);
    bytes += buffer["size"].as<int64_t>() *
             (for_each_lane ? kernel["execution_env"]["simd_size"].as<int64_t>() : 1);
  }
  return bytes;
}

std::optional<std::vector<size_t>> parameters_of(const YAML::Node& root, const std::string& name) {
  for (const YAML::Node& kernel : root["kernels_misc_info"]) {
    if (kernel["name"].as<std::string>() != name) {
      continue;
    }
    std::vector<size_t> bytes;
    for (const YAML::Node& argument : kernel["args_info"]) {
      const auto type = argument["type_name"].as<std::string>();  // such as "long;8"
      if (argument["address_qualifier"].as<std::string>() != "__local") {
        bytes.push_back(YAML::Node(type.substr(type.rfind(';') + 1)).as<size_t>());
      }
    }
    return bytes;
  }
  return std::nullopt;
}

}  // namespace

std::map<std::string, CodeFigures> read_code_figures(const Binary& binary, int register_bytes) {
  std::map<std::string, CodeFigures> kernels;
  const YAML::Node root = YAML::Load(binary.metadata);
  for (const YAML::Node& kernel : root["kernels"]) {
    const auto name = kernel["name"].as<std::string>();
    const YAML::Node needs = kernel["execution_env"];
    CodeFigures& code = kernels[name];
    code = {.figures = {.registers = needs["grf_count"].as<int64_t>(0),
                        .spills = scratch_of(kernel) / register_bytes,
                        .local_memory_bytes = needs["slm_size"].as<int64_t>(0)},
            .parameter_bytes = parameters_of(root, name),
            .reaches_past_4gb = needs["has_4gb_buffers"].as<bool>(false)};
    if (const auto text = binary.code.find(name); text != binary.code.end()) {
      count_instructions(text->second, code.figures);
    }
  }
  return kernels;
}

}  // namespace gemmbench::xe
