#include "harness/kernels/expression.h"

#include <fmt/format.h>
#include <muParser.h>

#include <algorithm>
#include <cmath>

#include "harness/gemm/errors.h"
#include "harness/gemm/text.h"

namespace gemmbench {
namespace {

constexpr double first_text = 0x1p100;
constexpr double text_step = 0x1p60;
constexpr double largest_exact_integer = 0x1p53;

/// Puts each quoted text's number in its place, and refuses `=`, which would assign.
std::string without_quotes(std::string_view source, Scope& scope) {
  std::string plain;
  for (size_t at = 0; at < source.size(); ++at) {
    const char c = source[at];
    if (c == '\'' || c == '"') {
      const size_t end = source.find(c, at + 1);
      if (end == std::string_view::npos) {
        throw InputError("a quote is not closed");
      }
      plain +=
          fmt::format("{:.0f}", scope.number_for(std::string(source.substr(at + 1, end - at - 1))));
      at = end;
    } else if (c == '=' && plain.find_last_of("=!<>") + 1 != plain.size() &&
               !source.substr(at).starts_with("==")) {
      throw InputError("write == to compare");
    } else {
      plain += c == '\n' ? ' ' : c;
    }
  }
  return plain;
}

std::shared_ptr<mu::Parser> make_parser() {
  auto parser = std::make_shared<mu::Parser>();
  // Its optimiser regroups products, which changes how they round.
  parser->EnableOptimizer(false);
  parser->DefineOprt("%", +[](double x, double y) { return std::fmod(x, y); }, mu::prMUL_DIV);
  parser->DefineInfixOprt("!", +[](double x) { return x == 0 ? 1.0 : 0.0; });
  parser->DefineFun("ceil", +[](double x) { return std::ceil(x); });
  parser->DefineFun("floor", +[](double x) { return std::floor(x); });
  parser->DefineFun("round_up", +[](double x, double step) { return std::ceil(x / step) * step; });
  parser->DefineFun(
      "one_of", +[](const double* values, int count) {
        return std::find(values + 1, values + count, values[0]) != values + count ? 1.0 : 0.0;
      });
  parser->DefineConst("true", 1);
  parser->DefineConst("false", 0);
  return parser;
}

bool is_filled_in_later(std::string_view name) {
  return name == "binary" || name == "work_dir" || name.starts_with("backend.");
}

}  // namespace

double* Scope::bind(const std::string& name) {
  const auto found = values_.find(name);
  if (found == values_.end()) {
    std::vector<std::string> known(values_.size());
    std::ranges::transform(values_, known.begin(), [](const auto& entry) { return entry.first; });
    throw InputError(unknown_name("variable", name, known));
  }
  read_.insert(name);
  return &found->second;
}

double Scope::number_for(const std::string& text) {
  const auto index = std::ranges::find(texts_, text) - texts_.begin();
  if (index == std::ssize(texts_)) {
    texts_.push_back(text);
  }
  return first_text + text_step * static_cast<double>(index);
}

std::string Scope::text_of(double value) const {
  const double index = (value - first_text) / text_step;
  if (index >= 0 && index < static_cast<double>(texts_.size())) {
    return texts_[static_cast<size_t>(index)];
  }
  return fmt::format("{}", value + 0.0);  // Adding zero turns -0 into 0.
}

Expression::Expression(const std::string& source, Scope& scope, std::string where)
    : source_(source), where_(std::move(where)), scope_(&scope), parser_(make_parser()) {
  try {
    parser_->SetExpr(without_quotes(source, scope));
    const mu::varmap_type names = parser_->GetUsedVar();
    for (const auto& entry : names) {
      parser_->DefineVar(entry.first, scope.bind(entry.first));
    }
    parser_->Eval();
    if (parser_->GetNumResults() != 1) {
      throw InputError("a comma belongs only between a function's arguments");
    }
  } catch (const mu::ParserError& error) {
    throw InputError(fmt::format("{}: in '{}': {}", where_, source, error.GetMsg()));
  } catch (const InputError& error) {
    throw InputError(fmt::format("{}: in '{}': {}", where_, source, error.what()));
  }
}

double Expression::number() const {
  return parser_->Eval();
}

int64_t Expression::integer() const {
  const double value = number();
  if (value != std::trunc(value) || !(std::abs(value) <= largest_exact_integer)) {
    throw InputError(fmt::format("{}: '{}' is {}, not a whole number; round it with ceil or floor",
                                 where_, source_, scope_->text_of(value)));
  }
  return static_cast<int64_t>(value);
}

Template::Template(std::string_view source, Scope& scope, const std::string& where) : pieces_(1) {
  while (!source.empty()) {
    size_t taken = 1;
    if (source.starts_with("{{") || source.starts_with("}}") || source[0] != '{') {
      taken = source.starts_with("{{") || source.starts_with("}}") ? 2 : 1;
      pieces_.back().literal += source[0];
    } else if (const size_t end = source.find('}'); end == std::string_view::npos) {
      throw InputError(
          fmt::format("{}: a brace is not closed; write {{{{ for a brace itself", where));
    } else if (taken = end + 1; is_filled_in_later(source.substr(1, end - 1))) {
      pieces_.back().literal += source.substr(0, taken);
    } else {
      pieces_.back().value.emplace(std::string(source.substr(1, end - 1)), scope, where);
      pieces_.emplace_back();
    }
    source.remove_prefix(taken);
  }
}

std::string Template::text() const {
  std::string text;
  for (const Piece& piece : pieces_) {
    text += piece.literal + (piece.value ? piece.value->text() : "");
  }
  return text;
}

}  // namespace gemmbench
