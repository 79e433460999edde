#include "harness/check/codec.h"

#include <array>
#include <bit>
#include <cmath>
#include <cstring>
#include <vector>

#include "harness/check/parallel.h"

namespace gemmbench::check {
namespace {

template <class Code, class Make>
GEMMBENCH_IN_CLONES void scatter(std::byte* __restrict to, int64_t stride, int count, Make make) {
  if (stride == sizeof(Code)) {
    for (int64_t i = 0; i < count; ++i) {
      const auto code = static_cast<Code>(make(i));
      std::memcpy(to + i * sizeof(Code), &code, sizeof(Code));
    }
    return;
  }
  for (int64_t i = 0; i < count; ++i) {
    const auto code = static_cast<Code>(make(i));
    std::memcpy(to + i * stride, &code, sizeof(Code));
  }
}

template <class Code, class Convert>
GEMMBENCH_IN_CLONES void gather(const std::byte* from, int64_t stride, int count,
                                double* __restrict values, Convert convert) {
  Code code;
  if (stride == sizeof(Code)) {
    for (int64_t i = 0; i < count; ++i) {
      std::memcpy(&code, from + i * sizeof(Code), sizeof(Code));
      values[i] = convert(code);
    }
    return;
  }
  for (int64_t i = 0; i < count; ++i) {
    std::memcpy(&code, from + i * stride, sizeof(Code));
    values[i] = convert(code);
  }
}

GEMMBENCH_IN_CLONES uint32_t shift_to_nearest_even(uint32_t bits, int shift) {
  return (bits + (1U << (shift - 1)) - 1 + (bits >> shift & 1)) >> shift;
}

/// Encodes any format whose range is narrower than that of float, without branches.
class SmallFloat {
 public:
  explicit SmallFloat(const FormatInfo& f)
      : shift_(23 - f.mantissa_bits),
        sign_shift_(f.bits - 1),
        rebias_((127 - f.bias) << f.mantissa_bits),
        max_(std::bit_cast<int32_t>(static_cast<float>(f.max))),
        min_normal_((128 - f.bias) << 23),
        subnormal_grid_(min_normal_ + (shift_ << 23)),
        least_signed_(f.specials == Specials::negative_zero ? 1 : 0) {}

  GEMMBENCH_IN_CLONES uint32_t operator()(float value) const {
    const auto bits = std::bit_cast<uint32_t>(value);
    const int32_t magnitude = std::min(static_cast<int32_t>(bits & 0x7fffffff), int32_t{max_});
    const int32_t normal = shift_to_nearest_even(magnitude, shift_) - rebias_;
    // Adding a number whose last place is the subnormal step makes the hardware do the rounding.
    const float on_grid = std::bit_cast<float>(magnitude) + std::bit_cast<float>(subnormal_grid_);
    const int32_t subnormal = std::bit_cast<int32_t>(on_grid) - subnormal_grid_;
    const int32_t code = magnitude < min_normal_ ? subnormal : normal;
    return code | (code >= least_signed_ ? bits >> 31 << sign_shift_ : 0);
  }

