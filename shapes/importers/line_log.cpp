#include "shapes/importers/line_log.h"

#include <fmt/format.h>
#include <re2/re2.h>

#include <array>
#include <unordered_map>

#include "harness/gemm/errors.h"
#include "harness/gemm/text.h"
#include "shapes/importers/miopen_driver.h"
#include "shapes/importers/onednn_verbose.h"
#include "shapes/importers/rocm_bench.h"
#include "shapes/importers/tunable_op.h"
#include "shapes/row.h"

namespace gemmbench {
namespace {

constexpr auto formats = std::to_array<LineFormat>({
    {find_onednn_call, read_onednn_call},
    {find_rocm_command, read_rocm_command, rocm_command_essence},
    {find_miopen_command, read_miopen_command},
    {find_rocm_profile, read_rocm_profile},
    {find_tunable_op, read_tunable_op},
});

struct Call {
  const LineFormat* format;
  std::string_view text;
};

std::optional<Call> find_call(std::string_view line) {
  if (!line.starts_with('#')) {
    for (const LineFormat& format : formats) {
      if (const auto text = format.find(line)) {
        return Call{&format, *text};
      }
    }
  }
  return std::nullopt;
}

/// The number in "  12 call", where nothing else precedes the call's first word. Ten digits or more
/// are a time.
std::optional<int64_t> leading_count(std::string_view line, std::string_view call) {
  const size_t digits = line.find_first_not_of("0123456789");
  if (digits == 0 || digits > 9 || (line[digits] != ' ' && line[digits] != '\t')) {
    return std::nullopt;
  }
  const std::string_view rest = trim(line.substr(digits));
  const std::string_view before = rest.substr(0, std::max(rest.data(), call.data()) - rest.data());
  if (before.find_first_of(" \t") != std::string_view::npos && before != "- ") {
    return std::nullopt;
  }
  return parse_integer(line.substr(0, digits), "the count");
}

/// The lines of an input, trimmed and without a logger's colours or a web page's no-break spaces,
/// with continued ones joined.
class JoinedLines {
 public:
  explicit JoinedLines(Input& input) : input_(input) {}

  std::optional<std::string_view> next() {
    const auto first = next_plain();
    if (!first) {
      return std::nullopt;
    }
    number_ = input_.line_number();
    std::string_view piece = trim(*first);
    const bool is_map = piece.starts_with("- {");
    const auto goes_on = [&] {
      return is_map ? piece.find('}') == std::string_view::npos &&
                          (piece.ends_with(',') || piece.ends_with('{') || piece.empty())
                    : piece.ends_with('\\');
    };
    if (piece.starts_with('#') || !goes_on()) {
      return piece;
    }
    joined_.clear();
    while (goes_on() && joined_.size() < Input::max_line_bytes) {
      joined_.append(piece.substr(0, piece.size() - (is_map ? 0 : 1))).push_back(' ');
      const auto more = next_plain();
      piece = trim(more.value_or(""));
      if (!more) {
        break;
      }
    }
    return joined_.append(piece);
  }

  /// Where the last one began.
  int64_t number() const { return number_; }

 private:
  std::optional<std::string_view> next_plain() {
    static const RE2 colour(R"(\x1b\[[0-9;]*[mK])", RE2::Latin1);
    static const RE2 no_break_space(R"(\xc2\xa0)", RE2::Latin1);
    const auto line = input_.next_line();
    if (!line || (line->find('\x1b') == std::string_view::npos &&
                  line->find('\xa0') == std::string_view::npos)) {
      return line;
    }
    plain_ = *line;
    RE2::GlobalReplace(&plain_, colour, "");
    RE2::GlobalReplace(&plain_, no_break_space, " ");
    return plain_;
  }

  Input& input_;
  std::string plain_;
  std::string joined_;
  int64_t number_ = 0;
};

/// Reads each distinct call once, in bounded memory.
class CallCache {
 public:
  CallCache(Catalog& catalog, Tally& tally) : catalog_(catalog), tally_(tally) {}

  const Tally::Entry& entry_of(const Call& call, int64_t line) {
    const Digest digest(call.text);
    Recent& recent = recents_[Digest::Hash()(digest) % recent_slots];
    if (recent.entry == nullptr || recent.digest != digest) {
      const Digest key =
          call.format->essence != nullptr ? Digest(call.format->essence(call.text)) : digest;
      const auto known = entries_.find(key);
      recent = {digest, known != entries_.end() ? &known->second : &read(call, key, line)};
    }
    return *recent.entry;
  }

 private:
  static constexpr size_t recent_slots = size_t{1} << 14;
  static constexpr size_t max_entries = max_rows + max_rows / 8;
  /// A call may stand for thousands of rows.
  static constexpr size_t max_positions = 4 * max_rows;

  struct Recent {
    Digest digest;
    const Tally::Entry* entry = nullptr;
  };

  const Tally::Entry& read(const Call& call, const Digest& key, int64_t line) {
    Reading reading;
    catalog_.at_line(line, [&] { call.format->read(call.text, reading); });
    if (entries_.size() > max_entries || positions_ > max_positions) {
      entries_.clear();
      std::ranges::fill(recents_, Recent());
      positions_ = 0;
    }
    positions_ += reading.rows.size() + reading.left_out.size();
    return entries_.emplace(key, tally_.record(reading, line)).first->second;
  }

  Catalog& catalog_;
  Tally& tally_;
  std::unordered_map<Digest, Tally::Entry, Digest::Hash> entries_;  ///< by essence
  std::vector<Recent> recents_{recent_slots};                       ///< by exact text
  size_t positions_ = 0;
};

}  // namespace

bool is_line_log(std::string_view head) {
  Input input("", head);
  JoinedLines lines(input);
  while (const auto line = lines.next()) {
    // A catalogue may quote a command in a name.
    if (line->starts_with("[[gemm]]") || line->starts_with("name,batch,m,n,k,")) {
      return false;
    }
    if (find_call(*line) && !line->starts_with("description")) {
      return true;
    }
  }
  return false;
}

void read_line_log(Input& input, Catalog& catalog) {
  Tally tally(catalog, "lines");
  CallCache cache(catalog, tally);
  JoinedLines lines(input);
  int64_t counted_lines = 0;
  while (const auto line = lines.next()) {
    if (const auto call = find_call(*line); call && !call->text.empty()) {
      const std::optional<int64_t> times = leading_count(*line, call->text);
      counted_lines += times ? 1 : 0;
      tally.count(cache.entry_of(*call, lines.number()), lines.number(), times.value_or(1));
    } else if (!line->empty()) {
      tally.skip();
    }
  }
  tally.finish();
  if (counted_lines > 0) {
    catalog.note(fmt::format("took the number that starts {} lines as a count", counted_lines));
  }
}

}  // namespace gemmbench
