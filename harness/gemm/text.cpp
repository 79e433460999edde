#include "harness/gemm/text.h"

#include <fmt/format.h>

#include <algorithm>
#include <cctype>
#include <charconv>
#include <cmath>
#include <numeric>

#include "harness/gemm/errors.h"

namespace gemmbench {
namespace {

template <class Number>
Number parse(std::string_view text, std::string_view what, std::string_view expected) {
  std::string_view digits = trim(text);
  if (digits.starts_with('+')) {
    digits.remove_prefix(1);
  }
  Number value{};
  const auto [end, error] = std::from_chars(digits.begin(), digits.end(), value);
  if (error == std::errc::result_out_of_range) {
    throw InputError(fmt::format("{} is out of range: '{}'", what, text));
  }
  if (error != std::errc{} || end != digits.end() || !std::isfinite(static_cast<double>(value))) {
    throw InputError(fmt::format("{} must be {}, not '{}'", what, expected, text));
  }
  return value;
}

size_t edit_distance(std::string_view from, std::string_view to) {
  std::vector<size_t> row(to.size() + 1);
  std::iota(row.begin(), row.end(), 0);
  for (const char letter : from) {
    size_t diagonal = row[0]++;
    for (size_t j = 1; j <= to.size(); ++j) {
      const size_t replaced = diagonal + (letter == to[j - 1] ? 0 : 1);
      diagonal = row[j];
      row[j] = std::min({replaced, row[j] + 1, row[j - 1] + 1});
    }
  }
  return row.back();
}

std::string three_digits(double value, std::string_view unit) {
  const int decimals = value >= 99.95 ? 0 : (value >= 9.995 ? 1 : 2);
  return fmt::format("{:.{}f} {}", value, decimals, unit);
}

}  // namespace

std::string_view trim(std::string_view text) {
  constexpr std::string_view space = " \t\r\n";
  text.remove_prefix(std::min(text.find_first_not_of(space), text.size()));
  return text.substr(0, text.find_last_not_of(space) + 1);
}

std::string to_lower(std::string_view text) {
  std::string lower(text);
  std::ranges::transform(lower, lower.begin(), [](unsigned char c) { return std::tolower(c); });
  return lower;
}

std::string replace_all(std::string text, std::string_view from, std::string_view to) {
  for (size_t at = text.find(from); at != std::string::npos; at = text.find(from, at + to.size())) {
    text.replace(at, from.size(), to);
  }
  return text;
}

std::vector<std::string> split(std::string_view text, char separator) {
  std::vector<std::string> pieces;
  for (size_t start = 0; start <= text.size();) {
    const size_t end = std::min(text.find(separator, start), text.size());
    pieces.emplace_back(trim(text.substr(start, end - start)));
    start = end + 1;
  }
  return pieces;
}

int64_t parse_integer(std::string_view text, std::string_view what) {
  return parse<int64_t>(text, what, "a whole number");
}

double parse_number(std::string_view text, std::string_view what) {
  return parse<double>(text, what, "a number");
}

int64_t parse_bytes(std::string_view text, std::string_view what) {
  const std::string lower = to_lower(trim(text));
  const size_t split_at = std::min(lower.find_first_not_of("0123456789. "), lower.size());
  const std::string_view unit = std::string_view(lower).substr(split_at);
  const size_t power = unit.empty() ? 0 : std::string_view("bkmgt").find(unit[0]);
  const std::string_view rest = unit.substr(unit.empty() ? 0 : 1);
  if (split_at == 0 || power == std::string_view::npos ||
      !(rest.empty() || rest == "b" || rest == "ib")) {
    throw InputError(fmt::format("{} must be a size such as 512M or 4G, not '{}'", what, text));
  }
  const double bytes =
      std::ldexp(parse_number(lower.substr(0, split_at), what), 10 * static_cast<int>(power));
  if (bytes >= 0x1p62) {
    throw InputError(fmt::format("{} is out of range: '{}'", what, text));
  }
  return static_cast<int64_t>(bytes);
}

std::string unknown_name(std::string_view what, std::string_view name,
                         const std::vector<std::string>& known) {
  constexpr size_t longest_name = 80;
  constexpr size_t longest_list = 40;
  name = name.substr(0, longest_name);
  const std::string lower = to_lower(name);
  const std::string* nearest = nullptr;
  size_t least = std::max<size_t>(2, name.size() / 3) + 1;
  for (const std::string& candidate : known) {
    const size_t distance = edit_distance(lower, to_lower(candidate));
    if (distance < least) {
      least = distance;
      nearest = &candidate;
    }
  }
  if (nearest != nullptr) {
    return fmt::format("unknown {} '{}'; did you mean '{}'?", what, name, *nearest);
  }
  if (known.empty()) {
    return fmt::format("unknown {} '{}'; there are none", what, name);
  }
  const auto shown = static_cast<ptrdiff_t>(std::min(known.size(), longest_list));
  return fmt::format("unknown {} '{}'; choose from {}{}", what, name,
                     fmt::join(known.begin(), known.begin() + shown, ", "),
                     known.size() > longest_list ? ", ..." : "");
}

std::string format_bytes(double bytes) {
  if (bytes < 1024) {
    return fmt::format("{:.0f} B", bytes);
  }
  for (const std::string_view unit : {"KiB", "MiB", "GiB"}) {
    bytes /= 1024;
    if (bytes < 1024) {
      return three_digits(bytes, unit);
    }
  }
  return three_digits(bytes / 1024, "TiB");
}

std::string format_seconds(double seconds) {
  for (const std::string_view unit : {"s", "ms", "us"}) {
    if (seconds >= 0.9995) {
      return three_digits(seconds, unit);
    }
    seconds *= 1000;
  }
  return three_digits(seconds, "ns");
}

std::string shell_quote(std::string_view word) {
  const auto plain = [](unsigned char c) {
    return std::isalnum(c) != 0 || std::string_view("%+,-./:=@_").find(c) != std::string::npos;
  };
  if (!word.empty() && std::ranges::all_of(word, plain)) {
    return std::string(word);
  }
  return "'" + replace_all(std::string(word), "'", R"('\'')") + "'";
}

}  // namespace gemmbench
