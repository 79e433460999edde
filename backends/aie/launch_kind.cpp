#include "backends/aie/launch_kind.h"

namespace gemmbench::aie {

// Each tile is held twice, so that DMA can fill one copy while the other is in use.
int64_t l1_bytes(const LaunchKind& kind) {
  return 2 * (kind.tile_bytes(Role::a) + kind.tile_bytes(Role::b) + kind.tile_bytes(Role::c)) +
         stack_bytes;
}

int64_t l2_bytes(const LaunchKind& kind) {
  return 2 * (kind.rows_per_feed() * kind.tile_bytes(Role::a) + kind.tile_bytes(Role::b) +
              core_rows * kind.tile_bytes(Role::c));
}

double macs(const LaunchKind& kind) {
  return static_cast<double>(kind.size.m) * static_cast<double>(kind.size.n) *
         static_cast<double>(kind.size.k);
}

double dram_bytes(const LaunchKind& kind, Role role) {
  const int64_t reuse =
      role == Role::a ? kind.step_columns() : (role == Role::b ? kind.step_rows() : kind.size.k);
  return macs(kind) / static_cast<double>(reuse) * static_cast<double>(kind.element_bytes(role));
}

double time_bound_s(const Array& array, const LaunchKind& kind) {
  const int64_t macs_per_cycle = array.unit(kind.input)->macs_per_cycle * core_rows * kind.columns;
  const double arithmetic_s = macs(kind) / static_cast<double>(macs_per_cycle) / array.clock_hz;
  const double traffic =
      dram_bytes(kind, Role::a) + dram_bytes(kind, Role::b) + dram_bytes(kind, Role::c);
  return launch_overhead_s + std::max(arithmetic_s, traffic / array.dram_bytes_per_s);
}

}  // namespace gemmbench::aie
