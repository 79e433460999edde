#include "shapes/importers/linalg_op.h"

#include <fmt/format.h>

#include <algorithm>
#include <map>

#include "harness/gemm/errors.h"
#include "harness/gemm/text.h"
#include "shapes/importers/contraction.h"
#include "shapes/importers/mlir_body.h"

namespace gemmbench {
namespace {

constexpr size_t max_rank = 26;
constexpr int max_alias_depth = 16;
constexpr size_t max_value_bytes = 8192;

/// The loops of each operand, where the op has no indexing_maps.
const std::map<std::string_view, std::string_view>& named_ops() {
  static const std::map<std::string_view, std::string_view> ops = {
      {"matmul", "mk,kn,mn"},
      {"matmul_unsigned", "mk,kn,mn"},
      {"matmul_transpose_a", "km,kn,mn"},
      {"matmul_transpose_b", "mk,nk,mn"},
      {"batch_matmul", "bmk,bkn,bmn"},
      {"batch_matmul_transpose_a", "bkm,bkn,bmn"},
      {"batch_matmul_transpose_b", "bmk,bnk,bmn"},
      {"batch_reduce_matmul", "bmk,bkn,mn"},
      {"quantized_matmul", "mk,kn,,,mn"},
      {"quantized_batch_matmul", "bmk,bkn,,,bmn"},
      {"matvec", "mk,k,m"},
      {"vecmat", "k,kn,n"},
      {"batch_matvec", "bmk,bk,bm"},
      {"batch_vecmat", "bk,bkn,bn"},
      {"dot", "k,k,"},
      {"mmt4d", "MKmk,NKnk,MNmn"},
      {"batch_mmt4d", "bMKmk,bNKnk,bMNmn"},
  };
  return ops;
}

std::string_view resolved(std::string_view text, const MlirAliases& aliases) {
  for (int depth = 0; depth < max_alias_depth && aliases.contains(text); ++depth) {
    text = aliases.at(text);
  }
  if (text.starts_with('#') || text.starts_with('!') || text.size() > max_value_bytes) {
    throw InputError(fmt::format("cannot read or resolve '{}'", text));
  }
  return text;
}

int64_t parse_size(std::string_view text) {
  const int64_t size = text == "?" ? 0 : parse_integer(text, "a size");
  if (size < 0) {
    throw InputError(fmt::format("a size or stride must not be negative: {}", size));
  }
  return text == "?" ? LoggedGemm::dynamic : size;
}

std::string element_name(std::string_view type) {
  static const std::map<std::string_view, std::string_view> names = {
      {"complex<f32>", "c32"},
      {"complex<f64>", "c64"},
      {"index", "i64"},
      {"f8E4M3", "e4m3ieee"},
      {"f8E4M3B11FNUZ", "e4m3b11fnuz"},
      {"f8E3M4", "e3m4"},
      {"f8E8M0FNU", "e8m0"},
      {"f6E2M3FN", "e2m3"},
      {"f6E3M2FN", "e3m2"}};
  if (type.starts_with("si") || type.starts_with("ui")) {
    return fmt::format("{}{}", type[0] == 's' ? 'i' : 'u', type.substr(2));
  }
  return names.contains(type) ? std::string(names.at(type)) : to_lower(type);
}

/// `tensor<4x?xf32, #encoding>`, `memref<4x8xf32, strided<[16, 1]>>` or a scalar.
IndexedTensor parse_tensor(std::string_view type, const MlirAliases& aliases) {
  MlirLexer lexer(resolved(type, aliases));
  if (!lexer.accept("tensor") && !lexer.accept("memref")) {
    return {.element = element_name(lexer.value())};
  }
  const std::vector<std::string_view> parts = mlir_list(lexer.group());
  IndexedTensor tensor;
  std::string_view rest = parts.empty() ? "" : parts[0];
  while (rest.find_first_of("?0123456789") == 0 && rest.find('x') != std::string_view::npos) {
    tensor.sizes.push_back(parse_size(trim(rest.substr(0, rest.find('x')))));
    rest = trim(rest.substr(rest.find('x') + 1));
  }
  if (rest.find_first_of("!bcfistu") != 0) {
    throw InputError(fmt::format("cannot read the type {}", type));
  }
  tensor.element = element_name(aliases.contains(rest) ? aliases.at(rest) : rest);
  if (MlirLexer layout(parts.size() > 1 ? parts[1] : ""); layout.accept("strided")) {
    for (const std::string_view stride : mlir_list(MlirLexer(layout.group()).group())) {
      tensor.strides.push_back(parse_size(stride));
    }
    tensor.strides.resize(tensor.sizes.size(), LoggedGemm::dynamic);
  }
  return tensor;
}

/// A letter for each result of an affine_map; nothing if one is an expression, as in a convolution.
std::optional<std::string> parse_map(std::string_view map, const MlirAliases& aliases) {
  MlirLexer outer(resolved(map, aliases));
  if (!outer.accept("affine_map")) {
    throw InputError(fmt::format("expected an affine_map, not '{}'", map));
  }
  MlirLexer lexer(outer.group());
  const std::vector<std::string_view> dims = mlir_list(lexer.group());
  if (dims.size() > max_rank) {
    throw InputError(fmt::format("more than {} loops", max_rank));
  }
  while (!lexer.peek().empty() && !lexer.accept("->")) {
    lexer.value();
  }
  std::string loops;
  for (const std::string_view result : mlir_list(lexer.group())) {
    const auto dim = std::ranges::find(dims, result);
    if (dim == dims.end() && result != "0") {
      return std::nullopt;
    }
    loops += dim == dims.end() ? '0' : static_cast<char>('a' + (dim - dims.begin()));
  }
  return loops;
}

/// The inputs and then the output; nothing if a map is not that of a contraction.
std::optional<std::vector<IndexedTensor>> tensors_of(const LinalgOp& op,
                                                     const MlirAliases& aliases) {
  std::vector<std::string> loops;
  if (!op.maps.empty()) {
    for (const std::string_view map : mlir_list(MlirLexer(resolved(op.maps, aliases)).group())) {
      const std::optional<std::string> parsed = parse_map(map, aliases);
      if (!parsed) {
        return std::nullopt;
      }
      loops.push_back(*parsed);
    }
  } else if (named_ops().contains(op.name)) {
    loops = split(named_ops().at(op.name), ',');
  }
  std::vector<std::string_view> types = op.input_types;
  types.insert(types.end(), op.output_types.begin(), op.output_types.end());
  if (loops.size() != types.size() || types.size() < 3 || op.output_types.size() != 1) {
    throw InputError(fmt::format("linalg.{} has {} inputs and {} outputs for {} indexing maps",
                                 op.name, op.input_types.size(), op.output_types.size(),
                                 loops.size()));
  }
  std::vector<IndexedTensor> tensors;
  for (size_t i = 0; i < types.size(); ++i) {
    tensors.push_back(parse_tensor(types[i], aliases));
    tensors.back().loops = loops[i];
    if (tensors.back().sizes.size() != loops[i].size()) {
      throw InputError(fmt::format("{} should have {} axes", types[i], loops[i].size()));
    }
  }
  return tensors;
}

/// The operand that a factor of the body stands for: its argument of the highest rank, to which any
/// other is a scale or a zero point.
IndexedTensor factor(const std::vector<IndexedTensor>& tensors, MultiplyAdd::Arguments arguments,
                     MultiplyAdd::Arguments unsigned_arguments, Reading& reading) {
  std::vector<size_t> used;
  for (size_t i = 0; i < tensors.size(); ++i) {
    if (arguments[i]) {
      used.push_back(i);
    }
  }
  if (used.empty()) {
    throw InputError("the body has more arguments than the op has operands");
  }
  std::ranges::stable_sort(used, std::greater(), [&](size_t i) { return tensors[i].sizes.size(); });
  IndexedTensor data = tensors[used[0]];
  if (unsigned_arguments[used[0]] && data.element.starts_with('i') && data.element != "i1") {
    data.element[0] = 'u';
  }
  if (used.size() > 1) {
    const IndexedTensor& scales = tensors[used[1]];
    const auto scaled =
        block_scaled(data.element, scales.element, scale_block(data, scales, tensors.back()));
    data.element = scaled.value_or(data.element);
    if (!scaled || used.size() > 2) {
      reading.left_out.insert("scales or zero points");
    }
  }
  return data;
}

/// `%a, %b : tensor<...>, tensor<...>`: the first value, and the types.
std::string_view parse_operands(std::string_view text, std::vector<std::string_view>& types) {
  MlirLexer lexer(text);
  const std::string_view first = lexer.peek();
  while (!lexer.peek().empty() && !lexer.accept(":")) {
    lexer.next();
  }
  types = mlir_list({lexer.peek().begin(), text.end()});
  return first;
}

/// Finds the attributes that matter, in a dictionary or bare.
void parse_attributes(std::string_view text, LinalgOp& op) {
  for (MlirLexer lexer(text); !lexer.peek().empty();) {
    const std::string_view token = lexer.next();
    if ((token == "indexing_maps" || token == "\"indexing_maps\"") && lexer.accept("=")) {
      const std::string_view maps = lexer.value();
      op.maps = op.maps.empty() ? maps : op.maps;
    } else if (token == "cast_unsigned") {
      op.casts_unsigned = true;
    } else if (token == "<" && lexer.peek() != "cast_unsigned") {
      // Other attributes may hold indexing maps of their own.
      for (int depth = 1; depth > 0 && !lexer.peek().empty();) {
        const std::string_view inner = lexer.next();
        depth += inner == "<" ? 1 : (inner == ">" ? -1 : 0);
      }
    }
  }
}

}  // namespace

bool may_contract(std::string_view name) {
  return name == "generic" || name == "contract" || named_ops().contains(name);
}

LinalgOp parse_linalg_op(std::string_view name, MlirLexer& lexer) {
  LinalgOp op{.name = name, .casts_unsigned = name == "matmul_unsigned"};
  const char* begin = lexer.peek().data();
  while (lexer.peek() != "ins" && lexer.peek() != "outs") {
    if (lexer.peek().empty() || lexer.peek().starts_with('%') || lexer.peek() == "}") {
      throw InputError(fmt::format("linalg.{} lacks ins(...) and outs(...)", name));
    }
    lexer.value();
  }
  op.attributes = {begin, static_cast<size_t>(lexer.peek().data() - begin)};
  parse_attributes(op.attributes, op);
  if (lexer.accept("ins")) {
    op.first_input = parse_operands(lexer.group(), op.input_types);
  }
  if (lexer.accept("outs")) {
    op.first_output = parse_operands(lexer.group(), op.output_types);
  }
  if (lexer.accept("attrs") && lexer.accept("=")) {
    lexer.value();
  }
  if (name == "generic") {
    op.body = lexer.group();
  }
  return op;
}

std::optional<LoggedGemm> gemm_of(const LinalgOp& given, const MlirAliases& aliases,
                                  Reading& reading) {
  LinalgOp op = given;
  if (const auto trait = aliases.find(trim(op.attributes)); trait != aliases.end()) {
    parse_attributes(resolved(trait->first, aliases), op);
  }
  std::optional<MultiplyAdd> body = MultiplyAdd{1, 2, op.casts_unsigned ? 3U : 0U};
  if (op.name == "generic") {
    body = op.output_types.size() == 1 ? find_multiply_add(op.body, op.input_types.size())
                                       : std::nullopt;
  }
  const auto tensors = body ? tensors_of(op, aliases) : std::nullopt;
  if (!tensors) {
    return std::nullopt;
  }
  if (body->has_arithmetic || op.name.starts_with("quantized")) {
    reading.left_out.insert("arithmetic on the operands");
  }
  IndexedTensor a = factor(*tensors, body->left, body->unsigned_arguments, reading);
  IndexedTensor b = factor(*tensors, body->right, body->unsigned_arguments, reading);
  // Multiplication commutes, so the order of the inputs says which is A.
  const auto lowest = [](MultiplyAdd::Arguments bits) {
    return bits.to_ulong() & -bits.to_ulong();
  };
  if (lowest(body->left) > lowest(body->right)) {
    std::swap(a, b);
  }
  std::optional<LoggedGemm> gemm = gemm_of(a, b, tensors->back(), reading);
  // A sum of elementwise products, as in a norm, is not what people mean by a GEMM.
  const bool is_reduction = op.name == "generic" && a.loops == b.loops;
  return is_reduction ? std::nullopt : gemm;
}

}  // namespace gemmbench
