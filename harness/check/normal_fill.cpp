#include "harness/check/normal_fill.h"

#include <cmath>
#include <numbers>

#include "harness/check/parallel.h"
#include "harness/check/random.h"

namespace gemmbench::check {
namespace {

constexpr int pool_starts = 4096;

/// Normal numbers of variance 1/2. A strip is the difference of two stretches of them that start at
/// random: normal again, one of 2^24, and as cheap as a copy. Each operand has its own pool, so
/// that products have no bias.
template <class T>
const T* pool_of(int index) {
  constexpr int size = pool_starts + max_strip;
  static const std::vector<T> pools = [] {
    std::vector<T> values(3 * size);
    Random random(0);
    for (size_t i = 0; i < values.size(); i += 2) {
      const double radius = std::sqrt(-std::log(1 - random.uniform()));
      const double angle = 2 * std::numbers::pi * random.uniform();
      values[i] = static_cast<T>(radius * std::cos(angle));
      values[i + 1] = static_cast<T>(radius * std::sin(angle));
    }
    return values;
  }();
  return pools.data() + index * size;
}

template <class T>
GEMMBENCH_IN_CLONES void draw_normals(int index, uint64_t bits, T deviation, T least, int count,
                                      T* __restrict values) {
  const uint64_t start = bits % pool_starts;
  const uint64_t distance = 1 + (bits >> 16) % (pool_starts - 1);
  const T* first = pool_of<T>(index) + start;
  const T* second = pool_of<T>(index) + (start + distance) % pool_starts;
  // The difference has no mean, whatever that of the pool.
  for (int i = 0; i < count; ++i) {
    const T value = (first[i] - second[i]) * deviation;
    values[i] = std::abs(value) < least ? std::copysign(least, value) : value;
  }
}

template <class T>
GEMMBENCH_IN_CLONES void draw_integers(const FormatInfo& format, uint64_t bits, int count,
                                       T* __restrict values) {
  const int shift = 32 - format.bits;
  const int32_t offset = format.kind == Kind::unsigned_integer ? 1 << (format.bits - 1) : 0;
  const auto start = static_cast<uint32_t>(bits);
  for (int i = 0; i < count; ++i) {
    values[i] = static_cast<T>((static_cast<int32_t>(mix32(start + i)) >> shift) + offset);
  }
}

struct Draw {
  const FormatInfo& format;
  int index;
  uint64_t bits;
  double deviation;
  double least;
  int count;
};

template <class T>
GEMMBENCH_IN_CLONES void draw_any(const Draw& d, T* values) {
  if (d.format.is_integer()) {
    draw_integers(d.format, d.bits, d.count, values);
  } else {
    draw_normals<T>(d.index, d.bits, d.deviation, d.least, d.count, values);
  }
}

GEMMBENCH_CLONES void draw_values(const Draw& draw, float* values) {
  draw_any(draw, values);
}

GEMMBENCH_CLONES void draw_values(const Draw& draw, double* values) {
  draw_any(draw, values);
}

/// Scales vary as they do for blocks of normal numbers: by about a factor of two.
GEMMBENCH_CLONES void draw_scales(Format format, int exponent, uint32_t start, int count,
                                  float* values) {
  const uint32_t kept = format == Format::e8m0 ? 0xff800000U : 0xffffffffU;
  const float typical = power_of_two(exponent);
  for (int i = 0; i < count; ++i) {
    const auto fraction =
        static_cast<float>(static_cast<int32_t>(mix32(start + i) >> 8)) * 0x1p-24F;
    const float scale = typical * (0.625F + 1.5F * fraction);
    values[i] = std::bit_cast<float>(std::bit_cast<uint32_t>(scale) & kept);
  }
}

uint64_t bits_for(uint64_t seed, const Strip& strip) {
  return derive(derive(derive(seed, strip.batch), strip.line), 2 * strip.at + strip.part);
}

/// The deviations at which normal numbers seldom overflow or fall below the normal range.
Window deviations_of(Format format) {
  const Window normal = normal_exponents(format);
  return {std::max(std::min(normal.low + 3, 0), -40), std::min(normal.high - 2, 40)};
}

/// Quantising spreads the elements over the top of their format's range.
int quantised_exponent(const Type& type, const Contract& contract) {
  if (info(type.element).bits > 8 || has_narrow_range(contract)) {
    return 0;
  }
  return normal_exponents(type.element).high - (type.scaling == Scaling::block ? 1 : 2);
}

}  // namespace

NormalFill::NormalFill(const Operands& operands) : operands_(operands) {
  if (operands.is_integer()) {
    return;
  }
  const Problem& problem = operands.problem;
  std::array<Window, 2> windows;
  for (int side = 0; side < 2; ++side) {
    const Type& type = operands.input(side).type;
    windows[side] = deviations_of(type.element);
    if (type.is_scaled()) {
      levels_[side].elements = quantised_exponent(type, operands.contract);
      const Window scales = scale_exponents(type.scale);
      windows[side] = Window{scales.low + 1, scales.high - 1}.shifted(levels_[side].elements);
    }
  }
  const double spread = std::sqrt(static_cast<double>(std::max<int64_t>(problem.k, 1)));
  constexpr double headroom = 16;
  const auto exponents =
      split_exponent(product_exponent(problem, operands.contract, spread / 8, spread * headroom),
                     windows[0], windows[1]);
  for (int side = 0; side < 2; ++side) {
    Level& level = levels_[side];
    if (operands.input(side).type.is_scaled()) {
      level.scales = exponents[side] - level.elements;
    } else {
      level.elements = exponents[side];
    }
  }

  // Neither the product nor beta * C should drown the other.
  const Format output = problem.c.type.element;
  const double product = has_product(problem) ? std::ldexp(std::abs(problem.alpha) * spread,
                                                           exponents[0] + exponents[1])
                                              : 1;
  if (problem.beta != 0.0) {
    const double log_ratio = std::log2(product) - std::log2(std::abs(problem.beta));
    levels_[2].elements = deviations_of(output).clamp(static_cast<int>(std::floor(log_ratio)) - 1);
  }
  const double typical = product + std::ldexp(std::abs(problem.beta), levels_[2].elements);
  stays_finite_ = !operands.has_tangled_input() && typical * 256 < info(output).max;
}

template <class T>
void NormalFill::draw(const MatrixView& view, int index, uint64_t seed, const Strip& strip,
                      T* values) const {
  const FormatInfo& format = info(view.type.element);
  const bool avoids_subnormals =
      operands_.contract.flushes_subnormals && format.bits >= 8 && format.exponent_bits < 8;
  draw_values({.format = format,
               .index = index,
               .bits = bits_for(seed, strip),
               .deviation = power_of_two(levels_[index].elements),
               .least = avoids_subnormals ? power_of_two(1 - format.bias) : 0,
               .count = strip.count},
              values);
}

void NormalFill::fill(const MatrixView& view, int index, uint64_t seed) const {
  const auto source = [&](const Strip& strip, auto* values) {
    draw(view, index, seed, strip, values);
  };
  if (info(view.type.element).precision() > 24) {
    fill_operand<double>(view, source);
  } else {
    fill_operand<float>(view, source);
  }
  if (view.type.is_scaled()) {
    fill_operand<float>(scales_of(view), [&](const Strip& strip, float* values) {
      draw_scales(view.type.scale, levels_[index].scales, bits_for(~seed, strip), strip.count,
                  values);
    });
  }
}

void NormalFill::fill_inputs(uint64_t seed) const {
  fill(operands_.a, 0, derive(seed, 0));
  fill(operands_.b, 1, derive(seed, 1));
}

void NormalFill::fill_output(uint64_t seed) const {
  if (operands_.problem.beta == 0.0) {
    poison_output(operands_.c);
  } else {
    fill(operands_.c, 2, seed);
  }
}

void NormalFill::redraw_line(Editor& editor, int side, int64_t batch, int64_t line,
                             uint64_t seed) const {
  const MatrixView& view = operands_.input(side);
  std::array<double, max_strip> values;
  Strip strip{.batch = batch, .line = line};
  strip.count = static_cast<int>(std::min<int64_t>(max_strip, view.length));
  for (; strip.part < part_count(view); ++strip.part) {
    draw(view, side, seed, strip, values.data());
    editor.write(view, strip, std::span(values).first(strip.count));
  }
}

}  // namespace gemmbench::check
