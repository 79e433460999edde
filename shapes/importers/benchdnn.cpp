#include "shapes/importers/benchdnn.h"

#include <fmt/format.h>
#include <re2/re2.h>

#include <algorithm>
#include <array>
#include <deque>
#include <map>
#include <memory>

#include "harness/gemm/errors.h"
#include "harness/gemm/text.h"
#include "shapes/importers/flags.h"
#include "shapes/importers/onednn_inner_product.h"
#include "shapes/row.h"

namespace gemmbench {
namespace {

constexpr int max_depth = 8;
constexpr int max_files = 1000;
constexpr size_t max_pending_bytes = 16 << 20;
constexpr size_t max_combinations = 10'000;
/// Lists and --batch let a small file stand for any number of problems.
constexpr int64_t max_multiplied = 1'000'000;

/// The options that shape a problem.
constexpr auto problem_options = std::to_array<std::string_view>(
    {"dt", "cfg", "grouped", "stag", "wtag", "dtag", "strides", "attr-scales", "attr-post-ops"});

/// Those that ask for more than a GEMM, and what to call it.
constexpr auto epilogues = std::to_array<std::pair<std::string_view, std::string_view>>({
    {"bia-dt", "bias"},
    {"bia_dt", "bias"},
    {"attr-zero-points", "zero points"},
    {"attr-oscale", "scales"},
    {"attr-fpmath", "the math mode"},
    {"attr-dropout", "dropout"},
    {"encoding", "sparsity"},
    {"match", "--match"},
});

constexpr auto other_drivers = std::to_array<std::string_view>(
    {"binary", "bnorm", "brgemm",  "concat",  "conv",  "deconv",    "eltwise", "gnorm",
     "graph",  "lnorm", "lrn",     "pool",    "prelu", "reduction", "reorder", "resampling",
     "rnn",    "sdpa",  "shuffle", "softmax", "sum",   "zeropad"});

/// "f16" stands for all three, as "f16:s8:f32" names each.
std::vector<std::string> triple(const std::string& text, std::string_view option) {
  std::vector<std::string> parts = split(text, ':');
  if (parts.size() != 1 && parts.size() != 3) {
    throw InputError(fmt::format("--{} must be one value or SRC:WEI:DST, not '{}'", option, text));
  }
  parts.resize(3, std::string(parts[0]));
  return parts;
}

/// Before --dt, there was --cfg=u8s8f32.
std::vector<std::string> types_of(const std::string& dt, std::string cfg) {
  static const RE2 boundary(R"((\d)([a-z]))");
  RE2::GlobalReplace(&cfg, boundary, R"(\1:\2)");
  return dt.empty() && !cfg.empty() ? triple(cfg, "cfg") : triple(dt.empty() ? "f32" : dt, "dt");
}

/// `grouped` is AXIS:GROUPS:SIZE+SIZE+..., where axis 0 divides M and 1 divides K.
void add_groups(const OnednnMatmul& whole, const std::string& grouped, Reading& reading) {
  static const RE2 sizes(R"((\d+)x(\d+):(?:\d+x)?\d+x(\d+)(?::.*)?)");
  const std::vector<std::string> parts = split(grouped, ':');
  std::string m;
  std::string n;
  std::string k;
  if (parts.size() < 3 || (parts[0] != "0" && parts[0] != "1") ||
      !RE2::FullMatch(whole.dims, sizes, &m, &k, &n)) {
    throw InputError(fmt::format("cannot divide {} by --grouped={}", whole.dims, grouped));
  }
  reading.left_out.insert("grouping");
  OnednnMatmul matmul = whole;
  for (OnednnMatmul::Memory* memory : {&matmul.src, &matmul.wei, &matmul.dst}) {
    memory->tag = memory->tag == "acb" || memory->tag == "ba" ? "ba" : "ab";
    memory->strides.clear();
  }
  for (const std::string& size : split(parts[2], '+')) {
    if (reading.rows.size() > max_multiplied / 10) {
      throw InputError(fmt::format("more than {} groups", max_multiplied / 10));
    }
    if (size != "0") {
      (parts[0] == "0" ? m : k) = size;
      matmul.dims = fmt::format("{0}x{1}:{1}x{2}", m, k, n);
      add_row(matmul, reading);
    }
  }
}

OnednnMatmul matmul_of(Fields options) {
  const auto types = types_of(options["dt"], options["cfg"]);
  const auto strides = triple(options["strides"], "strides");
  return {.src = {types[0], options["stag"], strides[0]},
          .wei = {types[1], options["wtag"], strides[1]},
          .dst = {types[2], options["dtag"], strides[2]},
          .scales = options["attr-scales"],
          .post_ops = options["attr-post-ops"]};
}

/// The next line without its comment. A backslash joins the last word to the first of the next.
std::optional<std::string> next_joined(Input& input) {
  std::optional<std::string> joined;
  while (const auto line = input.next_line()) {
    const std::string_view piece = trim(line->substr(0, line->find('#')));
    const bool goes_on = piece.ends_with('\\');
    (joined ? *joined : joined.emplace()).append(piece.substr(0, piece.size() - (goes_on ? 1 : 0)));
    if (!goes_on || joined->size() > Input::max_line_bytes) {
      break;
    }
  }
  return joined;
}

std::string option(const Fields& options, std::string_view name) {
  const auto found = options.find(name);
  return found == options.end() ? "" : found->second;
}

std::vector<Fields> combinations(const Fields& options) {
  std::vector<Fields> all = {Fields()};
  for (const std::string_view key : problem_options) {
    const std::vector<std::string> values = split(option(options, key), ',');
    if (all.size() * values.size() > max_combinations) {
      throw InputError(fmt::format("the lists give more than {} problems", max_combinations));
    }
    for (const Fields& partial : std::exchange(all, {})) {
      for (const std::string& value : values) {
        all.emplace_back(partial).emplace(key, value);
      }
    }
  }
  return all;
}

/// How many problems each entry stands for under these options. A double cannot overflow.
double problems_per_entry(const Fields& options) {
  double problems = 1;
  for (const std::string_view key : problem_options) {
    const std::string list = option(options, key);
    const auto groups = key == "grouped" ? std::ranges::count(list, '+') : 0;
    problems *= static_cast<double>(1 + std::ranges::count(list, ',') + groups);
  }
  for (const char* key : {"dir", "mb"}) {
    problems *= static_cast<double>(1 + std::ranges::count(option(options, key), ','));
  }
  return problems;
}

bool is_inner_product(std::string_view word) {
  static const RE2 entry(R"(((?:(?:mb|i[cdhw]|oc)\d+_*)+)(?:n.*)?)", RE2::Latin1);
  std::string sizes;
  // Without oc, the same words are a pooling's or a normalisation's.
  return RE2::FullMatch({word.data(), word.size()}, entry, &sizes) &&
         sizes.find("oc") != std::string::npos;
}

/// One for each value of --dir and of --mb.
void add_inner_products(const OnednnMatmul& layer, const Fields& options, Reading& reading) {
  static const std::map<std::string, Direction> passes = {{"", Direction::forward},
                                                          {"fwd_b", Direction::forward},
                                                          {"fwd_d", Direction::forward},
                                                          {"fwd_i", Direction::forward},
                                                          {"bwd_d", Direction::backward_data},
                                                          {"bwd_w", Direction::backward_weights},
                                                          {"bwd_wb", Direction::backward_weights}};
  for (const std::string& dir : split(to_lower(option(options, "dir")), ',')) {
    if (!passes.contains(dir)) {
      throw InputError(fmt::format("--dir must be such as FWD_D, BWD_D or BWD_W, not '{}'", dir));
    }
    if (dir.empty() || dir.ends_with('b')) {
      reading.left_out.insert("bias");
    }
    for (const std::string& batch : split(option(options, "mb"), ',')) {
      OnednnMatmul sized = layer;
      sized.dims += batch.empty() || batch == "0" ? "" : "mb" + batch;
      add_row(inner_product(sized, passes.at(dir), reading), reading);
    }
  }
}

/// DIMS[_n"NAME[*COUNT]"]
void read_problem(const std::string& word, const Fields& options, Reading& reading) {
  const bool is_layer = is_inner_product(word);
  const size_t name_at = word.find('n', word.starts_with('m') && !is_layer ? word.find('k') : 0);
  std::string dims = word.substr(0, name_at);
  if (dims.ends_with('_')) {
    dims.pop_back();
  }
  std::string name =
      name_at == std::string::npos ? "" : replace_all(word.substr(name_at + 1), "\"", "");
  static const RE2 counted(R"((.*)\*(\d+))", RE2::Latin1);
  if (std::string count; RE2::FullMatch(std::string(name), counted, &name, &count)) {
    reading.calls = parse_integer(count, "the count");
  }
  for (const auto& [key, what] : epilogues) {
    if (const std::string value = option(options, key);
        !value.empty() && value != "undef" && value != "strict") {
      reading.left_out.emplace(what);
    }
  }
  for (const Fields& combination : combinations(options)) {
    OnednnMatmul matmul = matmul_of(combination);
    matmul.name = name;
    matmul.dims = dims;
    if (is_layer) {
      add_inner_products(matmul, options, reading);
    } else if (combination.at("grouped").empty()) {
      add_row(matmul, reading);
    } else {
      add_groups(matmul, combination.at("grouped"), reading);
    }
  }
}

/// Entries wait until many have been read, so that a file past the limit is refused before its
/// lists are expanded, and an entry that comes again is expanded once.
class Reader {
 public:
  explicit Reader(Catalog& catalog) : catalog_(catalog), tally_(catalog, "entries") {}

