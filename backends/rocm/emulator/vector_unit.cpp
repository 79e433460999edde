#include <map>

#include "backends/rocm/emulator/lanewise.h"

namespace gemmbench::rocm::emulator {
namespace {

void read_first_lane(Wave& wave, const Instruction& in) {
  const int lane = wave.active() == 0 ? 0 : std::countr_zero(wave.active());
  wave.set_scalar(in.operands[0], wave.v[in.operands[1].index][lane]);
}

void read_lane(Wave& wave, const Instruction& in) {
  wave.set_scalar(in.operands[0],
                  wave.v[in.operands[1].index][wave.scalar(in.operands[2]) % wave.size]);
}

void write_lane(Wave& wave, const Instruction& in) {
  wave.v[in.operands[0].index][wave.scalar(in.operands[2]) % wave.size] =
      wave.scalar(in.operands[1]);
}

/// Adds the number of mask bits below each lane, for the half of the wave that starts at `first`.
template <int first>
void count_lower_lanes(Wave& wave, const Instruction& in) {
  const Source<u32> mask(wave, in, 1);
  const Source<u32> start(wave, in, 2);
  Lanes counts{};
  for (int lane = 0; lane < wave.size; ++lane) {
    counts[lane] = start[lane] + std::popcount(mask[lane] & ((u64{1} << lane) - 1) >> first);
  }
  wave.write(in.operands[0], 0, counts);
}

std::map<std::string_view, VectorOperation> all_operations() {
  std::map<std::string_view, VectorOperation> all = {
      {"v_readfirstlane_b32", {read_first_lane, operand_types<u32, u32>()}},
      {"v_readlane_b32", {read_lane, operand_types<u32, u32, u32>()}},
      {"v_writelane_b32", {write_lane, operand_types<u32, u32, u32>()}},
      {"v_mbcnt_lo_u32_b32", {count_lower_lanes<0>, operand_types<u32, u32, u32>()}},
      {"v_mbcnt_hi_u32_b32", {count_lower_lanes<32>, operand_types<u32, u32, u32>()}}};
  for (const VectorTable& part : {integer_operations(), real_operations()}) {
    all.insert(part.begin(), part.end());
  }
  return all;
}

/// op_sel has a bit for each source and then one for the result, set for the high half. A result
/// in the low half keeps the high one, except from CDNA's operations of up to two sources.
void select_halves(Statement& statement, std::span<const Type> types, const Target& target) {
  if (std::ranges::count(types, Type::b16) == 0) {
    return;
  }
  const unsigned high = statement.take_bits("op_sel");
  const size_t sources = types.size() - 1 - (types.back() == Type::mask ? 1 : 0);
  for (size_t i = 0; i <= sources; ++i) {
    Operand& operand = statement.operands.at(i);
    const bool is_high = (high >> (i == 0 ? sources : i - 1) & 1) != 0;
    const bool keeps_other = i == 0 && (target.wave_size == 32 || sources == 3);
    if (types[i] == Type::b16 && operand.width == 32 && (is_high || keeps_other)) {
      operand.shift = is_high ? 16 : 0;
      operand.width = 16;
      operand.preserve = true;
    }
  }
}

}  // namespace

std::optional<Instruction> decode_vector(Statement& statement, const Target& target) {
  static const std::map<std::string_view, VectorOperation> table = all_operations();
  std::string name = statement.name;
  int64_t setting = statement.take_number("bitop3");
  if (name.starts_with("v_cmp_") && !table.contains(name)) {
    std::tie(setting, name) = parse_comparison(name);
    name.insert(0, "v_cmp_");
  }
  const auto found = table.find(name);
  if (found == table.end()) {
    return std::nullopt;
  }
  select_halves(statement, found->second.types, target);
  Instruction instruction = with_operands(found->second.run, statement, found->second.types);
  instruction.settings[0] = setting;
  return instruction;
}

}  // namespace gemmbench::rocm::emulator
