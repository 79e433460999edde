#include "harness/check/convolution/sampled_convolution.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <limits>

#include "harness/check/edge_values.h"
#include "harness/check/parallel.h"

namespace gemmbench::check {
namespace {

constexpr int64_t short_chain_length = 8;
/// Longer lines cost too much to edit.
constexpr int64_t longest_line = 1 << 18;
/// A sample shrinks until it reads no more elements than this.
constexpr int64_t read_budget = 1 << 23;

Sample plan_sample(const PlaneOperands& planes, Fill fill, std::vector<int64_t> fixed_lines,
                   Random& random) {
  const int64_t depth = planes.a.length * planes.fixed().view.length;
  // The cancelling fill edits its sliding lines, which are whole images unless C is the filter.
  const int64_t most_sliding = planes.c.is_filter ? 16 : (fill == Fill::cancelling ? 2 : 4);
  const int64_t groups = std::min<int64_t>(planes.groups, fixed_lines.size() < 4 ? 16 : 3);
  int64_t fixed = std::ssize(fixed_lines);
  int64_t sliding = std::min(planes.sliding().lines, most_sliding);
  int64_t pixels = std::min(planes.c.view.length,
                            (fill == Fill::normal ? 1024 : 256) / (groups * fixed * sliding) + 2);
  while (groups * pixels * (fixed + sliding) > read_budget / depth) {
    int64_t& largest = pixels > 2 ? pixels : (fixed > sliding ? fixed : sliding);
    if (&largest != &pixels && largest <= 4) {
      break;
    }
    largest = (largest + 1) / 2;
  }
  fixed_lines.resize(fixed);
  Sample sample{.fill = fill,
                .batches = choose_indices(planes.groups, groups, random),
                .rows = choose_indices(planes.sliding().lines, sliding, random),
                .cols = std::move(fixed_lines),
                .pixels = choose_indices(planes.c.view.length, pixels, random)};
  if (planes.map.fixed_side() == 0) {
    std::swap(sample.rows, sample.cols);
  }
  return sample;
}

/// Stretches of at most `max_strip` pixels.
using Runs = std::vector<std::pair<int64_t, int64_t>>;

Runs whole_plane(const PlaneMatrix& matrix) {
  Runs runs;
  for (int64_t first = 0; first < matrix.view.length; first += max_strip) {
    runs.emplace_back(first, std::min<int64_t>(max_strip, matrix.view.length - first));
  }
  return runs;
}

/// The pixels of a sliding plane that enter the sample, with short gaps filled in.
Runs pixels_in_use(const PlaneOperands& planes, const Sample& sample) {
  constexpr int64_t short_gap = 16;
  const int64_t taps = planes.fixed().view.length;
  std::vector<int64_t> pixels(sample.pixels.size() * taps);
  for (int64_t i = 0; i < std::ssize(sample.pixels); ++i) {
    planes.map.along_sum(sample.pixels[i], 0, std::span(pixels).subspan(i * taps, taps));
  }
  std::erase(pixels, PixelMap::none);
  std::ranges::sort(pixels);
  Runs runs;
  for (const int64_t pixel : pixels) {
    if (runs.empty() ||
        pixel - runs.back().first >= std::min<int64_t>(max_strip, runs.back().second + short_gap)) {
      runs.emplace_back(pixel, 0);
    }
    runs.back().second = pixel + 1 - runs.back().first;
  }
  return runs;
}

/// Makes the second half of a line's planes repeat the first in this `order`, times `factor`. A
/// plane that is left over is zero in the line that negates.
void mirror_line(const PlaneMatrix& matrix, int64_t group, int64_t line, const Runs& runs,
                 std::span<const int64_t> order, double factor, Editor& editor) {
  const int64_t half = matrix.length / 2;
  std::array<double, max_strip> values{};
  for (int64_t at = half; at < (factor < 0 ? matrix.length : 2 * half); ++at) {
    for (const auto& [first, count] : runs) {
      read_strip(matrix.view, plane_strip(matrix, group, line, order[at % half], first, count),
                 values.data());
      const std::span copy = std::span(values).first(count);
      std::ranges::for_each(copy, [&](double& value) { value *= at < 2 * half ? factor : 0; });
      editor.write(matrix.view, plane_strip(matrix, group, line, at, first, count), copy);
    }
  }
}

void clear_line(const PlaneMatrix& matrix, int64_t group, int64_t line, Editor& editor) {
  for (int64_t at = 0; at < matrix.length; ++at) {
    editor.fill(matrix.view, plane_strip(matrix, group, line, at), 0);
  }
}

/// Zeroes all but a few elements of a line.
void thin_line(const PlaneMatrix& matrix, int64_t group, int64_t line, Editor& editor,
               Random& random) {
  std::vector<std::pair<Strip, double>> kept(short_chain_length);
  for (auto& [strip, value] : kept) {
    const int64_t at = random.below(matrix.length);
    strip = plane_strip(matrix, group, line, at, random.below(matrix.view.length));
    read_strip(matrix.view, strip, &value);
  }
  clear_line(matrix, group, line, editor);
  for (const auto& [strip, value] : kept) {
    editor.write(matrix.view, strip, {&value, 1});
  }
}

/// One product an element. A fixed line keeps one value: a large one that meets a sliding plane of
/// subnormals, or a subnormal that meets a plane of large ones.
void write_subnormals(const PlaneOperands& planes, const Sample& sample, int64_t group,
                      EdgeValues& edges, Editor& editor, Random& random) {
  const PlaneMatrix& fixed = planes.fixed();
  const PlaneMatrix& sliding = planes.sliding();
  const int64_t count = std::min<int64_t>(fixed.length, 2);
  const int64_t start = random.below(fixed.length - count + 1);
  const int64_t tiny_plane = random.below(2);
  const Runs runs = pixels_in_use(planes, sample);
  for (const int64_t line : sample.lines(1 - planes.map.fixed_side())) {
    for (int64_t plane = 0; plane < count; ++plane) {
      for (const auto& [first, length] : runs) {
        std::vector<double> values(length);
        std::ranges::generate(values, [&] {
          return plane == tiny_plane ? edges.tiny(sliding.view.type)
                                     : edges.large(sliding.view.type);
        });
        editor.write(sliding.view, plane_strip(sliding, group, line, start + plane, first, length),
                     values);
      }
    }
  }
  for (int64_t turn = 0; const int64_t line : sample.lines(planes.map.fixed_side())) {
    const int64_t plane = turn++ % count;
    const double value =
        plane == tiny_plane ? edges.large(fixed.view.type) : edges.tiny(fixed.view.type);
    clear_line(fixed, group, line, editor);
    editor.write(fixed.view,
                 plane_strip(fixed, group, line, start + plane, random.below(fixed.view.length)),
                 {&value, 1});
  }
}

/// A NaN for each pixel of the sample. None is in the fixed operand, since kernels differ in
/// whether they multiply that by the padding.
void write_nans(const PlaneOperands& planes, const Sample& sample, int64_t group, Editor& editor,
                Random& random) {
  const PlaneMatrix& sliding = planes.sliding();
  for (const int64_t line : sample.lines(1 - planes.map.fixed_side())) {
    for (const int64_t pixel : sample.pixels) {
      int64_t met = PixelMap::none;
      planes.map.along_sum(pixel, random.below(planes.fixed().view.length), {&met, 1});
      if (met != PixelMap::none) {
        editor.set(sliding.view,
                   plane_strip(sliding, group, line, random.below(sliding.length), met),
                   std::numeric_limits<double>::quiet_NaN());
      }
    }
  }
}

bool is_edge_fill(Fill fill) {
  return fill == Fill::subnormal || fill == Fill::special;
}

/// The fills that need sliding lines of their own. They share a launch if there are two such lines.
void add_edge_rounds(const PlaneOperands& planes, const std::vector<Fill>& fills, Random& random,
                     std::vector<Round>& rounds) {
  const auto sliding = planes.map.fixed_side() == 0 ? &Sample::cols : &Sample::rows;
  const int64_t lines = planes.fixed().lines;
  for (const Fill fill : fills) {
    if (fill != fills.front() && (rounds.back()[0].*sliding).size() > 1) {
      Sample& other = rounds.back()[0];
      Sample sample = other;
      sample.fill = fill;
      sample.*sliding = {(other.*sliding).back()};
      (other.*sliding).pop_back();
      rounds.back().push_back(std::move(sample));
    } else {
      rounds.push_back({plan_sample(
          planes, fill, choose_indices(lines, std::min<int64_t>(lines, 8), random), random)});
    }
  }
}

struct Sums {
  double total = 0;
  double squares = 0;
  uint32_t wrapped = 0;
  int64_t terms = 0;
};

GEMMBENCH_CLONES void add_products(const double* a, const double* b, int count, Sums& sums) {
  double total = 0;
  double squares = 0;
  int64_t terms = 0;
#pragma omp simd reduction(+ : total, squares, terms)
  for (int i = 0; i < count; ++i) {
    const double product = a[i] * b[i];
    total += product;
    squares += product * product;
    terms += product != 0 ? 1 : 0;
  }
  sums = {sums.total + total, sums.squares + squares, 0, sums.terms + terms};
}

GEMMBENCH_CLONES void add_integer_products(const double* a, const double* b, int count,
                                           Sums& sums) {
  uint32_t total = 0;
  for (int i = 0; i < count; ++i) {
    total += static_cast<uint32_t>(static_cast<int32_t>(a[i])) *
             static_cast<uint32_t>(static_cast<int32_t>(b[i]));
  }
  sums.wrapped += total;
}

/// Sums one pixel of C for every crossing of a sample's rows and columns, in one group.
class PixelSums {
 public:
  PixelSums(const PlaneOperands& planes, const Sample& sample, int64_t group, int64_t pixel)
      : planes_(planes),
        sample_(sample),
        group_(group),
        sums_(sample.rows.size() * sample.cols.size()) {
    const int64_t taps = planes.fixed().view.length;
    for (int64_t first = 0; first < taps; first += max_strip) {
      const int64_t count = std::min<int64_t>(max_strip, taps - first);
      pixels_[planes.map.fixed_side()] = index_range(first, first + count);
      pixels_[1 - planes.map.fixed_side()].resize(count);
      planes.map.along_sum(pixel, first, pixels_[1 - planes.map.fixed_side()]);
      for (int64_t at = 0; at < planes.a.length; at += max_strip / count) {
        add_planes(at, std::min(max_strip / count, planes.a.length - at));
      }
    }
  }