  void read(Input& input, int depth) {
    while (const auto line = next_joined(input)) {
      std::string_view rest = *line;
      bool is_used = trim(rest).empty();
      for (auto word = take_word(rest); !word.empty(); word = take_word(rest)) {
        if (word.starts_with("--batch=")) {
          include(input, word.substr(word.find('=') + 1), depth);
          is_used = true;
        } else {
          is_used = read_word(word, input.line_number(), depth) || is_used;
        }
      }
      if (!is_used) {
        tally_.skip();
      }
    }
  }

  void finish() {
    expand();
    tally_.finish();
  }

 private:
  /// What a run of entries shares.
  struct Settings {
    Fields options;
    std::string file;
    double problems;
    size_t bytes;
  };
  struct Pending {
    std::string word;
    std::shared_ptr<const Settings> settings;
    int64_t line;
    int64_t times = 0;
  };
  /// Whether the word is benchdnn's.
  bool read_word(std::string_view word, int64_t line, int depth) {
    if (word == "--reset" || word == "__REPRO:" || word.ends_with("benchdnn")) {
      options_.clear();
    } else if (word.starts_with("--")) {
      read_option(word.substr(2));
    } else {
      const bool may_be_sizes = word.find_first_of("0123456789mio") == 0;
      return runs_gemms_ && may_be_sizes && read_entry(word, line, depth);
    }
    settings_.reset();
    return true;
  }

