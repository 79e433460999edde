#include "reports/terminal_columns.h"

#include <fmt/format.h>

#include <algorithm>
#include <array>

#include "harness/gemm/text.h"
#include "reports/grouping.h"
#include "reports/printable.h"
#include "reports/series.h"
#include "reports/summary.h"

namespace gemmbench {
namespace {

using Row = const Result&;

std::string seconds(std::optional<double> value) {
  return value ? format_seconds(*value) : "";
}
std::string figure(std::optional<double> value) {
  return value ? format_figure(*value) : "";
}

std::string percent(std::optional<double> value, double factor, int decimals) {
  if (!value) {
    return "";
  }
  return fmt::format("{:.{}f}%", *value * factor, *value * factor < 99.9 ? decimals : 0);
}

/// The letters, then the axes along which A and B pack their codes unless both use K.
std::string layout(Row row) {
  const Problem& problem = row.workload.problem;
  const bool a_along_k = problem.a.packing == Packing::k;
  const bool b_along_k = problem.b.packing == Packing::k;
  if (a_along_k && b_along_k) {
    return layout_of(problem);
  }
  return fmt::format("{} {}{}", layout_of(problem), a_along_k ? 'K' : 'M', b_along_k ? 'K' : 'N');
}

bool always(Row) {
  return true;
}
bool is_named(Row row) {
  return !row.workload.name.empty();
}
bool runs(Row row) {
  return row.mode != Mode::compile_only && row.status != Status::unsupported;
}
bool on_hardware(Row row) {
  return runs(row) && row.mode == Mode::hardware;
}
bool has_plan(Row row) {
  return row.legal_as_is.has_value();
}
bool has_bound(Row row) {
  return row.time_bound_s && row.mode != Mode::hardware;
}

bool compiles(Row row) {
  return row.mode == Mode::compile_only || row.compile_s || row.binary_bytes ||
         !row.binary_source.empty();
}

/// An emulator names a driver only if the vendor's real one loads its kernels.
bool loads(Row row) {
  return compiles(row) && (on_hardware(row) || (runs(row) && !row.driver_version.empty()));
}

struct Candidate {
  std::string_view title;
  size_t width;          ///< 0 for text that the planned cases have already
  int rank;              ///< the highest go first when space is short; 0 always stays
  bool (*applies)(Row);  ///< null if it is shown only where the cases differ in it
  std::string (*text)(Row);
};

constexpr auto candidates = std::to_array<Candidate>({
    {"name", 0, 0, is_named, [](Row r) { return shortened(printable_line(r.workload.name), 24); }},
    {"shape", 0, 0, always, [](Row r) { return to_string(r.workload.problem.shape()); }},
    {"types", 0, 0, always, [](Row r) { return types_of(r.workload.problem); }},
    {"layout", 0, 0, always, layout},
    {"backend", 0, 0, nullptr, [](Row r) { return printable_line(r.backend); }},
    {"kernel", 0, 0, nullptr, [](Row r) { return printable_line(r.kernel); }},
    {"as is", 7, 1, has_plan,
     [](Row r) {
       return std::string(!r.legal_as_is ? "" : (*r.legal_as_is ? "legal" : "illegal"));
     }},
    {"waste", 6, 5, [](Row r) { return r.waste.has_value(); },
     [](Row r) { return percent(r.waste, 100, 0); }},
    {"time bound", 10, 4, has_bound,
     [](Row r) { return has_bound(r) ? ">= " + seconds(r.time_bound_s) : ""; }},
    {"compile", 7, 1, compiles, [](Row r) { return seconds(r.compile_s); }},
    {"binary", 8, 9, compiles,
     [](Row r) { return r.binary_bytes ? format_bytes(*r.binary_bytes) : ""; }},
    {"load", 7, 6, loads, [](Row r) { return loads(r) ? seconds(r.load_s) : ""; }},
    {"bits", 4, 8, runs,
     [](Row r) { return r.effective_bits ? fmt::format("{:.1f}", *r.effective_bits) : ""; }},
    {"time", 7, 0, on_hardware, [](Row r) { return seconds(r.time_s); }},
    {"+/-", 5, 3, on_hardware, [](Row r) { return percent(r.time_spread, 100, 1); }},
    {"GFLOP/s", 7, 0, on_hardware, [](Row r) { return figure(r.gflops); }},
    {"GB/s", 5, 7, on_hardware, [](Row r) { return figure(r.gbytes_per_s); }},
    {"roof", 4, 2, on_hardware, [](Row r) { return percent(r.roofline_percent, 1, 0); }},
});

bool is_shown(const Candidate& candidate, std::span<const Result> planned) {
  if (candidate.applies == nullptr) {
    Group named = as_group(planned);
    std::erase_if(named, [&](const Result* result) { return candidate.text(*result).empty(); });
    return group_by(named, candidate.text).size() > 1;
  }
  return std::ranges::any_of(planned, candidate.applies);
}

TerminalColumn sized(const Candidate& candidate, std::span<const Result> planned) {
  size_t width = std::max(candidate.width, candidate.title.size());
  if (candidate.width == 0) {
    for (const Result& result : planned) {
      width = std::max(width, candidate.text(result).size());
    }
  }
  return {candidate.title, candidate.text, width, candidate.width != 0};
}

}  // namespace

std::string TerminalColumn::pad(std::string_view cell) const {
  return right_aligned ? fmt::format("{:>{}}", cell, width) : fmt::format("{:<{}}", cell, width);
}

std::vector<TerminalColumn> choose_terminal_columns(std::span<const Result> planned, size_t width) {
  std::vector<TerminalColumn> columns;
  std::vector<int> ranks;
  size_t used = 0;
  for (const Candidate& candidate : candidates) {
    if (is_shown(candidate, planned)) {
      columns.push_back(sized(candidate, planned));
      ranks.push_back(candidate.rank);
      used += columns.back().width + 1;
    }
  }
  while (used > width && std::ranges::max(ranks) > 0) {
    const auto index = std::ranges::max_element(ranks) - ranks.begin();
    used -= columns[index].width + 1;
    columns.erase(columns.begin() + index);
    ranks.erase(ranks.begin() + index);
  }
  if (used + columns.size() <= width) {
    for (TerminalColumn& column : columns) {
      ++column.width;
    }
  }
  return columns;
}

std::string unlisted_details(const Problem& problem) {
  std::vector<std::string> details = split(problem_details(problem), ' ');
  std::erase_if(details, [](const std::string& detail) { return detail.ends_with("_packing=mn"); });
  return fmt::format("{}", fmt::join(details, " "));
}

}  // namespace gemmbench
