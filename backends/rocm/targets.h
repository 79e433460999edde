#pragma once

#include <array>
#include <string_view>

namespace gemmbench::rocm {

/// An architecture that our kernels and the emulator know.
struct Target {
  std::string_view name;
  int wave_size;
  int lds_bytes;
  /// Of its best-known product, as HIP counts them. Recipes choose their tiles by this.
  int compute_units;
  /// The level behind L2, which HIP does not report.
  int infinity_cache_bytes;
};

constexpr auto targets = std::to_array<Target>({
    {"gfx908", 64, 64 << 10, 120, 0},
    {"gfx90a", 64, 64 << 10, 110, 0},
    {"gfx942", 64, 64 << 10, 304, 256 << 20},
    {"gfx950", 64, 160 << 10, 256, 256 << 20},
    {"gfx1100", 32, 64 << 10, 48, 96 << 20},
});

/// "gfx942" of "gfx942:sramecc+:xnack-".
constexpr std::string_view without_features(std::string_view target_id) {
  return target_id.substr(0, target_id.find(':'));
}

constexpr const Target* find_target(std::string_view name) {
  for (const Target& target : targets) {
    if (target.name == name) {
      return &target;
    }
  }
  return nullptr;
}

}  // namespace gemmbench::rocm