  const Sums& at(size_t row, size_t col) const { return sums_[row * sample_.cols.size() + col]; }

 private:
  void read_lines(int side, int64_t first_at, int64_t planes) {
    const PlaneMatrix& matrix = planes_.input(side);
    const int64_t plane_stride = matrix.offset(0, 0, 1);
    offsets_.resize(planes * pixels_[side].size());
    auto next = offsets_.begin();
    for (int64_t at = 0; at < planes; ++at) {
      for (const int64_t pixel : pixels_[side]) {
        *next++ = pixel < 0 ? pixel : at * plane_stride + pixel * matrix.view.step;
      }
    }
    const std::vector<int64_t>& lines = sample_.lines(side);
    values_[side].resize(lines.size() * max_strip);
    for (size_t i = 0; i < lines.size(); ++i) {
      gather(matrix.view, matrix.offset(group_, lines[i], first_at), 1, offsets_,
             &values_[side][i * max_strip]);
    }
  }

  void add_planes(int64_t first_at, int64_t planes) {
    read_lines(0, first_at, planes);
    read_lines(1, first_at, planes);
    const bool integer = info(planes_.c.view.type.element).is_integer();
    for (size_t i = 0; i < sums_.size(); ++i) {
      const double* row = &values_[0][i / sample_.cols.size() * max_strip];
      const double* col = &values_[1][i % sample_.cols.size() * max_strip];
      (integer ? add_integer_products : add_products)(row, col, static_cast<int>(offsets_.size()),
                                                      sums_[i]);
    }
  }

