#include "shapes/importers/onednn_inner_product.h"

#include <fmt/format.h>
#include <re2/re2.h>

#include <algorithm>
#include <map>

#include "harness/gemm/errors.h"
#include "harness/gemm/text.h"
#include "shapes/importers/logged_gemm.h"

namespace gemmbench {
namespace {

struct LayerSizes {
  int64_t batch;
  int64_t inputs;  ///< channels times pixels
  int64_t outputs;
};

/// As in benchdnn, mb is 2 unless given, and a depth or a height stands for the axes after it too.
LayerSizes parse_sizes(const std::string& dims) {
  static const RE2 size(R"((mb|i[cdhw]|oc)(\d+)_*)");
  std::map<std::string, int64_t> sizes = {{"mb", 2}};
  re2::StringPiece rest(dims);
  for (std::string name, digits; RE2::Consume(&rest, size, &name, &digits);) {
    sizes[name] = parse_integer(digits, name);
  }
  if (!rest.empty() || !sizes.contains("ic") || !sizes.contains("oc")) {
    throw InputError(fmt::format("expected sizes such as mb8ic64oc10, not '{}'", dims));
  }
  int64_t inputs = sizes.at("ic");
  int64_t extent = 1;
  for (const char* axis : {"id", "ih", "iw"}) {
    extent = sizes[axis] > 0 ? sizes[axis] : extent;
    inputs = checked_product(inputs, extent);
  }
  return {sizes.at("mb"), inputs, sizes.at("oc")};
}

/// A tensor of an inner product as a matrix of its first axis by all the others, or the reverse.
OnednnMatmul::Memory as_matrix(const OnednnMatmul::Memory& tensor, bool reversed,
                               Reading& reading) {
  static const RE2 plain("|any|a[b-ex]+|[b-ex]+a");
  const bool is_plain = RE2::FullMatch(tensor.tag, plain);
  std::vector<std::string> strides = split(tensor.strides, 'x');
  if (!is_plain || strides.size() > 2) {
    reading.left_out.insert("blocked storage");
    strides.clear();
  }
  if (reversed) {
    std::ranges::reverse(strides);
  }
  const bool by_columns = is_plain && tensor.tag.ends_with('a');
  return {tensor.type, by_columns != reversed ? "ba" : "ab",
          fmt::format("{}", fmt::join(strides, "x"))};
}

}  // namespace

OnednnMatmul inner_product(OnednnMatmul layer, Direction pass, Reading& reading) {
  const auto [batch, inputs, outputs] = parse_sizes(layer.dims);
  OnednnMatmul matmul = layer;
  const auto multiply = [&](const auto& m, const auto& n, const auto& k) {
    matmul.dims = fmt::format("{0}x{2}:{2}x{1}", m, n, k);
  };
  if (pass == Direction::backward_data) {
    multiply(batch, inputs, outputs);
    std::swap(layer.src, layer.dst);
  } else if (pass == Direction::backward_weights) {
    multiply(outputs, inputs, batch);
    std::swap(layer.src, layer.dst);
    std::swap(layer.wei, layer.dst);
  } else {
    multiply(batch, outputs, inputs);
  }
  matmul.src = as_matrix(layer.src, pass == Direction::backward_weights, reading);
  matmul.wei = as_matrix(layer.wei, pass == Direction::forward, reading);
  matmul.dst = as_matrix(layer.dst, false, reading);
  return matmul;
}

}  // namespace gemmbench
