#include "harness/gemm/type.h"

#include <algorithm>
#include <cmath>
#include <map>
#include <utility>
#include <vector>

#include "harness/gemm/errors.h"
#include "harness/gemm/text.h"

namespace gemmbench {
namespace {

constexpr Type mx(Format element) {
  return {element, Scaling::block, Format::e8m0, 32};
}

const std::vector<std::pair<std::string, Type>>& named_types() {
  static const auto types = [] {
    std::vector<std::pair<std::string, Type>> list = {
        {"mxfp8_e4m3", mx(Format::e4m3fn)},
        {"mxfp8_e5m2", mx(Format::e5m2)},
        {"mxfp6_e2m3", mx(Format::e2m3)},
        {"mxfp6_e3m2", mx(Format::e3m2)},
        {"mxfp4", mx(Format::e2m1)},
        {"nvfp4", {Format::e2m1, Scaling::block, Format::e4m3fn, 16}},
    };
    for (const FormatInfo& format : all_formats()) {
      if (format.kind != Kind::power_of_two) {
        list.emplace_back(format.name, Type{format.format});
      }
    }
    return list;
  }();
  return types;
}

std::string usual_spelling(const std::string& name) {
  static const std::map<std::string, std::string> spellings = {
      {"fp64", "f64"},
      {"float64", "f64"},
      {"double", "f64"},
      {"fp32", "f32"},
      {"float32", "f32"},
      {"float", "f32"},
      {"fp16", "f16"},
      {"float16", "f16"},
      {"half", "f16"},
      {"bfloat16", "bf16"},
      {"complex64", "c32"},
      {"complex128", "c64"},
      {"int64", "i64"},
      {"s64", "i64"},
      {"int32", "i32"},
      {"s32", "i32"},
      {"int16", "i16"},
      {"s16", "i16"},
      {"int8", "i8"},
      {"s8", "i8"},
      {"uint8", "u8"},
      {"int4", "i4"},
      {"s4", "i4"},
      {"uint4", "u4"},
      {"fp8", "e4m3fn"},
      {"e4m3", "e4m3fn"},
      {"fp8_e4m3", "e4m3fn"},
      {"f8_e4m3", "e4m3fn"},
      {"f8e4m3fn", "e4m3fn"},
      {"float8_e4m3fn", "e4m3fn"},
      {"bf8", "e5m2"},
      {"fp8_e5m2", "e5m2"},
      {"f8_e5m2", "e5m2"},
      {"f8e5m2", "e5m2"},
      {"float8_e5m2", "e5m2"},
      {"f8e4m3fnuz", "e4m3fnuz"},
      {"float8_e4m3fnuz", "e4m3fnuz"},
      {"f8e5m2fnuz", "e5m2fnuz"},
      {"float8_e5m2fnuz", "e5m2fnuz"},
      {"f4_e3m0", "e3m0"},
      {"fp4", "e2m1"},
      {"f4_e2m1", "e2m1"},
      {"f4e2m1fn", "e2m1"},
      {"mxfp8", "mxfp8_e4m3"},
      {"mxfp6", "mxfp6_e2m3"},
      {"mxfp4_e2m1", "mxfp4"},
  };
  const auto found = spellings.find(name);
  return found == spellings.end() ? name : found->second;
}

}  // namespace

Type parse_type(std::string_view name) {
  const std::vector<std::string> parts = split(to_lower(name), ':');
  const auto found = std::ranges::find(named_types(), usual_spelling(parts[0]),
                                       &std::pair<std::string, Type>::first);
  if (found == named_types().end()) {
    std::vector<std::string> known = {"mxfp8"};
    for (const auto& entry : named_types()) {
      known.push_back(entry.first);
    }
    throw InputError(unknown_name("type", parts[0], known));
  }
  Type type = found->second;
  if (parts.size() == 1) {
    return type;
  }
  if (parts.size() > 2 || type.is_scaled() || (parts[1] != "row" && parts[1] != "tensor")) {
    throw InputError("type '" + std::string(name) +
                     "': only ':row' or ':tensor' may follow, and only a type without scales");
  }
  type.scaling = parts[1] == "row" ? Scaling::row : Scaling::tensor;
  return type;
}

std::string to_string(const Type& type) {
  for (const auto& [name, named] : named_types()) {
    if (named == type) {
      return name;
    }
  }
  std::string element(info(type.element).name);
  if (!type.is_scaled()) {
    return element;
  }
  return element + (type.scaling == Scaling::row ? ":row" : ":tensor");
}

Type default_output_type(const Type& a, const Type& b) {
  if (a.element == Format::f64 || info(a.element).is_complex()) {
    return {a.element};
  }
  return {info(a.element).is_integer() && info(b.element).is_integer() ? Format::i32 : Format::f32};
}

uint64_t block_scale_code(const Type& type, double amax) {
  const double max = info(type.element).max;
  const double scale = type.scale == Format::e8m0 ? std::ldexp(amax, -std::ilogb(max)) : amax / max;
  return encode(type.scale, scale, Overflow::saturate);
}

}  // namespace gemmbench
