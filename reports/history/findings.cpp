#include "reports/history/findings.h"

#include <fmt/format.h>

#include <algorithm>

#include "reports/markdown.h"

namespace gemmbench {
namespace {

/// GitHub takes at most 65,536 characters in a comment.
constexpr int64_t most_rows = 50;

int64_t count_of(std::span<const Finding> findings, Level level) {
  return std::ranges::count(findings, level, &Finding::level);
}

std::string table(std::span<const Finding> findings, Level level, std::string_view heading) {
  const int64_t count = count_of(findings, level);
  if (count == 0) {
    return "";
  }
  std::string text = fmt::format(
      "\n### {} ({})\n\n| Case | Device | Change | Since | Also changed |\n|---|---|---|---|---|\n",
      heading, count);
  int64_t shown = 0;
  for (const Finding& finding : findings) {
    if (finding.level == level && shown++ < most_rows) {
      for (const std::string& cell :
           {finding.name, finding.device, finding.change, finding.since, finding.cause}) {
        text += fmt::format("| {} ", markdown_text(cell));
      }
      text += "|\n";
    }
  }
  return count > most_rows ? text + fmt::format("\nAnd {} more.\n", count - most_rows) : text;
}

}  // namespace

bool has_alerts(std::span<const Finding> findings) {
  return count_of(findings, Level::alert) > 0;
}

std::string findings_markdown(std::span<const Finding> findings, const std::string& context) {
  const int64_t alerts = count_of(findings, Level::alert);
  const std::string verdict = alerts == 0
                                  ? "no regressions"
                                  : fmt::format("{} regression{}", alerts, alerts == 1 ? "" : "s");
  return fmt::format("## gemmbench: {}\n\n{}\n", verdict, markdown_text(context)) +
         table(findings, Level::alert, "Regressions") + table(findings, Level::suspect, "Suspect") +
         table(findings, Level::improved, "Improved") + table(findings, Level::normal, "Notes");
}

}  // namespace gemmbench
