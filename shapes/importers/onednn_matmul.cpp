#include "shapes/importers/onednn_matmul.h"

#include <fmt/format.h>
#include <re2/re2.h>

#include <algorithm>
#include <array>
#include <numeric>

#include "harness/gemm/errors.h"
#include "harness/gemm/text.h"
#include "shapes/importers/logged_gemm.h"

namespace gemmbench {
namespace {

using Dims = std::vector<int64_t>;

constexpr size_t max_rank = 12;  // DNNL_MAX_NDIMS

Dims parse_dims(std::string_view text, std::string_view what) {
  Dims dims;
  for (const std::string& piece : split(text, 'x')) {
    // Sizes that are only known at run time are logged as *.
    dims.push_back(piece == "*" ? LoggedGemm::dynamic : parse_integer(piece, what));
    if (dims.size() > max_rank || (piece != "*" && dims.back() < 0)) {
      throw InputError(fmt::format("'{}' must be at most {} sizes, none negative", text, max_rank));
    }
  }
  return dims;
}

/// The axes from the slowest to the fastest; nothing if the tag is of a blocked format.
std::optional<std::string> axis_order(std::string tag, size_t rank) {
  std::string plain(rank, 'a');
  std::iota(plain.begin(), plain.end(), 'a');
  if (tag.empty() || tag == "any" || tag == "undef") {
    return plain;
  }
  if (const size_t x = tag.find('x'); x != std::string::npos) {
    tag.replace(x, 1, plain.substr(2));  // "abx" and "axb" suit every rank.
  }
  return std::ranges::is_permutation(tag, plain) ? std::optional(tag) : std::nullopt;
}

Dims dense_strides(const Dims& dims, const std::string& order) {
  Dims strides(dims.size());
  int64_t stride = 1;
  for (auto axis = order.rbegin(); axis != order.rend(); ++axis) {
    strides[*axis - 'a'] = stride;
    stride = checked_product(stride, std::max<int64_t>(dims[*axis - 'a'], 1));
  }
  return strides;
}

/// The one stride that steps through every batch of the output, if there is one.
std::optional<int64_t> batch_stride(const Dims& dims, const Dims& strides, const Dims& output) {
  std::optional<int64_t> fastest;
  int64_t next = 0;
  for (size_t axis = dims.size() - 2; axis-- > 0;) {
    const int64_t stride = dims[axis] == 1 ? 0 : strides[axis];
    if (output[axis] <= 1) {
      continue;
    }
    if (fastest && stride != next) {
      return std::nullopt;
    }
    fastest = fastest.value_or(stride);
    next = checked_product(stride, output[axis]);
  }
  return fastest.value_or(0);
}

LoggedOperand read_operand(const OnednnMatmul::Memory& memory, const Dims& dims, const Dims& output,
                           Reading& reading) {
  const size_t rank = dims.size();
  const std::optional<std::string> order = axis_order(memory.tag, rank);
  LoggedOperand operand{.type = memory.type};
  if (!order && memory.strides.empty()) {
    reading.left_out.insert("blocked storage");
  }
  const std::string axes = order.value_or(*axis_order("", rank));
  operand.transposed = axes.find('a' + rank - 1) < axes.find('a' + rank - 2);
  if (!memory.leading.empty()) {
    operand.leading = parse_integer(memory.leading, "a leading dimension");
  }
  if (rank == 2 && memory.strides.empty()) {
    return operand;
  }
  const Dims strides =
      memory.strides.empty() ? dense_strides(dims, axes) : parse_dims(memory.strides, "a stride");
  if (strides.size() != rank) {
    throw InputError(fmt::format("the strides {} must be {} numbers", memory.strides, rank));
  }
  if (std::ranges::min(dims) <= 0 || std::ranges::min(strides) < 0) {
    return operand;
  }
  if (strides[rank - 1] != strides[rank - 2]) {
    operand.transposed = strides[rank - 2] < strides[rank - 1];
  }
  const size_t inner = operand.transposed ? rank - 2 : rank - 1;
  const size_t outer = operand.transposed ? rank - 1 : rank - 2;
  operand.batch_stride = batch_stride(dims, strides, output);
  if (!operand.batch_stride || (strides[inner] != 1 && dims[inner] > 1)) {
    reading.left_out.insert("a broadcast or strides that one batch axis cannot express");
    operand.batch_stride.reset();
  } else if (strides[outer] > dims[inner]) {
    operand.leading = strides[outer];
  }
  return operand;
}

/// Each is ARGUMENT:MASK[:TYPE[:GROUPS]]. Those of a block-scaled type become part of it.
void read_scales(const std::string& scales, LoggedGemm& gemm, Reading& reading) {
  for (const std::string& scale :
       scales.empty() ? std::vector<std::string>() : split(scales, '+')) {
    std::vector<std::string> parts = split(scale, ':');
    parts.resize(4);
    const bool is_weights = parts[0] == "wei";
    LoggedOperand& operand = is_weights ? gemm.b : gemm.a;
    std::optional<std::string> scaled;
    for (const int block : {16, 32}) {
      if (parts[0] != "dst" &&
          parts[3] == (is_weights ? fmt::format("{}x1", block) : fmt::format("1x{}", block))) {
        scaled = block_scaled(operand.type, parts[2], block);
      }
    }
    operand.type = scaled.value_or(operand.type);
    if (!scaled) {
      reading.left_out.insert("scales");
    }
  }
}

/// A sum that comes first is beta.
void read_post_ops(const std::string& post_ops, LoggedGemm& gemm, Reading& reading) {
  const std::vector<std::string> steps = split(post_ops, '+');
  const std::vector<std::string> first = split(steps[0], ':');
  const bool is_sum = first[0] == "sum";
  if (is_sum) {
    gemm.beta = first.size() > 1 ? first[1] : "1";
  }
  if (!post_ops.empty() && (!is_sum || steps.size() > 1 || first.size() > 2)) {
    reading.left_out.insert("post-ops");
  }
}

/// Version 1 wrote b2m3n5k4 for 2x3x4:2x4x5.
std::string current_form(const std::string& dims) {
  static const RE2 old(R"((?:m?b(\d+))?m(\d+)n(\d+)k(\d+))");
  std::string batch;
  std::string m;
  std::string n;
  std::string k;
  if (!RE2::FullMatch(dims, old, &batch, &m, &n, &k)) {
    return dims;
  }
  return fmt::format("{0}{1}x{3}:{0}{3}x{2}", batch.empty() ? "" : batch + "x", m, n, k);
}

}  // namespace

void add_row(const OnednnMatmul& matmul, Reading& reading) {
  const std::vector<std::string> tensors = split(current_form(matmul.dims), ':');
  const Dims src = parse_dims(tensors[0], "a size");
  const Dims wei = tensors.size() > 1 ? parse_dims(tensors[1], "a size") : Dims();
  const size_t rank = src.size();
  if (tensors.size() > 3 || rank < 2 || wei.size() != rank || src[rank - 1] != wei[rank - 2]) {
    throw InputError(fmt::format("expected [Bx]MxK:[Bx]KxN, not '{}'", matmul.dims));
  }
  LoggedGemm gemm{.name = matmul.name, .shape = {1, src[rank - 2], wei[rank - 1], src[rank - 1]}};
  Dims dst = src;
  dst.back() = wei.back();
  for (size_t axis = 0; axis + 2 < rank; ++axis) {
    if (src[axis] != wei[axis] && src[axis] != 1 && wei[axis] != 1) {
      throw InputError(fmt::format("the batches of '{}' do not broadcast", matmul.dims));
    }
    dst[axis] = src[axis] == 1 ? wei[axis] : src[axis];
    int64_t& batch = gemm.shape.batch;
    batch =
        std::min(batch, dst[axis]) < 0 ? LoggedGemm::dynamic : checked_product(batch, dst[axis]);
  }
  gemm.a = read_operand(matmul.src, src, dst, reading);
  gemm.b = read_operand(matmul.wei, wei, dst, reading);
  gemm.c = read_operand(matmul.dst, dst, dst, reading);
  gemm.alpha = matmul.alpha;
  read_scales(matmul.scales, gemm, reading);
  read_post_ops(matmul.post_ops, gemm, reading);
  add_row(gemm, reading);
}

}  // namespace gemmbench
