#include "backends/aie/hardware_limits.h"

#include <fmt/format.h>

#include <bit>
#include <bitset>
#include <vector>

#include "harness/gemm/text.h"

namespace gemmbench::aie {
namespace {

bool is_multiple(const Tile& block, const Tile& of) {
  return block.m > 0 && block.n > 0 && block.k > 0 && block.m % of.m == 0 && block.n % of.n == 0 &&
         block.k % of.k == 0;
}

std::string to_string(const Tile& tile) {
  return fmt::format("{}x{}x{}", tile.m, tile.n, tile.k);
}

/// The rules that the descriptors of shims and memory tiles share.
Violation find_field_violation(const Pattern& pattern, int64_t element_bytes, int64_t max_stride) {
  const int64_t per_word = word_bytes / element_bytes;
  const Dimension& burst = pattern.dimensions[3];
  if (burst.stride != 1 || burst.size % per_word != 0 || pattern.offset % per_word != 0) {
    return "it does not move runs of whole 4-byte words";
  }
  for (const Dimension& dimension : pattern.dimensions) {
    if (dimension.size < 1 || dimension.stride < 0) {
      return "a size is below 1 or a stride is negative";
    }
    if (dimension.size == 1 || &dimension == &burst) {
      continue;
    }
    if (dimension.stride % per_word != 0) {
      return "a stride is not in whole 4-byte words";
    }
    if (dimension.stride / per_word > max_stride) {
      return fmt::format("a stride of {} words is over {}", dimension.stride / per_word,
                         max_stride);
    }
  }
  for (const int64_t size : {burst.size / per_word, pattern.dimensions[2].size}) {
    if (size > max_wrap) {
      return fmt::format("an inner size of {} is over {}", size, max_wrap);
    }
  }
  for (const Dimension& dimension : {pattern.dimensions[1], pattern.dimensions[2]}) {
    if (dimension.size > 1 && dimension.stride == 0) {
      return "only the outermost stride may be 0";
    }
  }
  return std::nullopt;
}

Violation find_shim_violation(const LaunchKind& kind, const Transfer& transfer) {
  if (transfer.column < 0 || transfer.column >= kind.columns) {
    return fmt::format("the launch has {} columns", kind.columns);
  }
  if (transfer.descriptor < 0 || transfer.descriptor >= shim_descriptors) {
    return fmt::format("a shim has {} descriptors", shim_descriptors);
  }
  const Dimension& outer = transfer.pattern.dimensions[0];
  const bool repeats = outer.stride == 0;
  const int64_t most = repeats ? shim_max_repeats : shim_max_iterations;
  if (outer.size > most) {
    return fmt::format("{} {} are over {}", outer.size, repeats ? "repeats" : "iterations", most);
  }
  return find_field_violation(transfer.pattern, kind.element_bytes(transfer.operand),
                              shim_max_stride_words);
}

/// What waves `first` and `first + 1` ask of the shims while both are in flight.
Violation find_overbooking(const Design& design, size_t first) {
  struct Shim {
    std::bitset<shim_descriptors> busy;
    std::array<int, 3> queued{};
  };
  std::vector<Shim> shims(design.kind.columns);
  for (size_t wave = first; wave < std::min(first + 2, design.waves.size()); ++wave) {
    for (const Transfer& transfer : design.waves[wave]) {
      Shim& shim = shims[transfer.column];
      if (shim.busy[transfer.descriptor]) {
        return fmt::format("descriptor {} of column {} is rewritten while in use",
                           transfer.descriptor, transfer.column);
      }
      shim.busy[transfer.descriptor] = true;
      if (++shim.queued[static_cast<size_t>(transfer.operand)] > shim_queue_depth) {
        return fmt::format("column {} queues more than {} transfers of {}", transfer.column,
                           shim_queue_depth, operand_name(transfer.operand));
      }
    }
  }
  return std::nullopt;
}

}  // namespace

std::string_view operand_name(Role role) {
  return role == Role::a ? "A" : (role == Role::b ? "B" : "C");
}

Violation find_kind_violation(const Array& array, const LaunchKind& kind) {
  const MatrixUnit* unit = array.unit(kind.input);
  if (unit == nullptr) {
    return fmt::format("the cores do not multiply {}", info(kind.input).name);
  }
  if (kind.columns > array.columns || !std::has_single_bit(static_cast<uint64_t>(kind.columns))) {
    return fmt::format("{} columns are not a power of two up to {}", kind.columns, array.columns);
  }
  if (!is_multiple(kind.tile, unit->granule)) {
    return fmt::format("tile {} is no multiple of {}", to_string(kind.tile),
                       to_string(unit->granule));
  }
  const Tile step{kind.step_rows(), kind.step_columns(), kind.tile.k};
  if (!is_multiple(kind.size, step)) {
    return fmt::format("launch {} is no multiple of {}", to_string(kind.size), to_string(step));
  }
  if (l2_bytes(kind) > l2_capacity_bytes) {
    return fmt::format("tiles need {} bytes of L2; a column has {}", l2_bytes(kind),
                       l2_capacity_bytes);
  }
  if (l1_bytes(kind) > l1_capacity_bytes) {
    return fmt::format("tiles need {} bytes of L1; a core has {}", l1_bytes(kind),
                       l1_capacity_bytes);
  }
  if (kind.input == Format::i8 && kind.size.k > max_i8_depth) {
    return fmt::format("a sum of {} products can overflow i32", kind.size.k);
  }
  if (const double bound = time_bound_s(array, kind); bound > watchdog_s) {
    return fmt::format("a launch takes {} or more; the driver's watchdog allows {} s",
                       format_seconds(bound), watchdog_s);
  }
  return std::nullopt;
}

Violation find_dma_violation(const Design& design) {
  for (const Role role : {Role::a, Role::b, Role::c}) {
    if (const Violation violation =
            find_field_violation(design.relayouts[static_cast<size_t>(role)],
                                 design.kind.element_bytes(role), memory_tile_max_stride_words)) {
      return fmt::format("memory tile descriptor for {}: {}", operand_name(role), *violation);
    }
  }
  for (const Wave& wave : design.waves) {
    for (const Transfer& transfer : wave) {
      if (const Violation violation = find_shim_violation(design.kind, transfer)) {
        return fmt::format("shim descriptor for {} in column {}: {}",
                           operand_name(transfer.operand), transfer.column, *violation);
      }
    }
  }
  for (size_t wave = 0; wave < design.waves.size(); ++wave) {
    if (Violation violation = find_overbooking(design, wave)) {
      return violation;
    }
  }
  return std::nullopt;
}

}  // namespace gemmbench::aie
