#pragma once

#include <vector>

#include "backends/rocm/emulator/bit_fields.h"
#include "backends/rocm/emulator/instruction.h"

// Makes a wave-wide handler out of a function of one lane. The function's own types say how each
// operand is read and written.
namespace gemmbench::rocm::emulator {

/// A source that is not an operand: the instruction's settings[0].
struct Setting {
  u32 value;
};

/// A result that also sets a lane mask, which is the second operand.
template <class T>
struct Carrying {
  T value;
  bool carry;
};

template <class T>
constexpr Type lane_type = std::is_same_v<T, bool>     ? Type::mask
                           : std::is_same_v<T, double> ? Type::f64
                           : std::is_same_v<T, i64>    ? Type::signed64
                           : sizeof(T) == 8            ? Type::b64
                           : sizeof(T) == 2            ? Type::b16
                                                       : Type::b32;

template <class T>
class Source {
 public:
  Source(const Wave& wave, const Instruction& in, size_t position) {
    if constexpr (std::is_same_v<T, Setting>) {
      setting_ = static_cast<u32>(in.settings[0]);
    } else if constexpr (std::is_same_v<T, bool>) {
      low_ = &wave.read_mask(in.operands[position], room_[0]);
    } else {
      low_ = &wave.read(in.operands[position], 0, room_[0]);
      high_ = sizeof(T) == 8 ? &wave.read(in.operands[position], 1, room_.back()) : nullptr;
    }
  }
  Source(const Source&) = delete;
  Source& operator=(const Source&) = delete;

  T operator[](int lane) const {
    if constexpr (std::is_same_v<T, Setting>) {
      return {setting_};
    } else if constexpr (sizeof(T) == 8) {
      return std::bit_cast<T>((*low_)[lane] | u64{(*high_)[lane]} << 32);
    } else if constexpr (sizeof(T) == 4) {
      return std::bit_cast<T>((*low_)[lane]);
    } else {
      return static_cast<T>((*low_)[lane]);
    }
  }

 private:
  std::array<Lanes, sizeof(T) == 8 ? 2 : 1> room_;
  const Lanes* low_ = nullptr;
  const Lanes* high_ = nullptr;
  u32 setting_ = 0;
};

template <class T>
struct Destination {
  static constexpr std::array types = {lane_type<T>};
  std::array<Lanes, sizeof(T) == 8 ? 2 : 1> dwords;

  void set(int lane, T value) {
    if constexpr (sizeof(T) == 8) {
      dwords[0][lane] = static_cast<u32>(std::bit_cast<u64>(value));
      dwords[1][lane] = static_cast<u32>(std::bit_cast<u64>(value) >> 32);
    } else if constexpr (sizeof(T) == 4) {
      dwords[0][lane] = std::bit_cast<u32>(value);
    } else {
      dwords[0][lane] = static_cast<u16>(value);
    }
  }

  void write(Wave& wave, const Operand* operands) const {
    if constexpr (std::is_same_v<T, bool>) {
      wave.write_mask(operands[0], dwords[0]);
    } else {
      for (size_t dword = 0; dword < dwords.size(); ++dword) {
        wave.write(operands[0], dword, dwords[dword]);
      }
    }
  }
};

template <class T>
struct Destination<Carrying<T>> {
  static constexpr std::array types = {lane_type<T>, Type::mask};
  Destination<T> values;
  Destination<bool> carries;

  void set(int lane, Carrying<T> result) {
    values.set(lane, result.value);
    carries.set(lane, result.carry);
  }

  void write(Wave& wave, const Operand* operands) const {
    values.write(wave, operands);
    carries.write(wave, operands + 1);
  }
};

struct VectorOperation {
  Handler run;
  std::span<const Type> types;
};

template <class F, class Result, class... Sources>
void run_lanes(Wave& wave, const Instruction& in, const Source<Sources>&... sources) {
  Destination<Result> result;
  for (int first = 0; first < wave.size; first += 32) {
    for (int lane = first; lane < first + 32; ++lane) {
      result.set(lane, F()(sources[lane]...));
    }
  }
  result.write(wave, in.operands.data());
}

template <class Result, class... Sources>
std::span<const Type> operand_types() {
  static const std::vector<Type> types = [] {
    std::vector<Type> all(Destination<Result>::types.begin(), Destination<Result>::types.end());
    ((std::is_same_v<Sources, Setting> ? void() : all.push_back(lane_type<Sources>)), ...);
    return all;
  }();
  return types;
}

template <class F, class Result, class... Sources>
VectorOperation lanewise_of(Result (F::*)(Sources...) const) {
  const Handler run = [](Wave& wave, const Instruction& in) {
    constexpr size_t first = Destination<Result>::types.size();
    [&]<size_t... i>(std::index_sequence<i...>) {
      run_lanes<F, Result, Sources...>(wave, in, Source<Sources>(wave, in, first + i)...);
    }(std::index_sequence_for<Sources...>());
  };
  return {run, operand_types<Result, Sources...>()};
}

/// A Setting comes last among the function's parameters.
template <class F>
VectorOperation op(F /*function*/) {
  return lanewise_of(&F::operator());
}

using VectorTable = std::vector<std::pair<std::string_view, VectorOperation>>;

VectorTable integer_operations();
VectorTable real_operations();

/// Named "v_cmp_TYPE". Its Setting is the Relations under which it holds.
template <class T>
VectorOperation comparison() {
  return op([](T x, T y, Setting holds) { return (relation_of(x, y) & holds.value) != 0; });
}

}  // namespace gemmbench::rocm::emulator
