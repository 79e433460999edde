#include "reports/job.h"

#include <fmt/format.h>
#include <re2/re2.h>

#include <cmath>
#include <ctime>
#include <map>
#include <utility>

#include "harness/gemm/hash.h"
#include "harness/gemm/text.h"

namespace gemmbench {
namespace {

/// The options that change no case, and whether each takes a value. A test holds this to the help.
const std::map<std::string, bool> per_night_options = {
    {"--dump", true},   {"--history", true}, {"--keep", true},    {"--label", true},
    {"--output", true}, {"--push", true},    {"--resume", false}, {"--seed", true},
    {"--shard", true},  {"--verbose", false}};

/// The command's arguments but for those, each as it is quoted there and after a space.
std::string steady_command(const RunInfo& info) {
  static const RE2 shell_word(R"(((?:'[^']*'|\\.|\S)+))", RE2::Latin1);
  std::string steady;
  re2::StringPiece rest(info.command);
  bool is_left_out = true;  // The first word is the program.
  for (std::string word; RE2::FindAndConsume(&rest, shell_word, &word);) {
    if (std::exchange(is_left_out, false)) {
      continue;
    }
    const size_t equals = word.find('=');
    const auto option = per_night_options.find(replace_all(word.substr(0, equals), "'", ""));
    if (option == per_night_options.end()) {
      steady += " " + word;
    } else {
      is_left_out = option->second && equals == std::string::npos;
    }
  }
  return steady;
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
