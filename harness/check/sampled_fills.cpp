#include "harness/check/sampled_fills.h"

#include <algorithm>
#include <cmath>
#include <limits>

#include "harness/check/convolution/sampled_convolution.h"
#include "harness/check/edge_values.h"

namespace gemmbench::check {
namespace {

/// The cancelling fill holds whole lines in memory, which must stay small beside the operands.
constexpr int64_t longest_line = int64_t{1} << 18;
constexpr int64_t short_chain_length = 8;

Strip at(Strip line, int64_t k) {
  line.at = k;
  return line;
}

/// Writes the lines of one sample.
class SampleWriter {
 public:
  SampleWriter(const Operands& operands, const Sample& sample, Editor& editor, Random& random)
      : operands_(operands),
        sample_(sample),
        editor_(editor),
        random_(random),
        edges_(operands, random),
        k_(operands.problem.k) {}

  /// Pairs block groups so that their products cancel: what is left is the accumulator's error.
  void cancelling() {
    const int group = block_group(operands_.problem);
    const std::vector<int64_t> order = random_.permutation(k_ / group);
    const int64_t pairs = std::max<int64_t>(1, (std::ssize(order) - 1) / 2);
    const auto mirror = [&](std::vector<double>& values, int width, double sign) {
      for (int64_t pair = 0; pair < pairs; ++pair) {
        for (int i = 0; i < width; ++i) {
          values[order[2 * pair + 1] * width + i] = sign * values[order[2 * pair] * width + i];
        }
      }
    };
    for_each_line([&](int side, const Strip& line, size_t position) {
      const MatrixView& view = operands_.input(side);
      std::vector<double> values = read_line(view, line.batch, line.line, line.part);
      mirror(values, group, side == 0 ? 1 : -1);
      if (side == 0 && cancels_wholly(position)) {
        for (size_t i = 2 * pairs; i < order.size(); ++i) {
          std::fill_n(&values[order[i] * group], group, 0);
        }
        std::fill(values.begin() + k_ / group * group, values.end(), 0);
      }
      editor_.write(view, line, values);
      if (view.type.scaling == Scaling::block) {
        values = read_line(scales_of(view), line.batch, line.line, 0);
        mirror(values, group / view.type.block, 1);
        editor_.write(scales_of(view), line, values);
      }
    });
  }

  /// Leaves a few products, so that the rounding of the inputs shows whatever K is.
  void short_chain() {
    std::vector<int64_t> kept;
    for_each_line([&](int side, const Strip& line, size_t position) {
      if (side == 1 || (position > 0 && repeats_one_line(operands_.a))) {
        return;
      }
      if (line.part == 0) {
        kept = choose_indices(k_, short_chain_length, random_);
      }
      std::array<double, short_chain_length> values{};
      for (size_t i = 0; i < kept.size(); ++i) {
        read_strip(operands_.a, at(line, kept[i]), &values[i]);
      }
      editor_.fill(operands_.a, line, 0);
      for (size_t i = 0; i < kept.size(); ++i) {
        editor_.write(operands_.a, at(line, kept[i]), {&values[i], 1});
      }
    });
  }

  /// Normal numbers leave most 8-bit codes unused. In every other line, this spreads the nonzeros
  /// over all binades, with half in the top one, where a decoder must tell numbers from NaN.
  void spread_small_floats() {
    const size_t turn = random_.below(2);
    for_each_line([&](int side, const Strip& line, size_t position) {
      const MatrixView& view = operands_.input(side);
      const FormatInfo& format = info(view.type.element);
      if (format.bits != 8 || !edges_.has_room() || position % 2 != turn) {
        return;
      }
      const Window normal = normal_exponents(format.format);
      std::vector<double> values = read_line(view, line.batch, line.line, line.part);
      for (double& value : values) {
        if (value != 0) {
          const int exponent = normal.clamp(
              static_cast<int>(random_.between(normal.low, 2 * normal.high - normal.low)));
          value = std::clamp(edges_.ordinary(exponent), -format.max, format.max);
        }
      }
      editor_.write(view, line, values);
    });
  }