  bool read_entry(std::string_view word, int64_t line, int depth) {
    static const RE2 problem(R"(\d+x(?:[\dx:].*|.*:.*)|(?:mb\d+)?m\d+n\d+k\d.*)", RE2::Latin1);
    const Digest key = key_of(word);
    if (const auto known = known_.find(key); known != known_.end()) {
      count(*known->second, line, depth);
      return true;
    }
    if (!RE2::FullMatch(std::string(word), problem) && !is_inner_product(word)) {
      return false;
    }
    if (pending_bytes_ > max_pending_bytes) {
      expand();
    }
    const bool is_first_under_settings = settings_.use_count() == 1;
    pending_bytes_ +=
        sizeof(Pending) + word.size() + (is_first_under_settings ? settings_->bytes : 0);
    known_[key] = &pending_.emplace_back(std::string(word), settings_, line);
    count(pending_.back(), line, depth);
    return true;
  }

  Digest key_of(std::string_view word) {
    constexpr size_t bytes_per_option = 128;
    if (!settings_) {
      const std::string text = row_identity(options_);
      settings_ =
          std::make_shared<Settings>(options_, file_, problems_per_entry(options_),
                                     text.size() + bytes_per_option * (options_.size() + 1));
      key_ = fmt::format("{:x} ", Digest::Hash()(Digest(text)));
      key_prefix_ = key_.size();
    }
    return Digest(key_.replace(key_prefix_, std::string::npos, word));
  }

