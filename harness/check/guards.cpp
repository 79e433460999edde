#include "harness/check/guards.h"

#include <algorithm>
#include <array>
#include <cstring>
#include <utility>

#include "harness/check/parallel.h"
#include "harness/check/strips.h"
#include "harness/gemm/multiples.h"

namespace gemmbench::check {
namespace {

constexpr int sentinel = 0xa5;

/// The byte that, repeated, is the poison of a format.
int poison_of(Format format) {
  if (info(format).is_integer()) {
    return 0x9b;
  }
  return info(format).specials == Specials::negative_zero ? 0x80 : 0xff;
}

bool has_padding(const Buffer& buffer, const MatrixView& view) {
  const int64_t lines = ceil_div(view.lines, view.lines_per_cell);
  const int64_t steps = ceil_div(view.length, view.steps_per_cell);
  return is_aliased(view) || view.batches * lines * steps * view.cell_bytes != buffer.bytes;
}

void surround(const Buffer& buffer, const MatrixView& view, int byte) {
  std::memset(buffer.data - buffer.guard, byte, buffer.guard);
  std::memset(buffer.data + buffer.bytes, byte, buffer.guard);
  if (has_padding(buffer, view)) {
    parallel_ranges(buffer.bytes, 1, [&](int64_t first, int64_t end) {
      std::memset(buffer.data + first, byte, end - first);
    });
  }
}

/// The offset of the first byte in [first, end) that is not the sentinel.
std::optional<int64_t> find_change(const std::byte* data, int64_t first, int64_t end) {
  const auto intact = [](std::byte byte) { return byte == std::byte{sentinel}; };
  if (first >= end ||
      (intact(data[first]) && std::memcmp(data + first, data + first + 1, end - first - 1) == 0)) {
    return std::nullopt;
  }
  return std::find_if_not(data + first, data + end, intact) - data;
}

/// The axes of an output nest, so that a walk in the order of their strides meets each gap in turn.
std::optional<int64_t> find_change_in_padding(const MatrixView& view) {
  struct Axis {
    int64_t stride;
    int64_t extent;
  };
  std::array<Axis, 3> axes{{{view.step * view.cell_bytes, view.length},
                            {view.line_stride * view.cell_bytes, view.lines},
                            {view.batch_stride * view.cell_bytes, view.batches}}};
  std::ranges::sort(axes, {}, &Axis::stride);
  int64_t run = view.cell_bytes;
  for (Axis& axis : axes) {
    if (axis.stride == run) {
      run *= std::exchange(axis.extent, 1);
    }
  }
  int64_t gap = 0;
  for (int64_t outer = 0; outer < axes[2].extent; ++outer) {
    for (int64_t middle = 0; middle < axes[1].extent; ++middle) {
      for (int64_t inner = 0; inner < axes[0].extent; ++inner) {
        const int64_t next =
            outer * axes[2].stride + middle * axes[1].stride + inner * axes[0].stride;
        if (const auto offset = find_change(view.data, gap, next)) {
          return offset;
        }
        gap = next + run;
      }
    }
  }
  return std::nullopt;
}

}  // namespace

void guard_input(const Buffer& buffer, const MatrixView& view) {
  surround(buffer, view, poison_of(view.type.element));
}

void guard_output(const Buffer& buffer, const MatrixView& view) {
  surround(buffer, view, sentinel);
}

std::optional<Damage> find_output_damage(const Buffer& buffer, const MatrixView& view) {
  if (const auto offset = find_change(buffer.data, buffer.bytes, buffer.bytes + buffer.guard)) {
    return Damage{buffer.slot, Damage::Region::after, *offset};
  }
  if (const auto offset = find_change(buffer.data, -buffer.guard, 0)) {
    return Damage{buffer.slot, Damage::Region::before, *offset};
  }
  if (const auto offset = buffer.bytes > 0 ? find_change_in_padding(view) : std::nullopt) {
    return Damage{buffer.slot, Damage::Region::padding, *offset};
  }
  return std::nullopt;
}

void poison_output(const MatrixView& view) {
  const int poison = poison_of(view.type.element);
  for_each_strip(view, [&](const Strip& strip) {
    if (strip.part != 0) {
      return;
    }
    std::byte* first = strip_address(view, strip);
    const int64_t stride = strip_stride(view, strip);
    const int runs = stride == view.cell_bytes ? 1 : strip.count;
    for (int i = 0; i < runs; ++i) {
      std::memset(first + i * stride, poison, view.cell_bytes * (strip.count / runs));
    }
  });
}

WrongElement wrong_element(const MatrixView& view, const Strip& strip, int i, double got,
                           std::optional<double> want) {
  const auto poison = static_cast<std::byte>(poison_of(view.type.element));
  const std::byte* part = strip_address(view, strip) + i * strip_stride(view, strip);
  const bool unwritten = std::all_of(part, part + view.cell_bytes / part_count(view),
                                     [=](std::byte byte) { return byte == poison; });
  return {strip.batch, strip.line_of(i), strip.at_of(i), strip.part, got, want, unwritten};
}

}  // namespace gemmbench::check