  const PlaneOperands& planes_;
  const Sample& sample_;
  int64_t group_;
  std::vector<Sums> sums_;
  std::array<std::vector<int64_t>, 2> pixels_;
  std::vector<int64_t> offsets_;
  std::array<std::vector<double>, 2> values_;
};

}  // namespace

std::vector<Fill> convolution_fills(const Operands& operands) {
  std::vector<Fill> fills{Fill::normal};
  if (!operands.is_integer() && operands.problem.k <= longest_line) {
    if (PlaneOperands(operands).a.length > 1) {
      fills.push_back(Fill::cancelling);
    }
    if (operands.problem.k > 4 * short_chain_length) {
      fills.push_back(Fill::short_chain);
    }
    fills.push_back(Fill::subnormal);
  }
  if (!operands.is_integer()) {
    fills.push_back(Fill::special);
  }
  return fills;
}

std::vector<Round> plan_convolution_rounds(const Operands& operands, const std::vector<Fill>& fills,
                                           Random& random) {
  const PlaneOperands planes(operands);
  const int64_t lines = planes.fixed().lines;
  const auto edges = std::ranges::find_if(fills, is_edge_fill);
  const int64_t count = edges - fills.begin();
  const int64_t share = lines >= 2 * count ? count : 1;
  const int64_t each = std::min<int64_t>(lines / share, 16);
  std::vector<Round> rounds(count / share);
  auto fill = fills.begin();
  for (Round& round : rounds) {
    const std::vector<int64_t> chosen = choose_indices(lines, share * each, random);
    for (int64_t hand = 0; hand < share; ++hand) {
      std::vector<int64_t> dealt(each);
      for (int64_t i = 0; i < each; ++i) {
        dealt[i] = chosen[i * share + hand];
      }
      round.push_back(plan_sample(planes, *fill++, std::move(dealt), random));
    }
  }
  add_edge_rounds(planes, {edges, fills.end()}, random, rounds);
  return rounds;
}

void edit_convolution_inputs(const Operands& operands, const Sample& sample, Editor& editor,
                             Random& random) {
  const PlaneOperands planes(operands);
  const int fixed_side = planes.map.fixed_side();
  // In the same order, a kernel that sums each half apart would make the same errors in both.
  const std::vector<int64_t> order = random.permutation(planes.a.length / 2);
  EdgeValues edges(operands, random);
  for (const int64_t group : sample.batches) {
    if (sample.fill == Fill::subnormal) {
      write_subnormals(planes, sample, group, edges, editor, random);
    }
    if (sample.fill == Fill::special) {
      write_nans(planes, sample, group, editor, random);
    }
    if (sample.fill == Fill::short_chain) {
      for (const int64_t line : sample.lines(fixed_side)) {
        thin_line(planes.fixed(), group, line, editor, random);
      }
    }
    for (int side = 0; side < 2 && sample.fill == Fill::cancelling; ++side) {
      const bool is_fixed = side == fixed_side;
      const Runs runs = is_fixed ? whole_plane(planes.fixed()) : pixels_in_use(planes, sample);
      for (const int64_t line : sample.lines(side)) {
        mirror_line(planes.input(side), group, line, runs, order, is_fixed ? -1 : 1, editor);
      }
    }
  }
}

std::vector<Expected> compute_convolution_reference(const PlaneOperands& planes,
                                                    const Sample& sample) {
  const int64_t pixels = std::ssize(sample.pixels);
  const size_t crossings = sample.rows.size() * sample.cols.size();
  const bool integer = info(planes.c.view.type.element).is_integer();
  std::vector<Expected> expected(sample.size() * pixels);
  const auto compute = [&](int64_t first_task, int64_t end) {
    for (int64_t task = first_task; task < end; ++task) {
      const int64_t group = sample.batches[task / pixels];
      const int64_t pixel = sample.pixels[task % pixels];
      const PixelSums all(planes, sample, group, pixel);
      for (size_t i = 0; i < crossings; ++i) {
        const size_t row = i / sample.cols.size();
        const size_t col = i % sample.cols.size();
        const Sums& sums = all.at(row, col);
        const auto [outer, channel] = planes.c.place(group, sample.rows[row], sample.cols[col]);
        const bool cancels = sample.fill == Fill::cancelling;
        expected[task * crossings + i] = {
            .batch = outer,
            .row = channel,
            .col = pixel,
            .value = integer ? static_cast<int32_t>(sums.wrapped) : (cancels ? 0 : sums.total),
            .product_norm = std::sqrt(sums.squares),
            .terms = sums.terms,
            .cancels = cancels};
      }
    }
  };
  const int64_t depth = planes.a.length * planes.fixed().view.length;
  parallel_ranges(std::ssize(sample.batches) * pixels,
                  depth * (std::ssize(sample.rows) + std::ssize(sample.cols)), compute);
  // A kernel may widen a strided filter with zeros, and so spread a NaN within its own line.
  if (sample.fill == Fill::special) {
    std::erase_if(expected, [](const Expected& e) { return !std::isnan(e.value.real()); });
  }
  return expected;
}

}  // namespace gemmbench::check
