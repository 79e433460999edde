#pragma once

#include <array>
#include <bit>
#include <cstdint>
#include <span>
#include <vector>

#include "backends/rocm/emulator/memory.h"
#include "backends/rocm/emulator/statement.h"

namespace gemmbench::rocm::emulator {

/// One register of every lane. A wave of 32 uses the first half.
struct alignas(64) Lanes : std::array<uint32_t, 64> {};

struct Wave {
  enum class State { running, at_barrier, ended };

  std::array<Lanes, first_temporary + 4> v;
  std::array<uint32_t, null_register + 2> s;
  bool scc = false;
  int size = 64;
  size_t next = 0;  ///< the index of an instruction
  State state = State::running;
  Memory* memory = nullptr;
  uint64_t image = 0;  ///< where the code object is loaded
  std::span<std::byte> lds;
  std::vector<std::byte> scratch;  ///< lane by lane

  /// The low 32 or 64 bits of a scalar operand or a constant.
  uint64_t scalar(const Operand& x) const {
    if (x.kind != Operand::Kind::scalar) {
      return x.value;
    }
    return x.count == 1 ? s[x.index] : s[x.index] | uint64_t{s[x.index + 1]} << 32;
  }

  void set_scalar(const Operand& x, uint64_t value) {
    if (x.index != null_register) {
      s[x.index] = static_cast<uint32_t>(value);
      if (x.count > 1) {
        s[x.index + 1] = static_cast<uint32_t>(value >> 32);
      }
    }
  }

  Operand mask_register(int index) const {
    return {.kind = Operand::Kind::scalar, .index = index, .count = size / 32};
  }
  uint64_t active() const { return size == 32 ? s[exec] : s[exec] | uint64_t{s[exec + 1]} << 32; }

  template <class Visit>
  void for_each_active(const Visit& visit) const {
    for (uint64_t left = active(); left != 0; left &= left - 1) {
      visit(std::countr_zero(left));
    }
  }

  /// One dword of any source, with its modifiers applied. It may be built in `room`.
  const Lanes& read(const Operand& x, int dword, Lanes& room) const;
  /// A lane mask as 0 or 1 in each lane.
  const Lanes& read_mask(const Operand& x, Lanes& room) const;
  /// These leave inactive lanes alone, and clear their bits in a mask.
  void write(const Operand& x, int dword, const Lanes& values);
  void write_mask(const Operand& x, const Lanes& bits);
};

}  // namespace gemmbench::rocm::emulator
