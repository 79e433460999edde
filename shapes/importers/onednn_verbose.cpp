#include "shapes/importers/onednn_verbose.h"

#include "harness/gemm/errors.h"
#include "harness/gemm/text.h"
#include "shapes/importers/onednn_inner_product.h"

namespace gemmbench {
namespace {

/// "src:f32::blocked:ab:256x1:f0". Older versions wrote "src_f32", and no strides.
void read_memory(std::string descriptor, OnednnMatmul& matmul, Reading& reading) {
  if (descriptor.starts_with("diff_")) {
    descriptor.erase(0, descriptor.find('_') + 1);
  }
  if (descriptor.size() > 3 && descriptor[3] == '_') {
    descriptor[3] = ':';
  }
  std::vector<std::string> parts = split(descriptor, ':');
  parts.resize(6);
  const std::string& argument = parts[0];
  if (argument == "bia" && parts[1] != "undef") {
    reading.left_out.insert("bias");
  } else if (argument == "src" || argument == "wei" || argument == "dst") {
    OnednnMatmul::Memory& input = argument == "src" ? matmul.src : matmul.wei;
    OnednnMatmul::Memory& memory = argument == "dst" ? matmul.dst : input;
    memory.type = parts[1];
    memory.tag = parts[4];
    if (!parts[5].starts_with('f')) {
      memory.strides = parts[5];
    }
    if (parts[3] == "sparse") {
      reading.skipped = "a sparse or grouped matmul";
    }
  }
}

void read_attribute(const std::string& attribute, bool is_gemm_api, OnednnMatmul& matmul,
                    Reading& reading) {
  const size_t colon = attribute.find(':');
  const std::string name = attribute.substr(0, colon);
  const std::string value = colon == std::string::npos ? "" : attribute.substr(colon + 1);
  if (name == "lda" || name == "ldb") {
    (name == "lda" ? matmul.src : matmul.wei).leading = value;
  } else if (is_gemm_api && (name == "attr-scales" || name == "attr-oscale")) {
    matmul.alpha = value.substr(value.rfind(':') + 1);
  } else if (name == "attr-scales") {
    matmul.scales = value;
  } else if (name == "attr-post-ops") {
    matmul.post_ops = value;
  } else if (!name.empty() && name != "attr-scratchpad" && !name.starts_with("scratchpad")) {
    reading.left_out.insert(name);
  }
}

}  // namespace

std::optional<std::string_view> find_onednn_call(std::string_view line) {
  const size_t marker = line.find("_verbose,");
  const std::string_view before = line.substr(0, marker);
  if (marker == std::string_view::npos || !(before.ends_with("dnn") || before.ends_with("dnnl"))) {
    return std::nullopt;
  }
  // After the operation come the engine and the primitive; the last field is the time.
  constexpr std::string_view operation = ",exec,";
  const size_t exec = line.find(operation, marker);
  if (exec == std::string_view::npos) {
    return "";
  }
  const std::string_view call = line.substr(exec + operation.size());
  const std::string_view primitive = call.substr(call.find(',') + 1);
  if (!primitive.starts_with("matmul,") && !primitive.starts_with("gemm_api,") &&
      !primitive.starts_with("inner_product,")) {
    return "";
  }
  return primitive.substr(0, primitive.rfind(','));
}

void read_onednn_call(std::string_view call, Reading& reading) {
  enum { primitive, implementation, propagation, descriptors, attributes, least_fields = 6 };
  const std::vector<std::string> fields = split(call, ',');
  OnednnMatmul matmul{.dims = fields.back(), .src = {""}, .wei = {""}, .dst = {""}};
  if (fields.size() >= least_fields) {
    for (const std::string& descriptor : split(fields[descriptors], ' ')) {
      read_memory(descriptor, matmul, reading);
    }
    for (const std::string& attribute : split(fields[attributes], ' ')) {
      read_attribute(attribute, fields[primitive] == "gemm_api", matmul, reading);
    }
  }
  if (matmul.src.type.empty() || matmul.wei.type.empty() || matmul.dst.type.empty() ||
      matmul.dims.empty()) {
    throw InputError("the line is cut short, or lacks a descriptor of src, wei or dst");
  }
  if (fields[primitive] == "inner_product") {
    const std::string& pass = fields[propagation];
    matmul = inner_product(
        matmul, pass.starts_with("backward") ? parse_direction(pass) : Direction::forward, reading);
  }
  if (reading.skipped.empty()) {
    add_row(matmul, reading);
  }
}

}  // namespace gemmbench