  void count(Pending& entry, int64_t line, int depth) {
    ++entry.times;
    multiplied_ += entry.settings->problems - (depth == 0 ? 1 : 0);
    if (multiplied_ > max_multiplied) {
      catalog_.reject(line,
                      fmt::format("lists and --batch give more than {} problems", max_multiplied));
    }
  }

  void expand() {
    for (const Pending& pending : pending_) {
      catalog_.enter(pending.settings->file);
      Reading reading;
      catalog_.at_line(pending.line,
                       [&] { read_problem(pending.word, pending.settings->options, reading); });
      const Tally::Entry entry = tally_.record(reading, pending.line);
      for (int64_t i = 0; i < pending.times; ++i) {
        tally_.count(entry, pending.line);
      }
    }
    catalog_.enter(file_);
    pending_.clear();
    known_.clear();
    pending_bytes_ = 0;
  }

  void enter(const std::string& file) {
    file_ = file;
    catalog_.enter(file);
    settings_.reset();
  }

  void read_option(std::string_view option) {
    const size_t equals = option.find('=');
    if (equals != std::string_view::npos) {
      options_[std::string(option.substr(0, equals))] = option.substr(equals + 1);
    } else if (option == "matmul" || option == "ip") {
      runs_gemms_ = true;
    } else if (std::ranges::count(other_drivers, option) > 0) {
      runs_gemms_ = false;
    }
  }

  void include(const Input& from, std::string_view name, int depth) {
    const std::filesystem::path file = from.file().parent_path() / name;
    std::error_code ignored;
    if (!std::filesystem::is_regular_file(file, ignored)) {
      catalog_.reject(from.line_number(), fmt::format("--batch: no file {}", file.string()));
    }
    if (depth >= max_depth || ++files_ > max_files) {
      catalog_.reject(from.line_number(),
                      fmt::format("--batch: more than {} files, or {} deep", max_files, max_depth));
    }
    Input input(file);
    const std::string outer = file_;
    enter(input.name());
    read(input, depth + 1);
    enter(outer);
  }

  Catalog& catalog_;
  Tally tally_;
  Fields options_;
  std::string file_;                          ///< empty for the outermost
  std::shared_ptr<const Settings> settings_;  ///< those two, or null if they have just changed
  std::string key_;
  size_t key_prefix_ = 0;
  std::deque<Pending> pending_;
  std::unordered_map<Digest, Pending*, Digest::Hash> known_;  ///< by options and word
  size_t pending_bytes_ = 0;
  bool runs_gemms_ = true;
  int files_ = 0;
  double multiplied_ = 0;
};

}  // namespace

bool is_benchdnn_list(std::string_view head) {
  static const RE2 entry(
      R"((?m)(?:^|\r)(?:[ \t]*|[^#\r\n]*--[^#\r\n]*[ \t]))"
      R"((?:\d+(?:x\d+)+:\d+x[\dx:]+|(?:mb\d+)?m\d+n\d+k\d+|(?:(?:mb|i[cdhw])\d+_?)+oc\d+))"
      // With a tab and more text after them, such sizes are the name of a spreadsheet's row.
      R"((?:_?n(?:"[^"]*"|[^\s,]*))?(?:[ \r\n]|\t+(?:[#\r]|$)|$))"
      R"(|(?:^|\r)[ \t]*--(?:reset|matmul|ip\s|(?:batch|dt|cfg|grouped|[swd]tag|attr-[a-z-]+)=))"
      R"(|^[^#\n"]*benchdnn[ \t]+--)",
      RE2::Latin1);
  return RE2::PartialMatch(re2::StringPiece(head.data(), head.size()), entry);
}

void read_benchdnn_list(Input& input, Catalog& catalog) {
  Reader reader(catalog);
  reader.read(input, 0);
  reader.finish();
}

}  // namespace gemmbench
