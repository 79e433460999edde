#include "reports/terminal.h"

#include <fmt/format.h>
#include <sys/ioctl.h>

#include <algorithm>
#include <cmath>
#include <cstdlib>

#include "harness/gemm/text.h"
#include "reports/grouping.h"
#include "reports/printable.h"
#include "reports/series.h"
#include "reports/summary.h"

namespace gemmbench {
namespace {

constexpr size_t table_width = 120;
constexpr size_t max_remark_lines = 32;

constexpr std::string_view erase_line = "\r\x1b[K";
constexpr std::string_view bold = "1";
constexpr std::string_view dim = "2";
constexpr std::string_view red = "1;31";
constexpr std::string_view green = "32";
constexpr std::string_view yellow = "33";
constexpr std::string_view cyan = "36";

std::string_view style_of(const Result& result) {
  if (fails_unexpectedly(result)) {
    return red;
  }
  if (result.status == Status::unsupported || !result.expected.empty()) {
    return yellow;
  }
  return result.status == Status::pass && result.mode == Mode::hardware ? green : cyan;
}

bool colour_allowed() {
  const char* no_color = std::getenv("NO_COLOR");
  return no_color == nullptr || *no_color == '\0';
}

size_t window_width(std::FILE* out) {
  winsize window{};
  return ioctl(fileno(out), TIOCGWINSZ, &window) == 0 && window.ws_col > 0 ? window.ws_col : 80;
}

std::string clock_time(double seconds) {
  const int64_t whole = std::llround(std::clamp(seconds, 0.0, 1e9));
  if (whole >= 3600) {
    return fmt::format("{}:{:02}:{:02}", whole / 3600, whole / 60 % 60, whole % 60);
  }
  return fmt::format("{}:{:02}", whole / 60, whole % 60);
}

/// `text` under a row, broken at spaces to fit the table; nothing if it is empty.
std::string paragraph(std::string_view label, std::string_view text) {
  constexpr std::string_view indent = "    ";
  constexpr size_t room = table_width - indent.size();
  const std::string whole = fmt::format("{}{}", label, printable(trim(text)));
  std::string_view rest = trim(text).empty() ? std::string_view() : whole;
  std::string out;
  for (size_t lines = 0; !rest.empty(); ++lines) {
    if (lines == max_remark_lines) {
      return fmt::format("{}{}... (the rest is in the JSON and CSV outputs)\n", out, indent);
    }
    size_t end = std::min(rest.find('\n'), rest.size());
    // An indented line is a map or a command, which must stay whole.
    if (end > room && !rest.starts_with(' ')) {
      const size_t space = rest.rfind(' ', room);
      end = std::min(end, space != std::string_view::npos ? space : rest.find(' '));
    }
    out += fmt::format("{}{}\n", indent, rest.substr(0, end));
    rest.remove_prefix(std::min(end + 1, rest.size()));
  }
  return out;
}

std::string describe_devices(std::span<const Result> planned) {
  const auto kernel_key = [](const Result& result) { return result.kernel; };
  std::string out;
  for (Group& device : group_by(as_group(planned), device_key)) {
    const Result& first = *device.front();
    std::string line = fmt::format("{}: {}", first.backend, describe_device(first));
    std::erase_if(device, [](const Result* result) { return result->kernel.empty(); });
    if (group_by(device, kernel_key).size() == 1) {
      line += fmt::format(", kernel {}", device.front()->kernel);
    }
    out += printable_line(line) + "\n";
  }
  return out;
}

std::string describe_steps(const Run& run) {
  const std::vector<StepTime> steps = step_times(run);
  const auto label = [](const StepTime& step) {
    return printable_line(fmt::format("{} on {}", step.model, step.backend));
  };
  size_t width = 0;
  for (const StepTime& step : steps) {
    width = std::max(width, label(step).size());
  }
  std::string out;
  const StepTime* previous = nullptr;
  for (const StepTime& step : steps) {
    if (previous == nullptr || label(*previous) != label(step) || previous->device != step.device) {
      out += fmt::format("\n  {:<{}}", label(step), width);
    }
    out += fmt::format("   {}{:>7}", step.tokens ? fmt::format("D={}: ", *step.tokens) : "",
                       format_seconds(step.seconds));
    previous = &step;
  }
  return out.empty() ? "" : "\nGEMM time of one step (time x count):" + out + "\n";
}

std::string describe_winners(const Run& run) {
  std::string out;
  for (const Winner& winner : fastest_kernels(run)) {
    const Result& best = *winner.fastest;
    std::string line = fmt::format("{} on {}: {}, {}", describe_workload(best.workload),
                                   best.backend, best.kernel, format_seconds(*best.time_s));
    if (const Result* next = winner.runner_up; next != nullptr) {
      line +=
          fmt::format(" ({} takes {:.2f}x as long)", next->kernel, *next->time_s / *best.time_s);
    } else {
      line += fmt::format(" (the only one timed, of {})", winner.kernels);
    }
    out += "  " + printable_line(line) + "\n";
  }
  return out.empty() ? "" : "\nFastest right kernel:\n" + out;
}

std::string describe_mended(const Run& run) {
  Group mended = as_group(run.results);
  std::erase_if(mended, [](const Result* result) { return !no_longer_fails(*result); });
  std::string out;
  for (const Group& cases : group_by(mended, [](const Result& one) { return one.expected; })) {
    out += fmt::format("  {}: {}{}\n", printable_line(cases.front()->expected),
                       printable_line(series_name(*cases.front())),
                       cases.size() > 1 ? fmt::format(" and {} more", cases.size() - 1) : "");
  }
  return out.empty() ? "" : "\nListed by --expect, but no longer failing:\n" + out;
}

}  // namespace

TerminalReport::TerminalReport(std::FILE* out, bool interactive)
    : out_(out), interactive_(interactive), colour_(interactive && colour_allowed()) {}

void TerminalReport::begin(std::span<const Result> planned) {
  const size_t width = std::max(table_width, interactive_ ? window_width(out_) : 0);
  // The status comes last, so that the rare long one disturbs no other column.
  size_t status_width = std::string_view("compiled").size();
  for (const Result& result : planned) {
    status_width = std::max(status_width, verdict(result).size());
  }
  columns_ = choose_terminal_columns(planned, width - status_width - 1);
  std::string titles;
  for (const TerminalColumn& column : columns_) {
    titles += column.pad(column.title) + " ";
  }
  print(describe_devices(planned) + "\n" + styled(bold, titles + " status") + "\n");
}

void TerminalReport::progress(std::string_view activity, int64_t done, int64_t total,
                              std::optional<double> seconds_left) {
  if (!interactive_) {
    return;
  }
  const bool known = seconds_left && std::isfinite(*seconds_left);
  const std::string line = fmt::format(
      "[{}/{}{}] {}", done, total, known ? fmt::format(", {} left", clock_time(*seconds_left)) : "",
      printable_line(activity));
  // A line that wraps could not be erased.
  print(styled(dim, shortened(line, window_width(out_) - 1)));
}

void TerminalReport::row(const Result& result) {
  const Result shown = without_false_speed(result);
  std::string line;
  for (const TerminalColumn& column : columns_) {
    line += column.pad(column.text(shown)) + " ";
  }
  print(line + " " + styled(style_of(result), verdict(result).append(expectation_remark(result))) +
        "\n" + remarks(result));
}

void TerminalReport::end(const Run& run) {
  const auto emulated = [](const Result& result) { return result.mode == Mode::emulated; };
  std::string out = describe_winners(run) + describe_steps(run) + describe_mended(run) + "\n";
  if (std::ranges::any_of(run.results, emulated)) {
    out += "Emulated cases did not run on hardware, and have no measured time.\n";
  }
  out += styled(std::ranges::any_of(run.results, fails_unexpectedly) ? red : bold,
                describe_counts(run));
  print(out + fmt::format(". Took {}; seed {}.\n", format_seconds(run.info.wall_s), run.info.seed));
}

std::string TerminalReport::remarks(const Result& result) const {
  std::string context = paragraph("with ", unlisted_details(result.workload.problem));
  context += paragraph("illegal as it stands: ", result.illegal_reason);
  context += paragraph("plan: ", result.legal_as_is ? result.plan : "");
  context += paragraph("checked: ", result.checked_shape);
  context +=
      paragraph(no_longer_fails(result) ? "was expected to fail: " : "expected: ", result.expected);
  std::string out = styled(dim, context) + paragraph("", result.message);
  out += paragraph("", result.diagnosis);
  if (is_failure(result.status) && !result.rerun.empty()) {
    // On one line however long, so that it can be copied.
    out += fmt::format("    rerun: {}\n", printable_line(result.rerun));
  }
  return out;
}

std::string TerminalReport::styled(std::string_view style, std::string_view text) const {
  return colour_ && !text.empty() ? fmt::format("\x1b[{}m{}\x1b[0m", style, text)
                                  : std::string(text);
}

void TerminalReport::print(std::string_view lines) {
  // A closed pipe must not stop the run before its files are written, so errors are ignored.
  const std::string text = fmt::format("{}{}", interactive_ ? erase_line : "", lines);
  std::fwrite(text.data(), 1, text.size(), out_);
  std::fflush(out_);
}

}  // namespace gemmbench
