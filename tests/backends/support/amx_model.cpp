#include "tests/backends/support/amx_model.h"

#include <array>
#include <cmath>
#include <optional>

#include "backends/support/host_gemm/simd/tile_registers.h"

namespace gemmbench::host_gemm {
namespace {

using Register = std::array<std::array<uint32_t, chunk_words>, amx::rows>;

/// A thread's registers. Using them outside enter and leave throws, where a processor would fault.
thread_local std::optional<std::array<Register, 8>> registers;

struct Registers {
  static void enter() { registers.emplace(); }
  static void leave() { registers.reset(); }

  template <int Number>
  static void zero() {
    registers.value()[Number] = {};
  }
  template <int Number>
  static void load(const void* from, int64_t stride) {
    for (int64_t row = 0; row < amx::rows; ++row) {
      std::memcpy(&registers.value()[Number][row], static_cast<const char*>(from) + row * stride,
                  amx::chunk_bytes);
    }
  }

  template <int Number>
  static void store(void* to, int64_t stride) {
    for (int64_t row = 0; row < amx::rows; ++row) {
      std::memcpy(static_cast<char*>(to) + row * stride, &registers.value()[Number][row],
                  amx::chunk_bytes);
    }
  }
};

using AddProducts = uint32_t (*)(uint32_t sum, uint32_t strip, uint32_t panel);

template <AddProducts Add>
struct Unit : Registers {
  template <int Sums, int Strip, int Panel>
  static void multiply() {
    auto& all = registers.value();
    for (int row = 0; row < amx::rows; ++row) {
      for (int k = 0; k < chunk_words; ++k) {
        for (int col = 0; col < chunk_words; ++col) {
          all[Sums][row][col] = Add(all[Sums][row][col], all[Strip][row][k], all[Panel][k][col]);
        }
      }
    }
  }
};

float flushed(uint32_t bits) {
  return as<float>((bits & 0x7f800000) == 0 ? 0 : bits);
}

uint32_t add_bf16(uint32_t sum, uint32_t strip, uint32_t panel) {
  const double low = double{flushed(strip << 16)} * flushed(panel << 16);
  const double high = double{flushed(strip & 0xffff0000)} * flushed(panel & 0xffff0000);
  return as<uint32_t>(flushed(as<uint32_t>(static_cast<float>(as<float>(sum) + low + high))));
}

template <class StripByte, class PanelByte>
uint32_t add_bytes(uint32_t sum, uint32_t strip, uint32_t panel) {
  for (int shift = 0; shift < 32; shift += 8) {
    sum += static_cast<StripByte>(strip >> shift) * static_cast<PanelByte>(panel >> shift);
  }
  return sum;
}

/// The real readers need AVX-512. This one lets the kernels that decode run anywhere.
struct PlainFloat4ToBf16
    : Reader<Stored::float4, Table::bf16, lanes, batch_vectors * lanes / chunk_words> {
  using Reader::Reader;
  Words read(int64_t index) const {
    const uint8_t* row = values<64>(index * lanes / chunk_words);
    Words words{};
    for (int lane = 0; lane < lanes; ++lane) {
      const int64_t pair = codes(index)[lane];
      words[lane] = load<uint16_t>(row + pair % 16 * 2) | load<uint16_t>(row + pair / 16 * 2) << 16;
    }
    return words;
  }
};

constexpr Engine bf16 =
    amx::make_engine<Unit<add_bf16>, Word::bf16, PlainFloat4ToBf16>("amx model bf16");

template <class StripByte, class PanelByte>
constexpr Engine i8 =
    amx::make_engine<Unit<add_bytes<StripByte, PanelByte>>, Word::i8>("amx model i8");

}  // namespace

const InstructionSet amx_model_set = {.bf16 = &bf16,
                                      .i8 = {{&i8<uint8_t, uint8_t>, &i8<uint8_t, int8_t>},
                                             {&i8<int8_t, uint8_t>, &i8<int8_t, int8_t>}}};

}  // namespace gemmbench::host_gemm
