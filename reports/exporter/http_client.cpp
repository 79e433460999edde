#include "reports/exporter/http_client.h"

#include <curl/curl.h>
#include <fmt/format.h>

#include <algorithm>
#include <memory>

namespace gemmbench {
namespace {

constexpr long deadline_s = 60;

size_t keep_start(char* data, size_t /*size*/, size_t count, void* text) {
  constexpr size_t most = 500;
  auto& kept = *static_cast<std::string*>(text);
  kept.append(data, std::min(count, most - kept.size()));
  return count;
}

bool is_url(const std::string& text) {
  const std::unique_ptr<CURLU, decltype(&curl_url_cleanup)> parts(curl_url(), curl_url_cleanup);
  return curl_url_set(parts.get(), CURLUPART_URL, text.c_str(), 0) == CURLUE_OK;
}

std::optional<std::string> put(const std::string& url, const std::string& content_type,
                               const std::string& body) {
  const std::unique_ptr<CURL, decltype(&curl_easy_cleanup)> request(curl_easy_init(),
                                                                    curl_easy_cleanup);
  const std::unique_ptr<curl_slist, decltype(&curl_slist_free_all)> headers(
      curl_slist_append(nullptr, ("Content-Type: " + content_type).c_str()), curl_slist_free_all);
  CURL* const curl = request.get();
  std::string answer;
  curl_easy_setopt(curl, CURLOPT_URL, url.c_str());
  curl_easy_setopt(curl, CURLOPT_CUSTOMREQUEST, "PUT");
  curl_easy_setopt(curl, CURLOPT_HTTPHEADER, headers.get());
  curl_easy_setopt(curl, CURLOPT_POSTFIELDS, body.data());
  curl_easy_setopt(curl, CURLOPT_POSTFIELDSIZE_LARGE, static_cast<curl_off_t>(body.size()));
  curl_easy_setopt(curl, CURLOPT_NETRC, static_cast<long>(CURL_NETRC_OPTIONAL));
  curl_easy_setopt(curl, CURLOPT_TIMEOUT, deadline_s);
  curl_easy_setopt(curl, CURLOPT_WRITEFUNCTION, keep_start);
  curl_easy_setopt(curl, CURLOPT_WRITEDATA, &answer);
  if (const CURLcode code = curl_easy_perform(curl); code != CURLE_OK) {
    return curl_easy_strerror(code);
  }
  long status = 0;
  curl_easy_getinfo(curl, CURLINFO_RESPONSE_CODE, &status);
  return status / 100 == 2 ? std::nullopt
                           : std::optional(fmt::format("HTTP status {}: {}", status, answer));
}

}  // namespace
}  // namespace gemmbench

const gemmbench::HttpClient* gemmbench_http_client() {
  static constexpr gemmbench::HttpClient client{gemmbench::is_url, gemmbench::put};
  return &client;
}
