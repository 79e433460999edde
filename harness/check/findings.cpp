#include "harness/check/findings.h"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <tuple>

namespace gemmbench::check {
namespace {

std::string describe(const Damage& damage) {
  constexpr std::array names{"A", "B", "C", "the scales of A", "the scales of B"};
  const char* name = names.at(static_cast<size_t>(damage.slot));
  if (damage.slot != Slot::c) {
    constexpr std::array verbs{"wrote before the start of", "wrote past the end of",
                               "wrote to the padding of", "changed"};
    return fmt::format("{} {}", verbs.at(static_cast<size_t>(damage.region)), name);
  }
  constexpr std::array places{"before the start of", "past the end of", "to the padding of", "to"};
  return fmt::format("wrote {} C, at byte {}", places.at(static_cast<size_t>(damage.region)),
                     damage.offset);
}

/// An element of a convolution's tensor is named in NCHW order, whatever its layout.
std::string place_of(const Findings& findings, const WrongElement& element) {
  if (findings.pixel_grid.empty()) {
    return fmt::format("C{}[{},{}]{}",
                       findings.shape.batch > 1 ? fmt::format("[{}]", element.batch) : "",
                       element.row, element.col, element.part == 1 ? ".imag" : "");
  }
  std::vector<int64_t> position = findings.pixel_grid;
  int64_t rest = element.col;
  for (size_t axis = position.size(); axis-- > 0; rest /= findings.pixel_grid[axis]) {
    position[axis] = rest % findings.pixel_grid[axis];
  }
  return fmt::format("C[{},{},{}]", element.batch, element.row, fmt::join(position, ","));
}

std::string describe_elements(const Findings& findings) {
  const WrongElement& first = findings.elements.front();
  const std::string place = place_of(findings, first);
  const bool unwritten = first.unwritten && findings.has_unwritten();
  std::string fault = unwritten ? "was not written, or comes from the poison in C or a guard"
                                : fmt::format("is {}", first.got);
  if (!unwritten && first.want) {
    fault += fmt::format(", not {}", *first.want);
  }
  return fmt::format("{} of {}{} values are wrong: {} {}", findings.wrong, findings.judged,
                     findings.is_complete() ? "" : " sampled", place, fault);
}

}  // namespace

std::string_view letter_of(Fill fill) {
  return std::string_view("ENCSRHX").substr(static_cast<size_t>(fill), 1);
}

std::string_view to_string(Fill fill) {
  constexpr std::array names{"exact",    "normal",    "cancelling", "short-chain",
                             "rounding", "subnormal", "NaN"};
  return names.at(static_cast<size_t>(fill));
}

bool Findings::has_computed_nan() const {
  return std::ranges::any_of(
      elements, [](const WrongElement& x) { return !x.unwritten && !std::isfinite(x.got); });
}

void Findings::add(const WrongElement& element) {
  if (wrong++ == 0) {
    batches.resize(shape.batch);
    rows.resize(shape.m);
    cols.resize(shape.n);
  }
  unwritten += element.unwritten ? 1 : 0;
  batches[element.batch] = true;
  rows[element.row] = true;
  cols[element.col] = true;
  ++map[shape.m <= map_rows ? element.row : element.row * map_rows / shape.m]
       [shape.n <= map_cols ? element.col : element.col * map_cols / shape.n];

  const auto place = [](const WrongElement& e) { return std::tie(e.batch, e.row, e.col, e.part); };
  WrongElement kept = element;
  if (!elements.empty() && place(kept) < place(elements.front())) {
    std::swap(kept, elements.front());
  }
  if (elements.size() < max_elements) {
    elements.push_back(kept);
  }
}

std::string summarise(const Findings& findings) {
  std::vector<std::string> faults;
  if (findings.wrong > 0) {
    faults.push_back(describe_elements(findings));
  } else if (findings.imprecise) {
    faults.push_back(
        fmt::format("errors are {:.3g} times what the contract allows", findings.rms_z));
  }
  for (const Damage& damage : findings.damage) {
    faults.push_back(describe(damage));
  }
  std::string when = fmt::format("{} fill", to_string(findings.fill));
  if (findings.timed) {
    when = "timed launch";
  } else if (findings.earlier_passes > 0) {
    when += fmt::format(", pass {}", findings.earlier_passes + 1);
  }
  return fmt::format("{} ({})", fmt::join(faults, "; "), when);
}

}  // namespace gemmbench::check
