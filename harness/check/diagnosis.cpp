#include "harness/check/diagnosis.h"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

namespace gemmbench::check {
namespace {

/// The wrong indices along one axis.
struct Span {
  explicit Span(const std::vector<bool>& wrong)
      : extent(std::ssize(wrong)),
        first(std::find(wrong.begin(), wrong.end(), true) - wrong.begin()),
        last(wrong.rend() - std::find(wrong.rbegin(), wrong.rend(), true) - 1),
        count(std::count(wrong.begin(), wrong.end(), true)) {}

  int64_t length() const { return last - first + 1; }
  /// Some wrong values equal the right ones by chance, so these two allow for gaps.
  bool is_whole() const { return count * 8 >= extent * 7; }
  bool is_tail() const { return last == extent - 1 && count * 2 > length(); }

  std::string text(std::string_view one, std::string_view many) const {
    if (count == 1) {
      return fmt::format("{} {} of {}", one, first, extent);
    }
    return count == length() ? fmt::format("{} {} to {} of {}", many, first, last, extent)
                             : fmt::format("{} {} from {} to {}", count, many, first, last);
  }

  int64_t extent;
  int64_t first;
  int64_t last;
  int64_t count;
};

int64_t map_height(const Findings& findings) {
  return std::min<int64_t>(findings.shape.m, Findings::map_rows);
}

int64_t map_width(const Findings& findings) {
  return std::min<int64_t>(findings.shape.n, Findings::map_cols);
}

/// The first index in band `band` of `bands`.
int64_t band_start(int64_t band, int64_t bands, int64_t extent) {
  return (band * extent + bands - 1) / bands;
}

bool is_top_left_right(const Findings& findings) {
  return std::all_of(findings.map.begin(), findings.map.begin() + (map_height(findings) + 1) / 2,
                     [&](const auto& row) {
                       return std::all_of(row.begin(), row.begin() + (map_width(findings) + 1) / 2,
                                          [](int64_t wrong) { return wrong == 0; });
                     });
}

Pattern find_region(const Findings& findings) {
  const Span rows(findings.rows);
  const Span cols(findings.cols);
  const std::string which_rows = rows.text("row", "rows");
  const std::string which_cols = cols.text("column", "columns");
  const std::string both = fmt::format("{}, {}", which_rows, which_cols);
  const bool dense = findings.wrong * 2 >= rows.length() * cols.length();
  if (rows.is_whole() && cols.is_whole()) {
    if (is_top_left_right(findings)) {
      return {"last rows and columns", "the tiles at both edges"};
    }
    return {findings.wrong * 2 >= findings.judged || dense ? "everywhere" : "scattered", both};
  }
  if (cols.is_whole()) {
    return {rows.is_tail() ? "last rows" : "rows", which_rows};
  }
  if (rows.is_whole()) {
    return {cols.is_tail() ? "last columns" : "columns", which_cols};
  }
  if (rows.count == 1 && cols.count == 1) {
    return {"one element", both};
  }
  return {dense ? "one tile" : "scattered", both};
}

Pattern find_tensor_region(const Convolution& convolution, const Findings& findings) {
  const bool is_filter = convolution.direction == Direction::backward_weights;
  const auto words = [&](const std::vector<bool>& wrong, std::string of_image,
                         std::string of_filter) {
    const std::string name = is_filter ? std::move(of_filter) : std::move(of_image);
    return Span(wrong).text(name, name + "s");
  };
  return {"where", fmt::format("{}; {}; {}", words(findings.batches, "image", "output channel"),
                               words(findings.rows, "channel", "input channel"),
                               words(findings.cols, "pixel", "tap"))};
}

bool are_errors_small(const Findings& findings) {
  double error = 0;
  double size = 0;
  for (const WrongElement& element : findings.elements) {
    error += std::abs(element.got - element.want.value_or(0));
    size += std::abs(element.want.value_or(0));
  }
  return error <= size / 4;
}

/// What the fill that failed is there to show.
std::optional<Pattern> find_kind(const Operands& operands, const Findings& findings) {
  if (findings.timed) {
    return Pattern{"timed launch", "it passed the check: an old answer, or an intermittent fault"};
  }
  if (findings.fill != Fill::special && findings.has_computed_nan()) {
    return Pattern{"not finite", "it overflows, or reads padding, or reads C though beta is 0"};
  }
  if (findings.fill == Fill::exact || (findings.wrong == 0 && !findings.imprecise)) {
    return std::nullopt;
  }
  if (findings.fill == Fill::special) {
    return Pattern{"special values", "a NaN or an infinity is lost, or spreads"};
  }
  if (findings.fill == Fill::subnormal && !are_errors_small(findings)) {
    return Pattern{"subnormals", "they are flushed or misread; the contract may declare flushing"};
  }
  if (operands.is_integer()) {
    return Pattern{"large integers", "a product or a sum saturates, or is rounded"};
  }
  if (findings.fill == Fill::rounding || findings.fill == Fill::subnormal) {
    return Pattern{"rounding", "the output is not the nearest number, with ties to even"};
  }
  if (findings.fill == Fill::cancelling || are_errors_small(findings)) {
    return Pattern{"lost precision", fmt::format("errors reach {:.3g} times what the contract "
                                                 "explains",
                                                 findings.max_z)};
  }
  return std::nullopt;
}

/// Nothing, if the map would be the same all over.
std::string draw_map(const Findings& findings, int parts) {
  const int64_t height = map_height(findings);
  const int64_t width = map_width(findings);
  const int64_t layers = Span(findings.batches).count * parts;
  std::string map;
  for (int64_t y = 0; y < height; ++y) {
    const int64_t row = band_start(y, height, findings.shape.m);
    const int64_t rows = band_start(y + 1, height, findings.shape.m) - row;
    map += fmt::format("\n  {:>{}} ", row, fmt::formatted_size("{}", findings.shape.m));
    for (int64_t x = 0; x < width; ++x) {
      const int64_t cols =
          band_start(x + 1, width, findings.shape.n) - band_start(x, width, findings.shape.n);
      const int64_t wrong = findings.map[y][x];
      map += wrong == 0 ? '.' : (wrong == rows * cols * layers ? '#' : '+');
    }
  }
  if (map.find('.') == std::string::npos) {
    return "";
  }
  return fmt::format("map: C is {} x {}; # all wrong, + some wrong{}", findings.shape.m,
                     findings.shape.n, map);
}

std::vector<int64_t> first_set(const std::vector<bool>& flags, size_t count) {
  std::vector<int64_t> indices;
  for (int64_t i = 0; i < std::ssize(flags) && indices.size() < count; ++i) {
    if (flags[i]) {
      indices.push_back(i);
    }
  }
  return indices;
}

}  // namespace

std::string describe(const Operands& operands, const Findings& findings,
                     const std::optional<Pattern>& cause) {
  std::vector<std::string> lines;
  const auto add = [&](const std::optional<Pattern>& pattern) {
    if (pattern) {
      lines.push_back(fmt::format("{}: {}", pattern->name, pattern->detail));
    }
  };
  add(cause);
  if (!findings.damage.empty()) {
    add(Pattern{"out of bounds", "it writes outside the elements of C"});
  }
  if (findings.has_unwritten()) {
    add(Pattern{"unwritten", fmt::format("{} values are the poison that C and all padding start "
                                         "with: not written, or computed from it",
                                         findings.unwritten)});
  }
  if (!cause && (!findings.has_unwritten() || findings.timed)) {
    add(find_kind(operands, findings));
  }
  if (findings.wrong == 0 || !findings.is_complete()) {
    return fmt::format("{}", fmt::join(lines, "\n"));
  }
  if (operands.problem.convolution) {
    add(find_tensor_region(*operands.problem.convolution, findings));
    return fmt::format("{}", fmt::join(lines, "\n"));
  }
  if (const Span batches(findings.batches); batches.count < batches.extent) {
    add(Pattern{"batch", batches.text("batch", "batches")});
  }
  add(find_region(findings));
  lines.push_back(draw_map(findings, part_count(operands.c)));
  std::erase(lines, "");
  return fmt::format("{}", fmt::join(lines, "\n"));
}

Sample wrong_sample(const Findings& findings, size_t side) {
  return {.batches = first_set(findings.batches, 1),
          .rows = first_set(findings.rows, side),
          .cols = first_set(findings.cols, side)};
}

}  // namespace gemmbench::check
