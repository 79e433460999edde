#include "backends/support/host_gemm/value_tables.h"

#include <bit>
#include <cstring>
#include <limits>
#include <map>
#include <mutex>
#include <tuple>
#include <vector>

namespace gemmbench::host_gemm {
namespace {

struct alignas(64) CacheLine {
  uint8_t bytes[64];
};

std::vector<float> all_values(Format format, int codes) {
  std::vector<float> values(codes);
  for (int code = 0; code < codes; ++code) {
    values[code] = static_cast<float>(decode(format, code));
  }
  return values;
}

std::vector<CacheLine> make_table(Table kind, const Type& type) {
  const std::vector<float> one = {1};
  const int codes = 1 << (info(type.element).bits - (kind == Table::bf16_bytes ? 1 : 0));
  const auto scales = type.scaling == Scaling::block ? all_values(type.scale, 256) : one;
  auto values = kind == Table::scales ? one : all_values(type.element, codes);
  for (size_t code = 0; kind == Table::bf16 && values.size() < 32; ++code) {
    values.push_back(values[code]);
  }
  // The products that go into bf16 tables fit, so their low halves are zero.
  const size_t width = kind == Table::scales || kind == Table::f32 ? 4 : 2;
  const size_t row_bytes = values.size() * width;
  std::vector<CacheLine> table(scales.size() * row_bytes / sizeof(CacheLine) + 1);
  auto* row = reinterpret_cast<uint8_t*>(table.data());
  for (const float scale : scales) {
    for (size_t code = 0; code < values.size(); ++code) {
      const auto bits = std::bit_cast<uint32_t>(values[code] * scale) >> (32 - 8 * width);
      for (size_t byte = 0; byte < width; ++byte) {
        const size_t at = kind == Table::bf16_bytes ? byte * codes + code : code * width + byte;
        row[at] = static_cast<uint8_t>(bits >> (8 * byte));
      }
    }
    row += row_bytes;
  }
  return table;
}

}  // namespace

Encoding encoding_of(Format format) {
  using Limits = std::numeric_limits<double>;
  const FormatInfo& f = info(format);
  Encoding encoding = {.bits = f.bits,
                       .is_float = !f.is_integer(),
                       .is_signed = f.kind != Kind::unsigned_integer,
                       .mantissa_bits = f.mantissa_bits,
                       .bias = f.bias};
  if (encoding.is_float) {
    encoding.largest = encode(format, f.max);
    encoding.infinity = f.specials == Specials::ieee ? encode(format, Limits::infinity()) : 0;
    encoding.nan = encode(format, Limits::quiet_NaN());
  }
  return encoding;
}

const void* value_table(Table kind, const Type& type) {
  if (kind == Table::none) {
    return nullptr;
  }
  static std::mutex mutex;
  static std::map<std::tuple<Table, Format, Format>, std::vector<CacheLine>> tables;
  const std::scoped_lock lock(mutex);
  const Format scale = type.scaling == Scaling::block ? type.scale : Format::f32;
  std::vector<CacheLine>& table = tables[{kind, type.element, scale}];
  if (table.empty()) {
    table = make_table(kind, type);
  }
  return table.data();
}

}  // namespace gemmbench::host_gemm
