#include "reports/markdown.h"

#include <fmt/format.h>

#include <algorithm>
#include <cctype>
#include <unordered_map>

#include "harness/gemm/outcome.h"
#include "harness/gemm/text.h"
#include "reports/grouping.h"
#include "reports/printable.h"
#include "reports/series.h"
#include "reports/summary.h"

namespace gemmbench {
namespace {

using Cells = std::vector<std::string>;

std::string table_line(const Cells& cells) {
  return fmt::format("| {} |\n", fmt::join(cells, " | "));
}

std::string table_head(const Cells& titles) {
  return table_line(titles) + table_line(Cells(titles.size(), "---"));
}

/// A compiler can print pages, and an issue holds 65,536 characters.
std::string reason(std::string_view text) {
  return markdown_text(shortened(printable_line(text), 240));
}

std::string measured_outcome(const Result& result) {
  if (result.status == Status::compiled) {
    return "Compiles; not checked";
  }
  if (result.status != Status::pass) {
    return fmt::format("No: {}{}{}{}{}", to_string(result.status), expectation_remark(result),
                       result.mode == Mode::emulated ? " (emulated)" : "",
                       result.message.empty() ? "" : ": ", reason(result.message));
  }
  std::string text = result.mode == Mode::hardware ? "Yes" : "Emulated only: right";
  if (is_timed(result)) {
    text += ": " + format_seconds(*result.time_s);
    if (result.gflops) {
      text += fmt::format(", {} GFLOP/s", format_figure(*result.gflops));
    }
  }
  if (!result.checked_shape.empty()) {
    text += fmt::format(" (checked: {})", reason(result.checked_shape));
  }
  return text;
}

std::string outcome(const Result& result) {
  if (result.expected.empty()) {
    return measured_outcome(result);
  }
  return fmt::format("{}. {}: {}", measured_outcome(result),
                     no_longer_fails(result) ? "**No longer fails**" : "Known",
                     reason(result.expected));
}

std::string legality(const Result& result) {
  if (!result.legal_as_is) {
    return "";
  }
  return *result.legal_as_is ? "Legal" : "No: " + reason(result.illegal_reason);
}

/// One line for each kernel, unless they all say the same.
std::string cell(const Group& kernels, std::string (*describe)(const Result&)) {
  if (kernels.empty()) {
    return "not run";
  }
  if (group_by(kernels, describe).size() == 1) {
    return describe(*kernels.front());
  }
  Cells lines;
  for (const Result* result : kernels) {
    if (const std::string text = describe(*result); !text.empty()) {
      lines.push_back(fmt::format("{}: {}", markdown_text(result->kernel), text));
    }
  }
  return fmt::format("{}", fmt::join(lines, "<br>"));
}

struct Column {
  std::string key;
  std::string title;
  std::string (*describe)(const Result&);
};

std::vector<Column> backend_columns(const Group& results) {
  std::vector<Column> columns;
  for (const Group& device : group_by(results, device_key)) {
    const Result& first = *device.front();
    const std::string backend = markdown_text(first.backend);
    if (std::ranges::any_of(device, [](const Result* r) { return r->legal_as_is.has_value(); })) {
      columns.push_back({device_key(first), backend + ": legal as it stands", legality});
    }
    columns.push_back({device_key(first),
                       fmt::format("{}<br>{}", backend, markdown_text(describe_device(first))),
                       outcome});
  }
  return columns;
}

std::string tracker(const Run& run) {
  const Group results = as_group(run.results);
  const std::vector<Column> columns = backend_columns(results);
  Cells titles = {"Name", "Shape", "Types", "Layout"};
  for (const Column& column : columns) {
    titles.push_back(column.title);
  }
  std::string out = table_head(titles);
  for (const Group& row : group_by(results, row_key)) {
    const Workload& workload = row.front()->workload;
    const Problem& problem = workload.problem;
    Cells cells = {markdown_text(workload.name), to_string(problem.shape()), types_of(problem),
                   std::string(trim(layout_of(problem) + " " + problem_details(problem)))};
    std::unordered_map<std::string, Group> by_device;
    for (const Result* result : row) {
      by_device[device_key(*result)].push_back(result);
    }
    for (const Column& column : columns) {
      cells.push_back(cell(by_device[column.key], column.describe));
    }
    out += table_line(cells);
  }
  return out;
}

std::string steps(const Run& run) {
  std::string lines;
  for (const StepTime& step : step_times(run)) {
    lines += table_line({markdown_text(step.model), markdown_text(step.backend),
                         step.tokens ? std::to_string(*step.tokens) : "",
                         fmt::format("{:.0f}", step.gemms), format_seconds(step.seconds)});
  }
  const Cells titles = {"Model", "Backend", "D", "GEMMs", "GEMM time of one step"};
  return lines.empty() ? "" : "\n" + table_head(titles) + lines;
}

std::string reruns(const Run& run) {
  std::string commands;
  for (const Result& result : run.results) {
    if (is_failure(result.status) && !result.rerun.empty()) {
      // An indented block has no fence that its content could close.
      commands += fmt::format("    {}\n", printable_line(result.rerun));
    }
  }
  return commands.empty() ? "" : "\nTo run the failures again:\n\n" + commands;
}

}  // namespace

std::string markdown_text(std::string_view text) {
  const std::string line = printable_line(text);
  const auto in_word = [&](size_t at) {
    return at < line.size() && std::isalnum(static_cast<unsigned char>(line[at])) != 0;
  };
  std::string out;
  for (size_t at = 0; at < line.size(); ++at) {
    const char c = line[at];
    const bool is_markup = std::string_view("\\`*[]<>|~&$").find(c) != std::string_view::npos ||
                           (c == '_' && !(in_word(at - 1) && in_word(at + 1))) ||
                           line.compare(at, 3, "://") == 0;
    if (is_markup) {
      out += '\\';
    }
    out += c;
    // GitHub finds mentions and references after escapes are undone; a zero-width space parts them.
    if ((c == '@' || c == '#') && in_word(at + 1)) {
      out += "&#8203;";
    }
  }
  return out;
}

std::string results_markdown(const Run& run) {
  const RunInfo& info = run.info;
  std::string out = fmt::format("{}. gemmbench {} on {}, {}, seed {}", describe_counts(run),
                                markdown_text(info.version), markdown_text(info.host),
                                markdown_text(info.date), info.seed);
  for (const auto& [key, value] : info.labels) {
    out += fmt::format(", {}={}", markdown_text(key), markdown_text(value));
  }
  return out + ".\n\n" + tracker(run) + steps(run) + reruns(run);
}

}  // namespace gemmbench
