#include "backends/rocm/matrix_peak.h"

#include <algorithm>
#include <array>

namespace gemmbench::rocm {
namespace {

constexpr std::array formats = {Format::f32, Format::f16, Format::bf16, Format::i8};

struct Rates {
  std::string_view target;
  std::array<double, formats.size()> flops_per_cycle;  ///< of one unit, as HIP counts them
};

constexpr auto rates = std::to_array<Rates>({
    {"gfx908", {256, 1024, 512, 1024}},
    {"gfx90a", {256, 1024, 1024, 1024}},
    {"gfx942", {256, 2048, 2048, 4096}},
    {"gfx950", {256, 4096, 4096, 8192}},
    {"gfx1100", {0, 1024, 1024, 1024}},
});

}  // namespace

MatrixPeak::MatrixPeak(const HipLibrary& hip, int ordinal, DeviceInfo info)
    : info_(std::move(info)) {
  hip.check(hip.hipDeviceGetAttribute(&clock_khz_, hipDeviceAttributeClockRate, ordinal),
            "hipDeviceGetAttribute");
}

void MatrixPeak::record(Format format, Facts& facts) const {
  const auto* row = std::ranges::find(rates, info_.target, &Rates::target);
  const size_t column = std::ranges::find(formats, format) - formats.begin();
  if (info_.mode == Mode::hardware && row != rates.end() && column < formats.size() &&
      row->flops_per_cycle[column] > 0) {
    facts.entries.emplace_back(
        "peak_flops_per_cycle",
        row->flops_per_cycle[column] * static_cast<double>(info_.compute_units));
    facts.number("clock_mhz", clock_khz_ / 1e3);
  }
}

}  // namespace gemmbench::rocm
