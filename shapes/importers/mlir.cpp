#include "shapes/importers/mlir.h"

#include <fmt/format.h>
#include <re2/re2.h>

#include <algorithm>
#include <array>
#include <cstring>
#include <set>
#include <unordered_set>

#include "harness/gemm/errors.h"
#include "harness/gemm/text.h"
#include "shapes/importers/linalg_op.h"

namespace gemmbench {
namespace {

/// Weights may be written out in the file.
constexpr size_t max_file_bytes = size_t{1} << 30;
constexpr size_t max_name_bytes = 200;

/// Ops that multiply matrices at another level than linalg.
constexpr auto unread_ops = std::to_array<std::string_view>(
    {"iree_linalg_ext.attention", "iree_linalg_ext.online_attention", "iree_codegen.inner_tiled",
     "iree_gpu.multi_mma", "vector.contract", "stablehlo.dot", "stablehlo.dot_general",
     "tosa.matmul", "torch.aten.mm", "torch.aten.bmm", "torch.aten.matmul", "torch.aten.linear"});

/// Ops that give the same zeros in another shape.
constexpr auto reshapes = std::to_array<std::string_view>(
    {"tensor.cast", "tensor.expand_shape", "tensor.collapse_shape", "iree_encoding.set_encoding"});

class Reader {
 public:
  Reader(std::string_view text, Catalog& catalog, Tally& tally)
      : lexer_(text), catalog_(catalog), tally_(tally) {}

  void read() {
    while (!lexer_.peek().empty()) {
      const int64_t line = lexer_.line();
      if (const auto reading = catalog_.at_line(line, [&] { return step(); })) {
        tally_.count(tally_.record(*reading, line), line);
      }
    }
  }

 private:
  /// Takes a token and what belongs to it. Gives a Reading if that was an op to account for.
  std::optional<Reading> step() {
    std::string_view token = lexer_.next();
    std::string_view result;
    if (token.starts_with('%') && lexer_.accept("=")) {
      result = std::exchange(token, lexer_.next());
      zeros_.erase(result);
    }
    if ((token.starts_with('#') || token.starts_with('!')) && lexer_.accept("=")) {
      aliases_[token] = lexer_.value();
    } else if (token.ends_with(".func")) {
      start_function();
    } else if (token == "arith.constant" || std::ranges::count(reshapes, token) > 0) {
      static const RE2 zero(R"((?:dense<)?(?:0+(?:\.0*)?(?:e[+-]?\d*)?|false)>?)");
      const std::string_view value = lexer_.value();
      if (zeros_.contains(value) || RE2::FullMatch({value.data(), value.size()}, zero)) {
        zeros_.insert(result);
      }
    } else if (token.starts_with("linalg.") && token != "linalg.yield" && token != "linalg.index" &&
               lexer_.peek() != "=") {
      return read_op(token.substr(token.find('.') + 1), result);
    } else if (std::ranges::count(unread_ops, token) > 0) {
      return Reading{.skipped = fmt::format("{}, which is not linalg", token)};
    } else if (token.starts_with("\"linalg.") && lexer_.peek() == "(") {
      throw InputError("the op is in generic form; print the file again with mlir-opt or iree-opt");
    }
    return std::nullopt;
  }

  void start_function() {
    while (lexer_.accept("public") || lexer_.accept("private")) {
    }
    if (lexer_.peek().starts_with('@')) {
      const std::string_view symbol = lexer_.next().substr(1);
      const std::string_view name = symbol.empty() ? lexer_.next() : symbol;
      function_ = replace_all(std::string(name.substr(0, max_name_bytes)), "\"", "");
    }
    zeros_ = decltype(zeros_)();  // clear() would keep, and walk, the largest table so far.
  }

  Reading read_op(std::string_view name, std::string_view result) {
    Reading reading;
    if (name == "fill" && lexer_.peek() != "(") {
      const LinalgOp op = parse_linalg_op(name, lexer_);
      if (zeros_.contains(op.first_input)) {
        zeros_.insert(result.empty() ? op.first_output : result);
      }
    } else if (may_contract(name)) {
      const LinalgOp op = parse_linalg_op(name, lexer_);
      if (std::optional<LoggedGemm> gemm = gemm_of(op, aliases_, reading)) {
        gemm->name = function_;
        // The op adds to its output, unless that is known to hold zeros.
        gemm->beta = std::to_string(zeros_.contains(op.first_output) ? 0 : 1);
        add_row(*gemm, reading);
      } else {
        reading = {};
      }
      if (result.empty()) {
        zeros_.erase(op.first_output);
      }
    } else if (name.starts_with("conv") || name.starts_with("depthwise_conv")) {
      reading.skipped = "a convolution";
    }
    return reading;
  }

  MlirLexer lexer_;
  Catalog& catalog_;
  Tally& tally_;
  MlirAliases aliases_;
  std::string function_;
  std::unordered_set<std::string_view> zeros_;
};

}  // namespace

bool is_mlir(std::string_view head) {
  static const RE2 opening(
      R"((?m)(?:^|\r)[ \t]*(?:(?:builtin\.)?module[ \t]*(?:@|\{|attributes )|"builtin\.module"|)"
      R"((?:func|util)\.func |hal\.executable|[#!]\w+ = (?:affine_map|tensor|memref|#[\w.]+)<|)"
      R"((?:%\w+ = )?linalg\.\w+\s))",
      RE2::Latin1);
  return RE2::PartialMatch({head.data(), head.size()}, opening);
}

void read_mlir(Input& input, Catalog& catalog) {
  Tally tally(catalog, "linalg ops");
  Reader(input.rest(max_file_bytes), catalog, tally).read();
  tally.finish();
}

std::vector<std::filesystem::path> mlir_files(const std::filesystem::path& folder) {
  std::set<std::string> names;
  std::error_code error;
  for (const auto& entry : std::filesystem::directory_iterator(folder, error)) {
    if (entry.path().extension() == ".mlir" && entry.is_regular_file(error)) {
      names.insert(entry.path().filename().string());
    }
  }
  if (error && names.empty()) {
    throw InputError(fmt::format("cannot read {}: {}", folder.string(), error.message()));
  }
  // Beside NAME.mlir, IREE may write configured_NAME.mlir and NAME_TARGET_benchmark.mlir.
  const auto is_repeat = [&](const std::string& name) {
    constexpr std::string_view configured = "configured_";
    if (name.starts_with(configured)) {
      return names.contains(name.substr(configured.size()));
    }
    for (size_t end = name.find('_'); name.ends_with("_benchmark.mlir") && end != std::string::npos;
         end = name.find('_', end + 1)) {
      if (names.contains(name.substr(0, end) + ".mlir")) {
        return true;
      }
    }
    return false;
  };
  std::vector<std::filesystem::path> files;
  for (const std::string& name : names) {
    if (!is_repeat(name)) {
      files.push_back(folder / name);
    }
  }
  // Dispatch 2 comes before dispatch 10.
  std::ranges::sort(files, [](const auto& left, const auto& right) {
    return strverscmp(left.c_str(), right.c_str()) < 0;
  });
  return files;
}

void read_mlir_files(const std::vector<std::filesystem::path>& files, Catalog& catalog) {
  Tally tally(catalog, "linalg ops");
  for (const std::filesystem::path& file : files) {
    Input input(file);
    catalog.enter(input.name());
    Reader(input.rest(max_file_bytes), catalog, tally).read();
  }
  catalog.enter("");
  catalog.note(fmt::format("read {} .mlir files", files.size()));
  tally.finish();
}

}  // namespace gemmbench
