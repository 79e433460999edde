#include "reports/printable.h"

#include <fmt/format.h>

#include <algorithm>
#include <nlohmann/json.hpp>

namespace gemmbench {

std::string valid_utf8(std::string_view text) {
  if (std::ranges::all_of(text, [](unsigned char byte) { return byte < 0x80; })) {
    return std::string(text);
  }
  using nlohmann::json;
  return json::parse(json(text).dump(-1, ' ', false, json::error_handler_t::replace));
}

std::string printable(std::string_view text) {
  const std::string valid = valid_utf8(text);
  std::string out;
  for (std::string_view rest = valid; !rest.empty();) {
    const auto byte = static_cast<unsigned char>(rest[0]);
    size_t length = 1;
    if ((byte < 0x20 && byte != '\n' && byte != '\t') || byte == 0x7f) {
      out += fmt::format("\\x{:02x}", byte);
    } else if (byte == 0xc2 && static_cast<unsigned char>(rest[1]) < 0xa0) {
      // The C1 controls, which some terminals obey.
      out += fmt::format("\\x{:02x}", static_cast<unsigned char>(rest[1]));
      length = 2;
    } else if (rest.starts_with("\uFFFE") || rest.starts_with("\uFFFF")) {
      out += "\uFFFD";
      length = 3;
    } else {
      out += rest[0];
    }
    rest.remove_prefix(length);
  }
  return out;
}

std::string printable_line(std::string_view text) {
  std::string line = printable(text);
  std::ranges::replace_if(line, [](char c) { return c == '\n' || c == '\t'; }, ' ');
  return line;
}

std::string shortened(std::string_view text, size_t limit) {
  constexpr std::string_view ellipsis = "...";
  size_t characters = 0;
  size_t cut = 0;
  for (size_t at = 0; at < text.size(); ++at) {
    if ((static_cast<unsigned char>(text[at]) & 0xc0) == 0x80) {
      continue;
    }
    if (characters + ellipsis.size() <= limit) {
      cut = at;
    }
    if (++characters > limit) {
      return fmt::format("{}{}", text.substr(0, cut), ellipsis);
    }
  }
  return std::string(text);
}

}  // namespace gemmbench
