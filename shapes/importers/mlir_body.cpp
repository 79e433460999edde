#include "shapes/importers/mlir_body.h"

#include <algorithm>
#include <initializer_list>
#include <unordered_map>
#include <vector>

#include "shapes/importers/mlir_lexer.h"

namespace gemmbench {
namespace {

/// What is known of an SSA value.
struct Value {
  MultiplyAdd::Arguments arguments;  ///< that it depends on
  bool has_arithmetic = false;
  std::optional<MultiplyAdd> product;
  bool is_accumulated = false;  ///< it is the output plus that product
};

bool is_one_of(std::string_view op, std::initializer_list<std::string_view> ops) {
  return std::ranges::find(ops, op) != ops.end();
}

class Body {
 public:
  explicit Body(size_t inputs) : output_(1ULL << inputs) {}

  std::optional<MultiplyAdd> read(std::string_view text) {
    MlirLexer lexer(text);
    if (!lexer.next().starts_with('^') || lexer.peek() != "(") {
      return std::nullopt;
    }
    const std::vector<std::string_view> arguments = mlir_list(lexer.group());
    for (size_t i = 0; i < std::min(arguments.size(), max_linalg_operands); ++i) {
      values_[MlirLexer(arguments[i]).peek()].arguments.set(i);
    }
    while (!lexer.peek().empty()) {
      const std::string_view token = lexer.next();
      if (token == "linalg.yield") {
        Value result = values_[lexer.next()];
        if (!result.is_accumulated) {
          return std::nullopt;
        }
        result.product->unsigned_arguments = unsigned_;
        return result.product;
      }
      if (token.starts_with('%') && lexer.accept("=")) {
        const std::string_view op = lexer.next();
        std::vector<Value> operands;
        while (!is_one_of(lexer.peek(), {"", ":"})) {
          if (const std::string_view name = lexer.next(); name.starts_with('%')) {
            operands.push_back(values_[name]);
          }
        }
        values_[token] = apply(op, operands);
      }
    }
    return std::nullopt;
  }

 private:
  Value apply(std::string_view op, const std::vector<Value>& in) {
    if (in.size() == 1 && is_one_of(op, {"arith.extui", "arith.uitofp"})) {
      unsigned_ |= in[0].has_arithmetic ? 0 : in[0].arguments;
      return in[0];
    }
    if (in.size() == 1 && is_one_of(op, {"arith.extf", "arith.extsi", "arith.sitofp",
                                         "arith.truncf", "arith.trunci"})) {
      return in[0];
    }
    if (in.size() == 2 && is_one_of(op, {"arith.mulf", "arith.muli", "complex.mul"})) {
      return product(in[0], in[1]);
    }
    if (in.size() == 2 && is_one_of(op, {"arith.addf", "arith.addi", "complex.add"})) {
      return in[0].arguments == output_ ? sum(in[0], in[1]) : sum(in[1], in[0]);
    }
    if (in.size() == 3 && op == "math.fma") {
      return sum(in[2], product(in[0], in[1]));
    }
    Value value{.has_arithmetic = op != "arith.scaling_extf"};
    for (const Value& operand : in) {
      value.arguments |= operand.arguments;
      value.has_arithmetic = value.has_arithmetic || operand.has_arithmetic;
    }
    return value;
  }

  Value product(const Value& left, const Value& right) const {
    Value value{left.arguments | right.arguments, true};
    if (left.arguments.any() && right.arguments.any() &&
        (left.arguments & right.arguments).none() && (value.arguments & output_).none()) {
      value.product = {.left = left.arguments,
                       .right = right.arguments,
                       .has_arithmetic = left.has_arithmetic || right.has_arithmetic};
    }
    return value;
  }

  Value sum(const Value& so_far, const Value& term) const {
    Value value{so_far.arguments | term.arguments, true};
    if (so_far.arguments == output_ && !so_far.has_arithmetic && term.product &&
        !term.is_accumulated) {
      value.product = term.product;
      value.is_accumulated = true;
    }
    return value;
  }

  MultiplyAdd::Arguments output_;
  MultiplyAdd::Arguments unsigned_;
  std::unordered_map<std::string_view, Value> values_;
};

}  // namespace

std::optional<MultiplyAdd> find_multiply_add(std::string_view body, size_t inputs) {
  return inputs < max_linalg_operands ? Body(inputs).read(body) : std::nullopt;
}

}  // namespace gemmbench
