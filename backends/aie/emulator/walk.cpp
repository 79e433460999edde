#include "backends/aie/emulator/walk.h"

#include <fmt/format.h>

#include <algorithm>
#include <bit>
#include <vector>

namespace gemmbench::aie {
namespace {

constexpr Role roles[] = {Role::a, Role::b, Role::c};

/// A tile of `rows` by `cols`, which a core holds in row-major blocks of `height` by `width`.
struct BlockedTile {
  int64_t rows;
  int64_t cols;
  int64_t height;
  int64_t width;

  int64_t address(int64_t row_major) const {
    const int64_t row = row_major / cols;
    const int64_t col = row_major % cols;
    return round_down(row, height) * cols + round_down(col, width) * height + row % height * width +
           col % width;
  }
};

BlockedTile core_layout(const Array& array, const LaunchKind& kind, Role role) {
  const Tile& tile = kind.tile;
  const Tile& block = array.unit(kind.input)->instruction;
  if (role == Role::a) {
    return {tile.m, tile.k, block.m, block.k};
  }
  if (role == Role::c) {
    return {tile.m, tile.n, block.m, block.n};
  }
  return kind.b_transposed ? BlockedTile{tile.n, tile.k, block.n, block.k}
                           : BlockedTile{tile.k, tile.n, block.k, block.n};
}

/// Whether a memory tile's descriptor converts between row-major tiles and the core's blocks.
bool converts(const Pattern& relayout, const BlockedTile& layout, bool to_core) {
  const int64_t elements = layout.rows * layout.cols;
  if (relayout.elements() != elements || relayout.last() >= elements) {
    return false;
  }
  bool right = true;
  Cursor(relayout, 0).advance(elements, [&](int64_t address, int64_t length, int64_t done) {
    for (int64_t index = 0; index < length; ++index) {
      const int64_t in_core = (to_core ? done : address) + index;
      const int64_t row_major = (to_core ? address : done) + index;
      right = right && layout.address(row_major) == in_core;
    }
  });
  return right;
}

Violation find_overrun(const LaunchKind& kind, const Wave& wave) {
  for (const Transfer& transfer : wave) {
    const Role role = transfer.operand;
    const int64_t elements = kind.buffer_bytes(role) / kind.element_bytes(role);
    if (transfer.pattern.offset < 0 || transfer.pattern.last() >= elements) {
      return fmt::format("column {} reaches outside {}: elements {} to {} of {}", transfer.column,
                         operand_name(role), transfer.pattern.offset, transfer.pattern.last(),
                         elements);
    }
  }
  return std::nullopt;
}

bool carries(const LaunchKind& kind, int64_t column, Role role) {
  for (int64_t feed = 0; feed < kind.feeds(); ++feed) {
    if (feed_column(kind, feed) == column) {
      return true;
    }
  }
  return role != Role::a;
}

/// The host waits for a wave's C before it reuses the descriptors, so a wave that sends the cores
/// too much or too little never ends.
Violation find_stall(const LaunchKind& kind, const Wave& wave) {
  std::vector<std::array<int64_t, 3>> moved(kind.columns);
  for (const Transfer& transfer : wave) {
    moved[transfer.column][static_cast<size_t>(transfer.operand)] += transfer.pattern.elements();
  }
  const int64_t steps = steps_in(wave, kind);
  for (int64_t column = 0; column < kind.columns; ++column) {
    for (const Role role : roles) {
      const int64_t due = carries(kind, column, role) ? steps * elements_per_step(kind, role) : 0;
      const int64_t actual = moved[column][static_cast<size_t>(role)];
      if (actual != due) {
        return fmt::format("the array would stall: column {} moves {} elements of {}, not {}",
                           column, actual, operand_name(role), due);
      }
    }
  }
  return std::nullopt;
}

/// One bit for each element of C.
class Coverage {
 public:
  explicit Coverage(int64_t elements) : elements_(elements), written_(ceil_div(elements, 64)) {}

  void write(int64_t address, int64_t length) {
    for (const int64_t end = address + length; address < end;) {
      const int64_t count = std::min(end - address, 64 - address % 64);
      const uint64_t bits = ~uint64_t{0} >> (64 - count) << (address % 64);
      uint64_t& word = written_[address / 64];
      if ((word & bits) != 0 && !rewritten_) {
        rewritten_ = round_down(address, 64) + std::countr_zero(word & bits);
      }
      word |= bits;
      address += count;
    }
  }

  std::optional<int64_t> first_rewritten() const { return rewritten_; }

  std::optional<int64_t> first_unwritten() const {
    for (int64_t index = 0; index < std::ssize(written_); ++index) {
      const int64_t gap = std::countr_one(written_[index]);
      if (gap < 64 && index * 64 + gap < elements_) {
        return index * 64 + gap;
      }
    }
    return std::nullopt;
  }

 private:
  int64_t elements_;
  std::vector<uint64_t> written_;
  std::optional<int64_t> rewritten_;
};

Violation find_coverage_fault(const Design& design) {
  const Tile& size = design.kind.size;
  Coverage coverage(size.m * size.n);
  for (const Wave& wave : design.waves) {
    for (const Transfer& transfer : wave) {
      if (transfer.operand == Role::c) {
        Cursor(transfer.pattern, 0)
            .advance(transfer.pattern.elements(),
                     [&](int64_t address, int64_t length, int64_t /*done*/) {
                       coverage.write(address, length);
                     });
      }
    }
  }
  if (const auto address = coverage.first_rewritten()) {
    return fmt::format("C[{}][{}] is written twice", *address / size.n, *address % size.n);
  }
  if (const auto address = coverage.first_unwritten()) {
    return fmt::format("C[{}][{}] is never written", *address / size.n, *address % size.n);
  }
  return std::nullopt;
}

}  // namespace

int64_t elements_per_step(const LaunchKind& kind, Role role) {
  if (role == Role::c) {
    return core_rows * kind.tile_elements(role);
  }
  return kind.depth_tiles() * kind.tile_elements(role) *
         (role == Role::a ? kind.rows_per_feed() : 1);
}

int64_t steps_in(const Wave& wave, const LaunchKind& kind) {
  int64_t elements = 0;
  for (const Transfer& transfer : wave) {
    if (transfer.operand == Role::c && transfer.column == 0) {
      elements += transfer.pattern.elements();
    }
  }
  return elements / elements_per_step(kind, Role::c);
}

Violation walk(const Array& array, const Design& design) {
  const LaunchKind& kind = design.kind;
  if (Violation violation = find_kind_violation(array, kind)) {
    return violation;
  }
  if (Violation violation = find_dma_violation(design)) {
    return violation;
  }
  for (const Role role : roles) {
    const Pattern& relayout = design.relayouts[static_cast<size_t>(role)];
    if (!converts(relayout, core_layout(array, kind, role), role != Role::c)) {
      return fmt::format("the memory tile and the cores disagree on the layout of {}",
                         operand_name(role));
    }
  }
  for (const Wave& wave : design.waves) {
    if (Violation violation = find_overrun(kind, wave)) {
      return violation;
    }
    if (Violation violation = find_stall(kind, wave)) {
      return violation;
    }
  }
  return find_coverage_fault(design);
}

Violation walk(const Array& array, const LaunchKind& kind) {
  if (Violation violation = find_kind_violation(array, kind)) {
    return violation;
  }
  return walk(array, make_design(array, kind));
}

}  // namespace gemmbench::aie
