#include "harness/check/convolution/partial_convolution.h"

#include <algorithm>
#include <array>
#include <vector>

#include "harness/check/parallel.h"

namespace gemmbench::check {
namespace {

constexpr int64_t lanes = 32;

/// Pixels to take at a time, so that `rows` rows of them stay in the second-level cache.
int64_t chunk_for(int64_t rows) {
  return std::clamp<int64_t>((1 << 15) / rows / lanes, 1, 8) * lanes;
}

/// Rows are `pitch` apart, and readable up to a multiple of `lanes`.
GEMMBENCH_CLONES void combine_rows(const double* weights, const double* rows, int64_t row_count,
                                   int64_t pitch, int64_t count, double* sums) {
  for (int64_t first = 0; first < count; first += lanes) {
    std::array<double, lanes> sum{};
    for (int64_t row = 0; row < row_count; ++row) {
#pragma omp simd
      for (int64_t i = 0; i < lanes; ++i) {
        sum[i] += weights[row] * rows[row * pitch + first + i];
      }
    }
    std::ranges::copy(sum, sums + first);
  }
}

GEMMBENCH_CLONES double dot(const double* a, const double* b, int64_t count) {
  double sum = 0;
#pragma omp simd reduction(+ : sum) simdlen(32)
  for (int64_t i = 0; i < count; ++i) {
    sum += a[i] * b[i];
  }
  return sum;
}

/// As [group][line][term][tap].
std::vector<double> read_filter(const PlaneOperands& planes, std::span<const int64_t> terms) {
  const PlaneMatrix& filter = planes.b;
  const int64_t taps = filter.view.length;
  std::vector<double> weights(planes.groups * filter.lines * std::ssize(terms) * taps);
  double* next = weights.data();
  for (int64_t line = 0; line < planes.groups * filter.lines; ++line) {
    for (const int64_t term : terms) {
      for (int64_t tap = 0; tap < taps; tap += max_strip) {
        const Strip strip = plane_strip(filter, line / filter.lines, line % filter.lines, term, tap,
                                        std::min<int64_t>(max_strip, taps - tap));
        read_strip(filter.view, strip, next);
        next += strip.count;
      }
    }
  }
  return weights;
}

/// The weights of one line at only some of its `taps`, which are copied to `kept` if need be.
const double* at_taps(std::span<const double> line, int64_t taps, std::span<const int64_t> live,
                      std::vector<double>& kept) {
  if (std::ssize(live) == taps) {
    return line.data();
  }
  kept.clear();
  for (int64_t term = 0; term < std::ssize(line); term += taps) {
    for (const int64_t tap : live) {
      kept.push_back(line[term + tap]);
    }
  }
  return kept.data();
}

/// Forward and backward data. For a stretch of pixels of one image, it gathers a row for each term
/// and each tap that meets more than padding; every channel of C is a weighted sum of those rows.
void convolve_images(const PlaneOperands& planes, std::span<const int64_t> terms,
                     const StripVisitor& visit) {
  const std::vector<double> weights = read_filter(planes, terms);
  const int64_t taps = planes.b.view.length;
  const int64_t depth = std::ssize(terms) * taps;
  const int64_t pixels = planes.c.view.length;
  const int64_t chunk = chunk_for(depth);
  const int64_t slices = planes.a.lines * planes.groups;
  const auto run_tasks = [&](int64_t first_task, int64_t end) {
    std::vector<int64_t> live;
    std::vector<int64_t> sources;
    std::vector<double> rows;
    std::vector<double> kept;
    std::vector<double> sums(chunk);
    for (int64_t task = first_task; task < end; ++task) {
      const int64_t first = task / slices * chunk;
      const int64_t count = std::min(chunk, pixels - first);
      const int64_t image = task % slices / planes.groups;
      const int64_t group = task % planes.groups;
      if (task == first_task || task % slices == 0) {
        live = planes.map.terms_for(first, first + count - 1);
        sources.resize(live.size() * chunk);
        rows.resize(terms.size() * sources.size());
        for (size_t i = 0; i < live.size(); ++i) {
          planes.map.along_result(live[i], first, std::span(sources).subspan(i * chunk, count));
        }
      }
      const int64_t row_count = std::ssize(terms) * std::ssize(live);
      for (int64_t row = 0; row < row_count; ++row) {
        gather(planes.a.view, planes.a.offset(group, image, terms[row / live.size()]),
               planes.a.view.step, std::span(sources).subspan(row % live.size() * chunk, count),
               &rows[row * chunk]);
      }
      for (int64_t line = 0; line < planes.b.lines; ++line) {
        const auto all = std::span(weights).subspan((group * planes.b.lines + line) * depth, depth);
        combine_rows(at_taps(all, taps, live, kept), rows.data(), row_count, chunk, count,
                     sums.data());
        visit(plane_strip(planes.c, group, image, line, first, count), sums.data());
      }
    }
  };
  parallel_ranges((pixels + chunk - 1) / chunk * slices, chunk * (depth + planes.b.lines),
                  run_tasks);
}

/// Backward weights: adds what `count` pixels of one image's output give to `sums`, which is laid
/// out as [output channel][input channel][tap].
void add_to_filter(const PlaneOperands& planes, int64_t image, int64_t first, int64_t count,
                   std::vector<double>& sums) {
  const PlaneMatrix& output = planes.a;
  const PlaneMatrix& input = planes.b;
  const int64_t taps = planes.c.view.length;
  std::vector<int64_t> sources(taps * count);
  for (int64_t tap = 0; tap < taps; ++tap) {
    planes.map.along_sum(tap, first, std::span(sources).subspan(tap * count, count));
  }
  std::vector<double> gradients(output.view.lines * count);
  for (int64_t channel = 0; channel < output.view.lines; ++channel) {
    read_strip(output.view, {image, channel, first, static_cast<int>(count)},
               &gradients[channel * count]);
  }
  parallel_ranges(input.view.lines, taps * count * output.lines / 4,
                  [&](int64_t from, int64_t end) {
                    std::array<double, max_strip> row;
                    for (int64_t index = from * taps; index < end * taps; ++index) {
                      const int64_t group = index / taps / input.lines;
                      const int64_t line = index / taps % input.lines;
                      const int64_t tap = index % taps;
                      gather(input.view, input.offset(group, line, image), input.view.step,
                             std::span(sources).subspan(tap * count, count), row.data());
                      for (int64_t k = group * output.lines; k < (group + 1) * output.lines; ++k) {
                        sums[(k * input.lines + line) * taps + tap] +=
                            dot(&gradients[k * count], row.data(), count);
                      }
                    }
                  });
}

void convolve_filter(const PlaneOperands& planes, std::span<const int64_t> images,
                     const StripVisitor& visit) {
  const MatrixView& filter = planes.c.view;
  const int64_t pixels = planes.a.view.length;
  const int64_t chunk = chunk_for(planes.a.lines);
  std::vector<double> sums(filter.batches * filter.lines * filter.length);
  for (const int64_t image : images) {
    for (int64_t first = 0; first < pixels; first += chunk) {
      add_to_filter(planes, image, first, std::min(chunk, pixels - first), sums);
    }
  }
  for_each_strip(filter, [&](const Strip& strip) {
    std::array<double, max_strip> values;
    for (int i = 0; i < strip.count; ++i) {
      values[i] =
          sums[(strip.batch * filter.lines + strip.line_of(i)) * filter.length + strip.at_of(i)];
    }
    visit(strip, values.data());
  });
}

}  // namespace

void convolve_partly(const PlaneOperands& planes, std::span<const int64_t> terms,
                     const StripVisitor& visit) {
  if (planes.c.is_filter) {
    convolve_filter(planes, terms, visit);
  } else {
    convolve_images(planes, terms, visit);
  }
}

}  // namespace gemmbench::check