 private:
  int32_t shift_;
  int32_t sign_shift_;
  int32_t rebias_;
  int32_t max_;  // this and the next two are the bits of floats
  int32_t min_normal_;
  int32_t subnormal_grid_;
  int32_t least_signed_;
};

template <class T>
GEMMBENCH_IN_CLONES void encode_any(Format format, const T* __restrict values, int count,
                                    std::byte* to, int64_t stride) {
  const auto same = [=](int64_t i) { return values[i]; };
  const auto whole = [=](int64_t i) { return static_cast<int32_t>(values[i]); };
  const auto bits = [=](int64_t i) {
    return std::bit_cast<uint32_t>(static_cast<float>(values[i]));
  };
  switch (format) {
    case Format::f64:
      return scatter<double>(to, stride, count, same);
    case Format::f32:
      return scatter<float>(to, stride, count, same);
    case Format::bf16:
      return scatter<uint16_t>(to, stride, count,
                               [=](int64_t i) { return shift_to_nearest_even(bits(i), 16); });
    case Format::e8m0:
      return scatter<uint8_t>(to, stride, count, [=](int64_t i) { return bits(i) >> 23; });
    case Format::i32:
      return scatter<int32_t>(to, stride, count, whole);
    case Format::i16:
      return scatter<int16_t>(to, stride, count, whole);
    case Format::i8:
    case Format::u8:
      return scatter<uint8_t>(to, stride, count, whole);
    default:
      break;
  }
  const auto small = [=, encoder = SmallFloat(info(format))](int64_t i) {
    return encoder(static_cast<float>(values[i]));
  };
  if (format == Format::f16) {
    scatter<uint16_t>(to, stride, count, small);
  } else {
    scatter<uint8_t>(to, stride, count, small);
  }
}

GEMMBENCH_IN_CLONES float from_f16(uint16_t code) {
  const int32_t magnitude = code & 0x7fff;
  const int32_t normal = (magnitude << 13) + ((magnitude >= 0x7c00 ? 224 : 112) << 23);
  const auto subnormal = std::bit_cast<int32_t>(static_cast<float>(magnitude) * 0x1p-24F);
  const uint32_t sign = static_cast<uint32_t>(code >> 15) << 31;
  return std::bit_cast<float>((magnitude < 0x400 ? subnormal : normal) | sign);
}

const double* values_of_bytes(Format format) {
  static const auto tables = [] {
    std::vector<std::array<double, 256>> all(all_formats().size());
    for (const FormatInfo& f : all_formats()) {
      for (int code = 0; f.bits <= 8 && code < (1 << f.bits); ++code) {
        all[static_cast<size_t>(f.format)][code] = decode(f.format, code);
      }
    }
    return all;
  }();
  return tables[static_cast<size_t>(format)].data();
}

GEMMBENCH_CLONES void encode_floats(Format format, const float* values, int count, std::byte* to,
                                    int64_t stride) {
  encode_any(format, values, count, to, stride);
}

GEMMBENCH_CLONES void encode_doubles(Format format, const double* values, int count, std::byte* to,
                                     int64_t stride) {
  encode_any(format, values, count, to, stride);
}

}  // namespace

void encode_values(Format format, const float* values, int count, std::byte* to, int64_t stride) {
  encode_floats(format, values, count, to, stride);
}

void encode_values(Format format, const double* values, int count, std::byte* to, int64_t stride) {
  encode_doubles(format, values, count, to, stride);
}

GEMMBENCH_CLONES void decode_values(Format format, const std::byte* from, int64_t stride, int count,
                                    double* values) {
  const auto same = [](auto code) { return code; };
  switch (format) {
    case Format::f64:
      return gather<double>(from, stride, count, values, same);
    case Format::f32:
      return gather<float>(from, stride, count, values, same);
    case Format::i32:
      return gather<int32_t>(from, stride, count, values, same);
    case Format::i16:
      return gather<int16_t>(from, stride, count, values, same);
    case Format::f16:
      return gather<uint16_t>(from, stride, count, values,
                              [](uint16_t code) { return from_f16(code); });
    case Format::bf16:
      return gather<uint16_t>(from, stride, count, values,
                              [](uint32_t code) { return std::bit_cast<float>(code << 16); });
    default:
      const double* table = values_of_bytes(format);
      return gather<uint8_t>(from, stride, count, values,
                             [=](uint8_t code) { return table[code]; });
  }
}

GEMMBENCH_CLONES void pack_cells(Format format, const uint8_t* __restrict codes, int cell_step,
                                 int slot_step, int cells, std::byte* __restrict to,
                                 int64_t stride) {
  if (info(format).bits == 6) {
    for (int64_t i = 0; i < cells; ++i) {
      const uint8_t* first = codes + i * cell_step;
      const uint32_t cell = first[0] | first[slot_step] << 6 | first[2 * slot_step] << 12 |
                            first[3 * slot_step] << 18;
      std::memcpy(to + i * stride, &cell, 3);
    }
  } else if (cell_step == 1) {
    scatter<uint8_t>(to, stride, cells,
                     [=](int64_t i) { return codes[i] | codes[i + slot_step] << 4; });
  } else {
    scatter<uint8_t>(to, stride, cells,
                     [=](int64_t i) { return codes[2 * i] | codes[2 * i + 1] << 4; });
  }
}

}  // namespace gemmbench::check