  /// Exact sums of one sign that are too long for a narrow output, ties among them.
  void rounding() {
    const int bits = exact_bits(operands_.contract);
    const int parts = part_count(operands_.c);
    const int top = std::clamp((1 << (bits / 2)) / parts, 1, 16);
    const auto count = static_cast<int64_t>(std::clamp(
        std::ldexp(1.0, bits) / (top * top * parts * parts), 1.0, std::min<double>(k_, 64)));
    const int64_t start = random_.below(k_ - count + 1);
    const std::array<int, 2> tensor = round_tensor_scales();
    std::array<int, 2> fixed = tensor;
    std::array<Window, 2> windows;
    for (int side = 0; side < 2; ++side) {
      const Type& type = operands_.input(side).type;
      windows[side] = lattice_of(type.element).units;
      if (info(type.element).bits < 8) {
        windows[side].high = windows[side].low;
      }
      if (has_line_scales(type)) {
        fixed[side] = windows[side].clamp(0);
        windows[side] = scale_exponents(type.scale);
      }
    }
    const int total = product_exponent(operands_.problem, operands_.contract, 1, count * top * top);
    const auto carried = split_exponent(total - fixed[0] - fixed[1], windows[0], windows[1]);
    for_each_line([&](int side, const Strip& line, size_t) {
      const bool scaled = has_line_scales(operands_.input(side).type);
      const double unit = power_of_two(scaled ? fixed[side] : carried[side]);
      const double signed_unit = side == 0 ? random_.sign() * unit : unit;
      std::vector<double> values(count);
      std::ranges::generate(values, [&] { return random_.between(1, top) * signed_unit; });
      write_window(side, line, start, values, power_of_two(scaled ? carried[side] : 0));
    });
  }

  /// The integers' version of `rounding`: sums of one sign that pass 2^15 in two products, and then
  /// 2^24, where 16-bit intermediates saturate and f32 rounds. The first lines keep to the very
  /// ends of the range, since some sums overflow only there.
  void extremes() {
    const size_t turn = random_.below(4);
    for_each_line([&](int side, const Strip& line, size_t position) {
      const FormatInfo& format = info(operands_.input(side).type.element);
      const bool bottom =
          format.kind == Kind::signed_integer && ((position ^ turn) >> side) % 2 == 1;
      editor_.generate(operands_.input(side), line, [&] {
        const uint64_t draw = random_.bits() % 32;
        const auto inset = static_cast<double>(position < 4 ? draw / 24 : draw);
        return bottom ? inset - format.max - 1 : format.max - inset;
      });
    });
  }

  /// One product an element. A row is (subnormal, large) at two k; a column has one of them zero.
  /// Some lines have the smallest scale instead, which is a subnormal of f32.
  void subnormal() {
    round_tensor_scales();
    const int64_t count = std::min<int64_t>(k_, 2);
    const int64_t start = random_.below(k_ - count + 1);
    const size_t turn = random_.below(4);
    for_each_line([&](int side, const Strip& line, size_t position) {
      const Type& type = operands_.input(side).type;
      const bool scaled_down = position % 5 == 4 && keeps_smallest_scale(side);
      std::vector<double> values{scaled_down ? edges_.large(type) : edges_.tiny(type),
                                 edges_.large(type)};
      const size_t kind = (position + turn) % 4;
      if (side == 1) {
        const double value = kind == 0 || scaled_down
                                 ? edges_.large(type)
                                 : (kind == 1 ? edges_.tiny(type) : edges_.ordinary(0));
        values = {kind % 2 == 0 ? value : 0, kind % 2 == 0 ? 0 : value};
      }
      if (count == 1) {
        values = {values[kind % 2]};
      }
      write_window(side, line, start, values, scaled_down ? 1 / info(type.scale).max : 1);
    });
  }

  /// A NaN, an infinity and a NaN scale, each in a line of its own, with one line left clean.
  void special() {
    for (int side = 0; side < 2; ++side) {
      const MatrixView& view = operands_.input(side);
      std::vector<std::pair<MatrixView, double>> kinds;
      if (info(view.type.element).specials != Specials::none) {
        kinds.emplace_back(view, std::numeric_limits<double>::quiet_NaN());
      }
      if (info(view.type.element).specials == Specials::ieee) {
        kinds.emplace_back(view, random_.sign() * std::numeric_limits<double>::infinity());
      }
      if (has_line_scales(view.type)) {
        kinds.emplace_back(scales_of(view), std::numeric_limits<double>::quiet_NaN());
      }
      const std::vector<int64_t>& lines = sample_.lines(side);
      const bool is_dot = side == 0 && sample_.cols.size() == 1;
      const size_t room = is_dot ? std::max<size_t>(lines.size() - 1, 1) : lines.size() - 1;
      const std::vector<int64_t> order = random_.permutation(std::ssize(kinds));
      for (size_t i = 0; i < room && !kinds.empty(); ++i) {
        // A load that runs past the end of the clean line meets the start of this one.
        const bool follows_clean = lines[i] == lines.back() + 1;
        if (i >= kinds.size() && !follows_clean) {
          continue;
        }
        const auto& [target, value] = kinds[order[i % kinds.size()]];
        const int64_t k = follows_clean ? 0 : random_.below(target.length);
        editor_.set(target, {sample_.batches[0], lines[i], k}, value);
        // A kernel that skips zeros loses the NaN of this product.
        const std::vector<int64_t>& others = sample_.lines(1 - side);
        if (target.data == view.data && others.size() > 1) {
          editor_.set(operands_.input(1 - side), {sample_.batches[0], others.back(), k}, 0);
        }
      }
    }
  }

