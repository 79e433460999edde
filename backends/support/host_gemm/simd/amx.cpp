#include "backends/support/host_gemm/simd/tile_registers.h"

namespace gemmbench::host_gemm {
namespace {

// These are assembly because g++ 12's intrinsics take a register only as a literal, and do not
// tell the optimiser that they read memory.
struct Registers {
  static void enter() {
    static constexpr struct alignas(64) {
      uint8_t palette = 1;
      uint8_t reserved[15] = {};
      uint16_t row_bytes[16] = {64, 64, 64, 64, 64, 64, 64, 64};
      uint8_t rows[16] = {16, 16, 16, 16, 16, 16, 16, 16};
    } configuration;
    asm volatile("ldtilecfg %0" ::"m"(configuration));
  }
  static void leave() { asm volatile("tilerelease"); }

  template <int Number>
  static void zero() {
    asm volatile("tilezero %%tmm%c0" ::"i"(Number));
  }
  template <int Number>
  static void load(const void* from, int64_t stride) {
    asm volatile("tileloadd (%0,%1,1), %%tmm%c2" ::"r"(from), "r"(stride), "i"(Number) : "memory");
  }

  template <int Number>
  static void store(void* to, int64_t stride) {
    asm volatile("tilestored %%tmm%c2, (%0,%1,1)" ::"r"(to), "r"(stride), "i"(Number) : "memory");
  }
};

struct Bf16Unit : Registers {
  template <int Sums, int Strip, int Panel>
  static void multiply() {
    asm volatile("tdpbf16ps %%tmm%c2, %%tmm%c1, %%tmm%c0" ::"i"(Sums), "i"(Strip), "i"(Panel));
  }
};

template <bool SignedStrip, bool SignedPanel>
struct I8Unit : Registers {
  template <int Sums, int Strip, int Panel>
  static void multiply() {
    // NOLINTNEXTLINE(bugprone-branch-clone): the check does not read assembly.
    if constexpr (SignedStrip && SignedPanel) {
      asm volatile("tdpbssd %%tmm%c2, %%tmm%c1, %%tmm%c0" ::"i"(Sums), "i"(Strip), "i"(Panel));
    } else if constexpr (SignedStrip) {
      asm volatile("tdpbsud %%tmm%c2, %%tmm%c1, %%tmm%c0" ::"i"(Sums), "i"(Strip), "i"(Panel));
    } else if constexpr (SignedPanel) {
      asm volatile("tdpbusd %%tmm%c2, %%tmm%c1, %%tmm%c0" ::"i"(Sums), "i"(Strip), "i"(Panel));
    } else {
      asm volatile("tdpbuud %%tmm%c2, %%tmm%c1, %%tmm%c0" ::"i"(Sums), "i"(Strip), "i"(Panel));
    }
  }
};

constexpr Engine bf16 =
    amx::make_engine<Bf16Unit, Word::bf16, Float8ToBf16, Float6ToBf16, Float4ToBf16<Stored::float4>,
                     Float4ToBf16<Stored::float4_by_16>>("amx bf16");

template <bool SignedStrip, bool SignedPanel>
constexpr Engine i8 = amx::make_engine<I8Unit<SignedStrip, SignedPanel>, Word::i8>("amx i8");

}  // namespace

const InstructionSet amx_set = {
    .bf16 = &bf16,
    .i8 = {{&i8<false, false>, &i8<false, true>}, {&i8<true, false>, &i8<true, true>}}};

}  // namespace gemmbench::host_gemm
