#include "reports/job.h"

#include <fmt/format.h>
#include <re2/re2.h>

#include <cmath>
#include <ctime>

#include "harness/gemm/hash.h"

namespace gemmbench {
namespace {

std::string steady_command(const RunInfo& info) {
  static const RE2 varying(
      R"(^(?:'[^']*'|\S)+| --resume| --verbose|)"
      R"( (?:--(?:label|seed|shard|output|history|push|keep|dump)[ =](?:'[^']*'|\S)+)"
      R"(|'--(?:label|output|history|push|keep|dump)=[^']*'(?:'[^']*'|\S)*))");
  std::string command = info.command;
  RE2::GlobalReplace(&command, varying, "");
  return command;
}

std::string shard_suffix(const RunInfo& info) {
  return info.shard_count > 1 ? fmt::format(" {}/{}", info.shard, info.shard_count) : "";
}

}  // namespace

std::string job_of(const RunInfo& info) {
  const std::string label = label_of(info, "job");
  return (label.empty() ? steady_command(info) : label) + shard_suffix(info);
}

std::string suite_of(const RunInfo& info) {
  const std::string label = label_of(info, "job");
  return (label.empty() ? hash_text(steady_command(info)).substr(0, 8) : label) +
         shard_suffix(info);
}

std::string label_of(const RunInfo& info, const std::string& key) {
  const auto found = info.labels.find(key);
  return found == info.labels.end() ? "" : found->second;
}

double unix_seconds(const std::string& date) {
  std::tm parts{};
  return strptime(date.c_str(), "%Y-%m-%dT%H:%M:%S", &parts) != nullptr
             ? static_cast<double>(timegm(&parts))
             : NAN;
}

bool is_utc_date(const std::string& date) {
  return RE2::FullMatch(date, R"(\d{4}-\d\d-\d\dT\d\d:\d\d:\d\dZ)") &&
         !std::isnan(unix_seconds(date));
}

}  // namespace gemmbench
