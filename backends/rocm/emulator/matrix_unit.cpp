#include <cmath>
#include <cstring>
#include <map>

#include "backends/rocm/emulator/bit_fields.h"
#include "backends/rocm/emulator/instruction.h"
#include "harness/gemm/errors.h"
#include "harness/gemm/format.h"

// MFMA and WMMA. A lane's place in its group of `side` lanes is its line of A and B, and its column
// of the result. Sums are a chain of fused multiply-adds in the order of K, which is what the
// hardware does for f32 and f64; for narrower inputs it rounds less often, in undocumented ways.
namespace gemmbench::rocm::emulator {
namespace {

enum SettingIndex { depth_setting, a_bits_setting, b_bits_setting, scale_bytes_setting };
constexpr int max_depth = 128;

template <class T, int side>
using Panel = std::array<std::array<T, side>, max_depth>;

/// The value of every code of a format of up to 16 bits.
const float* value_table(Format format, bool flushes) {
  static std::map<std::pair<Format, bool>, std::vector<float>> tables;
  std::vector<float>& table = tables[{format, flushes}];
  const FormatInfo& row = info(format);
  for (u64 code = table.size(); code < u64{1} << row.bits; ++code) {
    const double value = decode(format, code);
    table.push_back(
        static_cast<float>(flushes && std::abs(value) < std::ldexp(1.0, 1 - row.bias) ? 0 : value));
  }
  return table.data();
}

/// The `element`th value of `side` lanes, from `first_lane` on.
template <class T, size_t side>
void decode_element(const Lanes* registers, int first_lane, int element, int bits,
                    const float* table, std::array<T, side>& values) {
  const u32* low = &registers[element * bits / 32][first_lane];
  const u32* high = &registers[(element * bits + bits - 1) / 32][first_lane];
  const int shift = element * bits % 32;
  if constexpr (std::is_same_v<T, double>) {
    for (size_t i = 0; i < side; ++i) {
      values[i] = std::bit_cast<double>(low[i] | u64{high[i]} << 32);
    }
  } else if (table == nullptr) {
    std::memcpy(&values, low, sizeof values);
  } else {
    const u32 mask = (1U << bits) - 1;
    for (size_t i = 0; i < side; ++i) {
      const float value = table[(low[i] >> shift | high[i] << 1 << (31 - shift)) & mask];
      values[i] =
          static_cast<T>(static_cast<std::conditional_t<std::is_integral_v<T>, i32, T>>(value));
    }
  }
}

/// Each group holds a run of K. With 32 codes of 8 bits, it holds a run in each half of K instead.
template <class T, int side, int lanes>
void read_panel(const Wave& wave, const Instruction& in, int which, Panel<T, side>& panel) {
  const Lanes* registers = &wave.v[in.operands[1 + which].index];
  const int depth = in.settings[depth_setting];
  const int bits = in.settings[a_bits_setting + which];
  constexpr int groups = lanes == 32 ? 1 : lanes / side;
  const int per_lane = depth / groups;
  const int run = bits == 8 ? std::min(per_lane, 16) : per_lane;
  for (int group = 0; group < groups; ++group) {
    for (int element = 0; element < per_lane; ++element) {
      const int k = element / run * (depth / 2) + group * run + element % run;
      decode_element(registers, group * side, element, bits, in.value_tables[which], panel[k]);
    }
  }
  for (int i = 0; lanes == 32 && i < in.operands[1 + which].count; ++i) {
    if (std::memcmp(registers[i].data(), &registers[i][16], 16 * sizeof(u32)) != 0) {
      throw Fault("the two halves of the wave hold different operands");
    }
  }
}

/// Group g holds the scales of the gth 32 of K.
template <int side>
void apply_scales(const Wave& wave, const Instruction& in, int which, Panel<float, side>& panel) {
  static const float* const powers = value_table(Format::e8m0, false);
  Lanes room;
  const Lanes& codes = wave.read(in.operands[4 + which], 0, room);
  const int byte = in.settings[scale_bytes_setting] >> 2 * which & 3;
  for (int group = 0; group < 64 / side; ++group) {
    std::array<float, side> scales;
    decode_element(&codes, group * side, byte, 8, powers, scales);
    for (int k = 32 * group; k < 32 * group + 32; ++k) {
      for (int line = 0; line < side; ++line) {
        panel[k][line] *= scales[line];
      }
    }
  }
}

template <class T, int lanes>
constexpr int row_of(int sum, int group) {
  if (lanes == 32) {
    return 2 * sum + group;
  }
  return std::is_same_v<T, double> ? 4 * sum + group : sum / 4 * 8 + 4 * group + sum % 4;
}

template <class T, int side, int lanes>
void accumulate(const Panel<T, side>& a, const Panel<T, side>& b, int depth, int sum,
                std::array<T, lanes>& sums) {
  std::array<T, lanes> held = sums;
  for (int k = 0; k < depth; ++k) {
#pragma GCC unroll 4
    for (int group = 0; group < lanes / side; ++group) {
      const T x = a[k][row_of<T, lanes>(sum, group)];
#pragma omp simd
      for (int column = 0; column < side; ++column) {
        T& total = held[group * side + column];
        if constexpr (std::is_integral_v<T>) {
          total += x * b[k][column];
        } else {
          total = std::fma(x, b[k][column], total);
        }
      }
    }
  }
  sums = held;
}

/// Matrix instructions ignore EXEC.
template <class T, int side, int lanes>
void multiply(Wave& wave, const Instruction& in) {
  alignas(64) std::array<Panel<T, side>, 2> panels;
  for (const int which : {0, 1}) {
    read_panel<T, side, lanes>(wave, in, which, panels[which]);
    if constexpr (std::is_same_v<T, float>) {
      if (in.operands[4].kind != Operand::Kind::off) {
        apply_scales<side>(wave, in, which, panels[which]);
      }
    }
  }
  constexpr int count = side * side / lanes;
  constexpr int dwords = sizeof(T) / 4;
  using Bits = std::conditional_t<dwords == 2, u64, u32>;
  const Operand& addend = in.operands[3];
  alignas(64) std::array<std::array<T, lanes>, count> sums;
  for (int i = 0; i < count; ++i) {
    if (addend.kind == Operand::Kind::vector) {
      decode_element(&wave.v[addend.index], 0, i, 32 * dwords, nullptr, sums[i]);
    } else {
      sums[i].fill(std::bit_cast<T>(static_cast<Bits>(addend.value)));
    }
    accumulate<T, side, lanes>(panels[0], panels[1], in.settings[depth_setting], i, sums[i]);
  }
  for (int i = 0; i < count * dwords; ++i) {
    Lanes& result = wave.v[in.operands[0].index + i];
    for (int lane = 0; lane < lanes; ++lane) {
      result[lane] =
          static_cast<u32>(std::bit_cast<Bits>(sums[i / dwords][lane]) >> 32 * (i % dwords));
    }
  }
}

/// The formats of A and B, from the end of the name and the modifiers.
std::array<Format, 2> input_formats(Statement& statement, const std::string& inputs,
                                    const Target& target) {
  if (inputs == "f8f6f4") {
    constexpr std::array formats = {Format::e4m3fn, Format::e5m2, Format::e2m3, Format::e3m2,
                                    Format::e2m1};
    return {formats.at(statement.take_number("cbsz")), formats.at(statement.take_number("blgp"))};
  }
  if (inputs == "iu8") {
    const unsigned is_signed = statement.take_bits("neg_lo");
    return {(is_signed & 1) != 0 ? Format::i8 : Format::u8,
            (is_signed & 2) != 0 ? Format::i8 : Format::u8};
  }
  const bool fnuz = target.name == "gfx942";
  const std::map<std::string, Format> named = {{"f64", Format::f64},
                                               {"f32", Format::f32},
                                               {"f16", Format::f16},
                                               {"bf16", Format::bf16},
                                               {"1k", Format::bf16},
                                               {"i8", Format::i8},
                                               {"fp8", fnuz ? Format::e4m3fnuz : Format::e4m3fn},
                                               {"bf8", fnuz ? Format::e5m2fnuz : Format::e5m2}};
  const size_t joint = inputs.find('_');
  return {named.at(inputs.substr(0, joint)), named.at(inputs.substr(joint + 1))};
}

template <class T>
Handler handler_for(int side, int lanes) {
  if (lanes == 32) {
    return multiply<T, 16, 32>;
  }
  return side == 16 ? multiply<T, 16, 64> : multiply<T, 32, 64>;
}

}  // namespace

std::optional<Instruction> decode_matrix(Statement& statement, const Target& target) {
  // Such as v_mfma_f32_32x32x8f16 or v_mfma_scale_f32_16x16x128_f8f6f4.
  const std::string& name = statement.name;
  const size_t shape = std::min(name.find("_16x16x"), name.find("_32x32x"));
  if ((!name.starts_with("v_mfma_") && !name.starts_with("v_wmma_")) ||
      shape == std::string::npos) {
    return std::nullopt;
  }
  const std::string result = name.substr(shape - 3, 3);
  const int side = std::stoi(name.substr(shape + 1));
  const int depth = std::stoi(name.substr(shape + 7));
  const auto formats = input_formats(
      statement, name.substr(name.find_first_not_of("0123456789_", shape + 7)), target);
  // Forms with several blocks have more results, and those with narrow results are not modelled.
  const int dwords = result == "f64" ? 2 : 1;
  if (statement.operands.at(0).count != dwords * side * side / target.wave_size ||
      result.ends_with("16") || depth > max_depth) {
    return std::nullopt;
  }
  const Handler handler = result == "f64"   ? multiply<double, 16, 64>
                          : result == "i32" ? handler_for<u32>(side, target.wave_size)
                                            : handler_for<float>(side, target.wave_size);
  Instruction instruction =
      with_operands(handler, statement,
                    std::vector(statement.operands.size(), dwords == 2 ? Type::f64 : Type::b32));
  instruction.settings[depth_setting] = depth;
  const bool scaled = name.starts_with("v_mfma_scale");
  const unsigned low = scaled ? statement.take_bits("op_sel") : 0;
  const unsigned high = scaled ? statement.take_bits("op_sel_hi") : 0;
  for (const int which : {0, 1}) {
    const int bits = info(formats[which]).bits;
    instruction.settings[a_bits_setting + which] = bits;
    instruction.settings[scale_bytes_setting] |= ((low >> which & 1) | (high >> which & 1) << 1)
                                                 << 2 * which;
    if (bits <= 16) {
      instruction.value_tables[which] =
          value_table(formats[which], bits == 16 && target.name == "gfx90a");
    }
  }
  return instruction;
}

}  // namespace gemmbench::rocm::emulator
