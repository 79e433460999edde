#include "reports/exporter/push.h"

#include <curl/curl.h>
#include <fmt/format.h>
#include <re2/re2.h>

#include <memory>

#include "harness/gemm/errors.h"
#include "harness/gemm/hash.h"
#include "reports/job.h"
#include "reports/printable.h"
#include "reports/prometheus.h"

namespace gemmbench {
namespace {

constexpr long deadline_s = 60;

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

size_t keep_start(char* data, size_t /*size*/, size_t count, void* text) {
  constexpr size_t most = 500;
  auto& kept = *static_cast<std::string*>(text);
  kept.append(data, std::min(count, most - kept.size()));
  return count;
}

}  // namespace

std::string without_credentials(std::string text) {
  static const RE2 credentials(R"((?i)(https?://)[^/\s]*@)");
  static const RE2 query(R"((?i)(https?://[^?\s']*)\?[^\s']*)");
  RE2::GlobalReplace(&text, credentials, "\\1");
  RE2::GlobalReplace(&text, query, "\\1");
  return text;
}

void check_gateway_url(const std::string& url) {
  const std::unique_ptr<CURLU, decltype(&curl_url_cleanup)> parts(curl_url(), curl_url_cleanup);
  if (!RE2::PartialMatch(url, "(?i)^https?://") ||
      curl_url_set(parts.get(), CURLUPART_URL, url.c_str(), 0) != CURLUE_OK) {
    throw InputError("--push needs a URL such as http://localhost:9091");
  }
}

void push_metrics(const std::string& url, const Run& run) {
  const std::string body = results_prometheus(run);
  const std::unique_ptr<CURL, decltype(&curl_easy_cleanup)> request(curl_easy_init(),
                                                                    curl_easy_cleanup);
  const std::unique_ptr<curl_slist, decltype(&curl_slist_free_all)> headers(
      curl_slist_append(nullptr, "Content-Type: text/plain; version=0.0.4"), curl_slist_free_all);
  CURL* const curl = request.get();
  std::string answer;
  curl_easy_setopt(curl, CURLOPT_URL, group_url(url, run.info).c_str());
  curl_easy_setopt(curl, CURLOPT_CUSTOMREQUEST, "PUT");
  curl_easy_setopt(curl, CURLOPT_HTTPHEADER, headers.get());
  curl_easy_setopt(curl, CURLOPT_POSTFIELDS, body.data());
  curl_easy_setopt(curl, CURLOPT_POSTFIELDSIZE_LARGE, static_cast<curl_off_t>(body.size()));
  curl_easy_setopt(curl, CURLOPT_NETRC, static_cast<long>(CURL_NETRC_OPTIONAL));
  curl_easy_setopt(curl, CURLOPT_TIMEOUT, deadline_s);
  curl_easy_setopt(curl, CURLOPT_WRITEFUNCTION, keep_start);
  curl_easy_setopt(curl, CURLOPT_WRITEDATA, &answer);
  const CURLcode code = curl_easy_perform(curl);
  long status = 0;
  curl_easy_getinfo(curl, CURLINFO_RESPONSE_CODE, &status);
  if (code != CURLE_OK || status / 100 != 2) {
    throw InputError(fmt::format(
        "cannot push to {}: {}", without_credentials(url),
        code != CURLE_OK ? curl_easy_strerror(code)
                         : fmt::format("HTTP status {}: {}", status, printable_line(answer))));
  }
}

}  // namespace gemmbench