 private:
  /// Calls `visit(side, start of the line, position in the sample)` for each part of each line.
  template <class Visit>
  void for_each_line(const Visit& visit) {
    for (int side = 0; side < 2; ++side) {
      const MatrixView& view = operands_.input(side);
      const std::vector<int64_t>& lines = sample_.lines(side);
      for (size_t batch = 0; batch < (view.batches == 1 ? 1 : sample_.batches.size()); ++batch) {
        for (size_t position = 0; position < lines.size(); ++position) {
          for (int part = 0; part < part_count(view); ++part) {
            visit(side, {.batch = sample_.batches[batch], .line = lines[position], .part = part},
                  position);
          }
        }
      }
    }
  }

  /// Writes `values` from `start` on, under `scale`. The rest of a row of A becomes zero, so that
  /// the rest of a column of B can stay as it is.
  void write_window(int side, const Strip& line, int64_t start, const std::vector<double>& values,
                    double scale) {
    const MatrixView& view = operands_.input(side);
    if (has_line_scales(view.type)) {
      editor_.fill(scales_of(view), line, scale);
    }
    if (side == 0) {
      editor_.fill(view, line, 0);
    }
    editor_.write(view, at(line, start), values);
  }

  /// Makes tensor scales powers of two, and returns their exponents.
  std::array<int, 2> round_tensor_scales() {
    std::array<int, 2> exponents{};
    for (int side = 0; side < 2; ++side) {
      const MatrixView& view = operands_.input(side);
      if (view.type.scaling == Scaling::tensor) {
        exponents[side] = std::ilogb(view.scale(0, 0, 0));
        editor_.set(scales_of(view), {}, power_of_two(exponents[side]));
      }
    }
    return exponents;
  }

  bool keeps_smallest_scale(int side) const {
    const Type& type = operands_.input(side).type;
    return type.scaling == Scaling::block && type.scale == Format::e8m0 && edges_.has_room() &&
           !operands_.contract.flushes_subnormals &&
           !edges_.is_rescaled(operands_.input(1 - side).type);
  }

  const Operands& operands_;
  const Sample& sample_;
  Editor& editor_;
  Random& random_;
  EdgeValues edges_;
  int64_t k_;
};

}  // namespace

std::vector<Fill> sampled_fills_for(const Operands& operands) {
  const Problem& problem = operands.problem;
  if (problem.convolution) {
    return convolution_fills(operands);
  }
  if (!has_product(problem) || operands.has_tangled_input()) {
    return {Fill::normal};
  }
  if (operands.is_integer()) {
    return {Fill::normal, Fill::rounding};
  }
  std::vector<Fill> fills{Fill::normal,   Fill::cancelling, Fill::short_chain,
                          Fill::rounding, Fill::subnormal,  Fill::special};
  if (problem.k < 2 * block_group(problem) || problem.k > longest_line) {
    std::erase(fills, Fill::cancelling);
  }
  if (problem.k <= short_chain_length) {
    std::erase(fills, Fill::short_chain);
  }
  return fills;
}

void edit_inputs(const Operands& operands, const Sample& sample, Editor& editor, Random& random) {
  if (operands.problem.convolution) {
    return edit_convolution_inputs(operands, sample, editor, random);
  }
  SampleWriter writer(operands, sample, editor, random);
  switch (sample.fill) {
    case Fill::cancelling:
      return writer.cancelling();
    case Fill::short_chain:
      writer.short_chain();
      return writer.spread_small_floats();
    case Fill::rounding:
      return operands.is_integer() ? writer.extremes() : writer.rounding();
    case Fill::subnormal:
      return writer.subnormal();
    case Fill::special:
      return writer.special();
    default:
      return;
  }
}

void edit_output(const Operands& operands, const Sample& sample) {
  if (sample.fill == Fill::normal || operands.problem.beta == 0.0) {
    return;
  }
  for (const int64_t batch : sample.batches) {
    for (const int64_t row : sample.rows) {
      for (const int64_t col : sample.cols) {
        std::fill_n(operands.c.cell(batch, row, col), operands.c.cell_bytes, std::byte{0});
      }
    }
  }
}

bool is_bit_exact(const Operands& operands, Fill fill) {
  if (!scales_exactly(operands.problem.alpha)) {
    return false;
  }
  const int product_bits =
      info(operands.a.type.element).precision() + info(operands.b.type.element).precision();
  return fill == Fill::rounding ||
         (fill == Fill::subnormal && product_bits <= exact_bits(operands.contract));
}

}  // namespace gemmbench::check
