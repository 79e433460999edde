#include "reports/exporter/push.h"

#include <fmt/format.h>
#include <re2/re2.h>

#include <algorithm>

#include "harness/gemm/errors.h"
#include "harness/gemm/hash.h"
#include "reports/job.h"
#include "reports/printable.h"
#include "reports/prometheus.h"

namespace gemmbench {
namespace {

/// The group goes by a hash, since a name may hold what a path cannot.
std::string group_url(std::string url, const RunInfo& info) {
  if (url.find("/metrics/job") != std::string::npos) {
    return url;
  }
  const std::string query = url.substr(std::min(url.find('?'), url.size()));
  url.resize(url.size() - query.size());
  url.erase(url.find_last_not_of('/') + 1);
  const std::string machine = label_of(info, "job").empty() ? info.host : "";
  return fmt::format("{}/metrics/job/gemmbench/instance/{}{}", url,
                     hash_text(suite_of(info) + '\n' + machine), query);
}

}  // namespace

std::string without_credentials(std::string text) {
  static const RE2 credentials(R"((?i)(https?://)[^/\s]*@)");
  static const RE2 query(R"((?i)(https?://[^?\s']*)\?[^\s']*)");
  RE2::GlobalReplace(&text, credentials, "\\1");
  RE2::GlobalReplace(&text, query, "\\1");
  return text;
}

void check_gateway_url(const HttpClient& http, const std::string& url) {
  if (!RE2::PartialMatch(url, "(?i)^https?://") || !http.is_url(url)) {
    throw InputError("--push needs a URL such as http://localhost:9091");
  }
}

void push_metrics(const HttpClient& http, const std::string& url, const Run& run) {
  if (const auto failure = http.put(group_url(url, run.info), "text/plain; version=0.0.4",
                                    results_prometheus(run))) {
    throw InputError(
        fmt::format("cannot push to {}: {}", without_credentials(url), printable_line(*failure)));
  }
}

}  // namespace gemmbench
