#include "backends/rocm/emulator/instruction.h"

#include <fmt/format.h>

#include "backends/rocm/emulator/rewrite.h"
#include "harness/gemm/errors.h"
#include "harness/gemm/format.h"
#include "harness/gemm/text.h"

namespace gemmbench::rocm::emulator {
namespace {

Operand typed(Operand x, Type type) {
  const bool wide = type == Type::b64 || type == Type::signed64 || type == Type::f64;
  x.sign_bit = wide ? 63 : (type == Type::b16 ? 15 : 31);
  // Integers from -16 to 64 are part of the encoding. Any other is a literal of 32 bits.
  const bool is_literal = x.kind == Operand::Kind::integer && x.value > 64 && x.value <= UINT32_MAX;
  if (x.kind == Operand::Kind::real && !wide) {
    x.value = encode(type == Type::b16 ? Format::f16 : Format::f32, std::bit_cast<double>(x.value));
  } else if (is_literal && type == Type::f64) {
    x.value <<= 32;
  } else if (is_literal && type == Type::signed64) {
    x.value = static_cast<int32_t>(x.value);
  }
  return x;
}

Instruction decode(Statement& statement, const Target& target) {
  for (const auto family : {decode_scalar, decode_vector, decode_memory, decode_matrix}) {
    if (const std::optional<Instruction> instruction = family(statement, target)) {
      if (!statement.modifiers.empty()) {
        throw Unsupported("its modifier " + statement.modifiers.begin()->first);
      }
      return *instruction;
    }
  }
  throw Unsupported("the instruction");
}

}  // namespace

Instruction with_operands(Handler handler, const Statement& statement,
                          std::span<const Type> types) {
  Instruction instruction{handler};
  if (types.size() != statement.operands.size() || types.size() > instruction.operands.size()) {
    throw Unsupported("this form");
  }
  std::ranges::transform(statement.operands, types, instruction.operands.begin(), typed);
  return instruction;
}

Instruction with_operands(Handler handler, const Statement& statement) {
  return with_operands(handler, statement, std::vector(statement.operands.size(), Type::b32));
}

std::pair<int64_t, std::string> parse_comparison(const std::string& name) {
  // Each name's place in the list is its set of relations.
  static const std::vector<std::string> names = {"f",   "lt",  "eq",  "le",  "gt",  "lg",
                                                 "ge",  "o",   "u",   "nge", "nlg", "ngt",
                                                 "nle", "neq", "nlt", "tru"};
  const std::vector<std::string> parts = split(name, '_');
  const auto found = std::ranges::find(names, parts.at(2) == "ne" ? "lg" : parts[2]);
  return {found - names.begin(), found == names.end() ? "" : parts.at(3)};
}

std::vector<Instruction> decode_line(std::string_view line, const Target& target) {
  std::vector<Instruction> instructions;
  const auto unknown = [&](std::string_view what) {
    return Unsupported(fmt::format("the emulator does not know {} in '{}'", what, line));
  };
  try {
    for (Statement& statement : plain_statements(line, target.wave_size)) {
      instructions.push_back(decode(statement, target));
    }
  } catch (const Unsupported& refusal) {
    throw unknown(refusal.what());
  } catch (const std::out_of_range&) {
    throw unknown("this form");
  }
  return instructions;
}

}  // namespace gemmbench::rocm::emulator
