#pragma once

#include <optional>
#include <string>

namespace gemmbench {

/// What a push needs of libcurl. That brings some thirty libraries, which take longer to load than
/// all the others together, so it is in a module that only a push opens.
struct HttpClient {
  bool (*is_url)(const std::string& text);
  /// Why the PUT failed, or nothing.
  std::optional<std::string> (*put)(const std::string& url, const std::string& content_type,
                                    const std::string& body);
};

}  // namespace gemmbench

/// The module's one symbol.
extern "C" [[gnu::visibility("default")]] const gemmbench::HttpClient* gemmbench_http_client();
