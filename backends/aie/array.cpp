#include "backends/aie/array.h"

#include <string>
#include <utility>
#include <vector>

#include "harness/gemm/errors.h"
#include "harness/gemm/text.h"

namespace gemmbench::aie {
namespace {

constexpr Array npu1{
    .name = "npu1",
    .product = "Phoenix",
    .iree_name = "npu1_4col",
    .columns = 4,
    .clock_hz = 1.6e9,
    .dram_bytes_per_s = 28e9,
    .bf16 = {.instruction = {4, 4, 8}, .granule = {16, 16, 8}, .macs_per_cycle = 128},
    .i8 = {.instruction = {4, 8, 8}, .granule = {16, 16, 8}, .macs_per_cycle = 256},
    .i16 = {.instruction = {4, 4, 4}, .granule = {8, 8, 4}, .macs_per_cycle = 64},
};

// The bf16 rate is that of the lossy bfp16 mode, which plans never use. True bf16 is slower by an
// unpublished factor, so the time bound holds but is loose.
constexpr Array npu2{
    .name = "npu2",
    .product = "Strix",
    .iree_name = "npu4",
    .columns = 8,
    .clock_hz = 1.8e9,
    .dram_bytes_per_s = 50e9,
    .bf16 = {.instruction = {4, 8, 8}, .granule = {8, 16, 8}, .macs_per_cycle = 512},
    .i8 = {.instruction = {8, 8, 8}, .granule = {16, 16, 8}, .macs_per_cycle = 512},
    .i16 = {.instruction = {4, 8, 4}, .granule = {8, 16, 4}, .macs_per_cycle = 128},
};

// Strix is npu2 to mlir-aie, but npu4 to IREE and the driver.
constexpr std::pair<std::string_view, const Array*> target_names[] = {
    {"npu1", &npu1},           {"npu", &npu1},        {"npu1_4col", &npu1}, {"phoenix", &npu1},
    {"npu2", &npu2},           {"npu4", &npu2},       {"npu5", &npu2},      {"npu6", &npu2},
    {"strix", &npu2},          {"strix halo", &npu2}, {"krackan", &npu2},   {"krackan 1", &npu2},
    {"gorgon point 1", &npu2},
};

}  // namespace

const MatrixUnit* Array::unit(Format format) const {
  switch (format) {
    case Format::bf16:
      return &bf16;
    case Format::i8:
      return &i8;
    case Format::i16:
      return &i16;
    default:
      return nullptr;
  }
}

const Array& find_array(std::string_view target) {
  std::string wanted = to_lower(trim(target));
  if (wanted.empty()) {
    return npu2;
  }
  // XRT calls its devices "RyzenAI-npu4" or "NPU Strix".
  for (const std::string_view prefix : {"ryzenai-", "npu "}) {
    if (wanted.starts_with(prefix)) {
      wanted.erase(0, prefix.size());
    }
  }
  std::vector<std::string> known;
  for (const auto& [name, array] : target_names) {
    if (name == wanted) {
      return *array;
    }
    known.emplace_back(name);
  }
  throw InputError(unknown_name("AIE target", target, known));
}

}  // namespace gemmbench::aie
