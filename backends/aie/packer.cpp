#include "backends/aie/packer.h"

#include <omp.h>

#include <algorithm>
#include <bit>
#include <cmath>
#include <cstring>
#include <limits>

namespace gemmbench::aie {
namespace {

/// Smaller panels are not worth waking threads for.
constexpr int64_t min_parallel_elements = 1 << 16;

/// 128 in each byte that is unsigned: all but the top one of a signed format.
uint32_t unsigned_byte_offset(const FormatInfo& format) {
  const int bytes = format.bits / 8 - (format.kind == Kind::signed_integer ? 1 : 0);
  uint32_t offset = 0;
  for (int byte = 0; byte < bytes; ++byte) {
    offset = offset << 8 | 0x80;
  }
  return offset;
}

/// The power of two by which to divide a line. Small lines are raised to 1, which leaves 100
/// binades below for low pieces and their products; lines near overflow are lowered. Others stay,
/// so that nothing is lost that f32 would have kept.
int excess_exponent(std::span<const double> values) {
  constexpr int highest = 100;
  // The upper halves of doubles order as they do, and integers vectorise where NaN forbids it.
  constexpr int32_t infinity = 0x7FF00000;
  int32_t largest = 0;
  for (const double value : values) {
    const auto upper = static_cast<int32_t>(std::bit_cast<uint64_t>(value) >> 32 & 0x7FFFFFFF);
    largest = std::max(largest, upper & -static_cast<int32_t>(upper < infinity));
  }
  if (largest == 0) {
    return 0;
  }
  const int exponent = (largest >> 20) - (std::numeric_limits<double>::max_exponent - 1);
  return exponent - std::clamp(exponent, 0, highest);
}

/// Stores the nearest bf16 to each of `rest`, and leaves what that missed.
void take_piece(std::span<float> rest, uint16_t* piece) {
  constexpr uint32_t infinity = 0x7F800000;
  constexpr uint32_t quiet_nan = 0x7FC00000;
  for (size_t index = 0; index < rest.size(); ++index) {
    const auto bits = std::bit_cast<uint32_t>(rest[index]);
    const uint32_t nan_mask = -static_cast<uint32_t>((bits & 0x7FFFFFFF) > infinity);
    const uint32_t nearest = (bits + 0x7FFF + (bits >> 16 & 1)) & 0xFFFF0000;
    const uint32_t taken = (nearest & ~nan_mask) | (quiet_nan & nan_mask);
    piece[index] = static_cast<uint16_t>(taken >> 16);
    rest[index] -= std::bit_cast<float>(taken);
  }
}

/// Returns the factor that was taken out.
double split_reals(std::span<const double> values, std::span<float> rest,
                   std::span<std::byte* const> pieces, int64_t byte_offset) {
  const int exponent = excess_exponent(values);
  const double scale = std::ldexp(1.0, -exponent);
  for (size_t index = 0; index < values.size(); ++index) {
    rest[index] = static_cast<float>(values[index] * scale);
  }
  for (std::byte* piece : pieces) {
    take_piece(rest, reinterpret_cast<uint16_t*>(piece + byte_offset));
  }
  return std::ldexp(1.0, exponent);
}

/// Returns the sum of the values, each less `offset`.
uint32_t split_integers(std::span<const uint32_t> values, uint32_t offset,
                        std::span<std::byte* const> pieces, int64_t byte_offset) {
  for (size_t byte = 0; byte < pieces.size(); ++byte) {
    std::byte* piece = pieces[byte] + byte_offset;
    for (size_t index = 0; index < values.size(); ++index) {
      // Flipping the top bit of an unsigned byte, and reading it as signed, takes 128 off.
      piece[index] = static_cast<std::byte>((values[index] ^ offset) >> (8 * byte));
    }
  }
  uint32_t sum = 0;
  for (const uint32_t value : values) {
    sum += value - offset;
  }
  return sum;
}

void copy_bf16(const MatrixView& view, const LineStart& start, int64_t length, std::byte* piece) {
  constexpr int64_t bytes = 2;
  const std::byte* source = view.cell(start.batch, start.line, start.at);
  if (view.step == 1) {
    std::memcpy(piece, source, length * bytes);
    return;
  }
  const int64_t stride = view.step * bytes;
  for (int64_t index = 0; index < length; ++index) {
    std::memcpy(piece + index * bytes, source + index * stride, bytes);
  }
}

}  // namespace

Packer::Packer(const Problem& problem, Role role, const TypeSplit& split, int threads)
    : reader_(problem, role, split.parts),
      split_(split),
      offset_(split.is_of_integers()
                  ? unsigned_byte_offset(info(problem.operand(role).type.element))
                  : 0),
      verbatim_(problem.a.type == Type{.element = Format::bf16} &&
                problem.b.type == problem.a.type),
      threads_(threads) {}

void Packer::pack(const MatrixView& view, const Panel& panel, std::span<std::byte* const> pieces) {
  const int64_t piece_bytes = info(split_.piece).cell_bytes();
  const bool integers = split_.is_of_integers();
  const int threads = panel.lines * panel.length < min_parallel_elements ? 1 : threads_;

  // One line for each thread. It is taken here, as an exception cannot leave a parallel region.
  std::vector<uint32_t> words(integers ? threads * panel.length : 0);
  std::vector<double> reals(integers ? 0 : threads * panel.length);
  std::vector<float> rests(reals.size());
  terms_.assign(panel.lines, {});
  if (split_.fixed_point) {
    fixed_point_lines_.assign(panel.lines, {.values = std::vector<double>(panel.length)});
  }

#pragma omp parallel for num_threads(threads) schedule(dynamic, 32)
  for (int64_t line = 0; line < panel.lines; ++line) {
    const LineStart start{panel.start.batch, panel.start.line + line, panel.start.at};
    const int64_t byte_offset = line * panel.padded_length * piece_bytes;
    const auto own = [&](auto& scratch) {
      return std::span(scratch).subspan(omp_get_thread_num() * panel.length, panel.length);
    };
    if (verbatim_) {
      copy_bf16(view, start, panel.length, pieces[0] + byte_offset);
    } else if (split_.fixed_point) {
      reader_.read(view, start, fixed_point_lines_[line].values);
      fixed_point_lines_[line].split(pieces, byte_offset);
    } else if (integers) {
      LineReader::read(view, start, own(words));
      terms_[line].sum = split_integers(own(words), offset_, pieces, byte_offset);
    } else {
      reader_.read(view, start, own(reals));
      terms_[line].factor = split_reals(own(reals), own(rests), pieces, byte_offset) *
                            reader_.line_scale(view, start);
    }
    for (std::byte* piece : pieces) {
      std::memset(piece + byte_offset + panel.length * piece_bytes, 0,
                  (panel.padded_length - panel.length) * piece_bytes);
    }
  }
}

}  // namespace gemmbench::aie
