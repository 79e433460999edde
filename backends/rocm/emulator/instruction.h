#pragma once

#include <array>
#include <optional>
#include <string_view>

#include "backends/rocm/emulator/wave.h"
#include "backends/rocm/targets.h"

namespace gemmbench::rocm::emulator {

struct Instruction;
using Handler = void (*)(Wave&, const Instruction&);

/// A statement, decoded once and run for each wave.
struct Instruction {
  Handler run = nullptr;
  std::array<Operand, 6> operands{};
  /// What the handler needs of the name and the modifiers.
  std::array<int64_t, 4> settings{};
  std::array<const float*, 2> value_tables{};
};

/// How an operand's bits are read. It decides what a constant such as 1.0 stands for.
enum class Type : uint8_t { b16, b32, b64, signed64, f64, mask };

/// The statement's operands in an Instruction, with `types` applied to them in turn. Throws
/// Unsupported if their number differs.
Instruction with_operands(Handler handler, const Statement& statement, std::span<const Type> types);
/// For operands that are all registers or 32-bit constants.
Instruction with_operands(Handler handler, const Statement& statement);

/// "lt" and "u32" of "v_cmp_lt_u32": the Relations under which it holds, and the type compared.
std::pair<int64_t, std::string> parse_comparison(const std::string& name);

// Each family decodes the statements that it knows, and takes the modifiers that it honours.
std::optional<Instruction> decode_scalar(Statement& statement, const Target& target);
std::optional<Instruction> decode_vector(Statement& statement, const Target& target);
std::optional<Instruction> decode_memory(Statement& statement, const Target& target);
std::optional<Instruction> decode_matrix(Statement& statement, const Target& target);

/// What runs for one line of assembly. Throws Unsupported, saying what is unknown in it.
std::vector<Instruction> decode_line(std::string_view line, const Target& target);

}  // namespace gemmbench::rocm::emulator
