#include "backends/xe/code_figures.h"

#include <yaml-cpp/yaml.h>

#include <algorithm>

namespace gemmbench::xe {
namespace {

/// The encoding is that of Gen12 and later.
void count_instructions(std::string_view code, CodeFigures& figures) {
  constexpr int padding = 0;
  constexpr int dpas = 0x59;
  constexpr int dpasw = 0x5a;
  constexpr size_t compact_bytes = 8;
  for (size_t at = 0; at + compact_bytes <= code.size();) {
    const int opcode = code[at] & 0x7f;
    const bool is_compact = (code[at + 3] & 0x20) != 0;  // bit 29
    figures.instructions += opcode != padding ? 1 : 0;
    figures.dpas_instructions += opcode == dpas || opcode == dpasw ? 1 : 0;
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

}  // namespace

void CodeFigures::add(const Binary& binary) {
  for (const auto& [name, text] : binary.code) {
    count_instructions(text, *this);
  }
  const YAML::Node root = YAML::Load(binary.metadata);
  for (const YAML::Node& kernel : root["kernels"]) {
    const YAML::Node needs = kernel["execution_env"];
    registers = std::max(registers, needs["grf_count"].as<int64_t>(0));
    local_bytes = std::max(local_bytes, needs["slm_size"].as<int64_t>(0));
    scratch_bytes = std::max(scratch_bytes, scratch_of(kernel));
    reaches_past_4gb = reaches_past_4gb && needs["has_4gb_buffers"].as<bool>(false);
  }
}

}  // namespace gemmbench::xe
