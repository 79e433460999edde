#include "harness/check/strips.h"

#include <algorithm>
#include <array>
#include <cstring>

#include "harness/check/codec.h"
#include "harness/check/parallel.h"
#include "harness/gemm/multiples.h"

namespace gemmbench::check {
namespace {

constexpr int max_codes_per_cell = 4;

bool is_packed(const MatrixView& view) {
  return view.lines_per_cell * view.steps_per_cell > 1;
}

/// Calls `use(i, cell, shift)` for each code of a strip in a packed view.
template <class Use>
void for_each_code(const MatrixView& view, const Strip& strip, const Use& use) {
  const int bits = info(view.type.element).bits;
  const int64_t stride = strip_stride(view, strip);
  const bool within_cells = (strip.along ? view.steps_per_cell : view.lines_per_cell) > 1;
  std::byte* cell = strip_address(view, strip);
  int shift = static_cast<int>(strip.line % view.lines_per_cell + strip.at % view.steps_per_cell);
  shift *= bits;
  for (int i = 0; i < strip.count; ++i) {
    use(i, cell, shift);
    if (!within_cells) {
      cell += stride;
    } else if (shift += bits; shift == view.cell_bytes * 8) {
      shift = 0;
      cell += stride;
    }
  }
}

/// Lets memory work while values are drawn; otherwise the two take turns. g++ deletes calls to a
/// function that only prefetches, unless it is inlined first.
[[gnu::always_inline]] inline void prefetch_next(const MatrixView& view, const Strip& strip) {
  constexpr int cache_line = 64;
  if (strip_stride(view, strip) != view.cell_bytes) {
    return;
  }
  const int bytes = strip.count * view.cell_bytes;
  const auto next = reinterpret_cast<uintptr_t>(strip_address(view, strip)) + bytes;
  for (int offset = 0; offset < bytes; offset += cache_line) {
    __builtin_prefetch(reinterpret_cast<void*>(next + offset), 1, 2);
  }
}

template <class T>
void fill_packed(const MatrixView& view, const Strip& strip, const StripSource<T>& source) {
  alignas(64) std::array<T, max_strip> values;
  alignas(64) std::array<uint8_t, size_t{max_strip} * max_codes_per_cell> codes;
  const Format format = view.type.element;
  const int per_cell = view.lines_per_cell * view.steps_per_cell;
  const int all_ones = (1 << info(format).bits) - 1;
  const auto make_codes = [&](const Strip& from, uint8_t* to) {
    source(from, values.data());
    encode_values(format, values.data(), from.count, reinterpret_cast<std::byte*>(to), 1);
  };
  std::byte* cells = strip_address(view, strip);
  const int64_t stride = strip_stride(view, strip);
  if (strip.along == (view.steps_per_cell > 1)) {
    make_codes(strip, codes.data());
    std::memset(&codes[strip.count], all_ones, max_codes_per_cell);
    pack_cells(format, codes.data(), per_cell, 1, ceil_div(strip.count, per_cell), cells, stride);
    return;
  }
  Strip layer = strip;
  for (int slot = 0; slot < per_cell; ++slot, ++(strip.along ? layer.line : layer.at)) {
    if (layer.line < view.lines && layer.at < view.length) {
      make_codes(layer, &codes[slot * max_strip]);
    } else {
      std::memset(&codes[slot * max_strip], all_ones, strip.count);
    }
  }
  pack_cells(format, codes.data(), 1, max_strip, strip.count, cells, stride);
}

}  // namespace

MatrixView scales_of(const MatrixView& view) {
  MatrixView scales = view;
  scales.type = Type{.element = view.type.scale};
  scales.conjugate = false;
  scales.data = view.scales;
  scales.scales = nullptr;
  scales.length = view.scales_per_line;
  scales.step = 1;
  scales.line_stride = view.scales_per_line;
  scales.batch_stride = view.batch_stride == 0 ? 0 : view.lines * view.scales_per_line;
  scales.lines_per_cell = scales.steps_per_cell = 1;
  scales.cell_bytes = info(view.type.scale).cell_bytes();
  if (view.type.scaling == Scaling::tensor) {
    scales.batches = scales.lines = scales.length = 1;
    scales.batch_stride = scales.line_stride = 0;
  }
  return scales;
}

bool is_aliased(const MatrixView& view) {
  std::array<std::pair<int64_t, int64_t>, 3> axes{
      {{view.step, ceil_div(view.length, view.steps_per_cell)},
       {view.line_stride, ceil_div(view.lines, view.lines_per_cell)},
       {view.batch_stride, view.batches}}};
  std::ranges::sort(axes);
  int64_t span = 1;
  bool aliased = false;
  for (const auto& [stride, extent] : axes) {
    if (extent == 0) {
      return false;
    }
    aliased = aliased || (extent > 1 && stride < span);
    span += stride * (extent - 1);
  }
  return aliased;
}

std::byte* strip_address(const MatrixView& view, const Strip& strip) {
  return view.cell(strip.batch, strip.line, strip.at) + strip.part * view.cell_bytes / 2;
}

int64_t strip_stride(const MatrixView& view, const Strip& strip) {
  return (strip.along ? view.step : view.line_stride) * view.cell_bytes;
}

void read_strip(const MatrixView& view, const Strip& strip, double* values) {
  const Format format = part_format(view.type.element);
  if (!is_packed(view)) {
    decode_values(format, strip_address(view, strip), strip_stride(view, strip), strip.count,
                  values);
    return;
  }
  const int bits = info(format).bits;
  std::array<std::byte, max_strip> codes;
  for_each_code(view, strip, [&](int i, const std::byte* cell, int shift) {
    const int pair = std::to_integer<int>(cell[shift / 8]) |
                     std::to_integer<int>(cell[(shift + bits - 1) / 8]) << 8;
    codes[i] = static_cast<std::byte>(pair >> shift % 8 & ((1 << bits) - 1));
  });
  decode_values(format, codes.data(), 1, strip.count, values);
}

void write_strip(const MatrixView& view, const Strip& strip, const double* values) {
  const Format format = part_format(view.type.element);
  if (!is_packed(view)) {
    encode_values(format, values, strip.count, strip_address(view, strip),
                  strip_stride(view, strip));
    return;
  }
  const uint32_t mask = (1U << info(format).bits) - 1;
  std::array<std::byte, max_strip> codes;
  encode_values(format, values, strip.count, codes.data(), 1);
  for_each_code(view, strip, [&](int i, std::byte* cell, int shift) {
    const uint32_t code = std::to_integer<uint32_t>(codes[i]) << shift;
    for (int byte = 0; byte < view.cell_bytes; ++byte) {
      cell[byte] &= static_cast<std::byte>(~(mask << shift) >> (8 * byte));
      cell[byte] |= static_cast<std::byte>(code >> (8 * byte));
    }
  });
}

void for_each_strip(const MatrixView& view, const std::function<void(const Strip&)>& visit) {
  if (view.batches == 0 || view.lines == 0 || view.length == 0) {
    return;
  }
  // Strips follow memory, unless that would make them too short to pay for their setup.
  constexpr int64_t short_strip = 16;
  bool along = view.step <= view.line_stride;
  const int64_t contiguous = along ? view.length : view.lines;
  const bool crosswise = contiguous < std::min(short_strip, along ? view.lines : view.length);
  along = along != crosswise;

  const int64_t inner = along ? view.length : view.lines;
  const int outer_step = along ? view.lines_per_cell : view.steps_per_cell;
  const int64_t outers = ceil_div(along ? view.lines : view.length, outer_step);
  const int64_t pieces = ceil_div(inner, max_strip);
  const int parts = part_count(view);
  const auto visit_range = [&](int64_t first, int64_t end) {
    for (int64_t index = first; index < end; ++index) {
      const int64_t in_batch = index % (outers * pieces);
      const int64_t outer = (crosswise ? in_batch % outers : in_batch / pieces) * outer_step;
      const int64_t start = (crosswise ? in_batch / outers : in_batch % pieces) * max_strip;
      Strip strip{.batch = index / (outers * pieces),
                  .line = along ? outer : start,
                  .at = along ? start : outer,
                  .count = static_cast<int>(std::min<int64_t>(max_strip, inner - start)),
                  .along = along};
      for (; strip.part < parts; ++strip.part) {
        visit(strip);
      }
    }
  };
  const int64_t count = view.batches * outers * pieces;
  if (is_aliased(view)) {
    visit_range(0, count);
  } else {
    constexpr int64_t setup_cost = 128;
    parallel_ranges(count, inner / pieces + setup_cost, visit_range);
  }
}

template <class T>
void fill_operand(const MatrixView& view, const StripSource<T>& source) {
  const Format format = part_format(view.type.element);
  for_each_strip(view, [&](const Strip& strip) {
    if (is_packed(view)) {
      fill_packed(view, strip, source);
      return;
    }
    prefetch_next(view, strip);
    alignas(64) std::array<T, max_strip> values;
    source(strip, values.data());
    encode_values(format, values.data(), strip.count, strip_address(view, strip),
                  strip_stride(view, strip));
  });
}

template void fill_operand(const MatrixView&, const StripSource<float>&);
template void fill_operand(const MatrixView&, const StripSource<double>&);

}  // namespace gemmbench::check
