#include <algorithm>
#include <map>

#include "backends/rocm/emulator/bit_fields.h"
#include "backends/rocm/emulator/instruction.h"

namespace gemmbench::rocm::emulator {
namespace {

struct Operation {
  Handler run;
  std::vector<Type> types;
};

template <class T>
constexpr Type type_of =
    sizeof(T) < 8 ? Type::b32 : (std::is_signed_v<T> ? Type::signed64 : Type::b64);

template <class F, class Result, class... Sources>
Operation operation_of(Result (F::*)(bool&, Sources...) const) {
  const Handler run = [](Wave& wave, const Instruction& in) {
    [&]<size_t... i>(std::index_sequence<i...>) {
      wave.set_scalar(in.operands[0],
                      F()(wave.scc, static_cast<Sources>(wave.scalar(in.operands[i + 1]))...));
    }(std::index_sequence_for<Sources...>());
  };
  return {run, {type_of<Result>, type_of<Sources>...}};
}

/// The operation that a function of SCC and the sources describes.
template <class F>
Operation op(F /*function*/) {
  return operation_of(&F::operator());
}

template <class T>
T tested(bool& scc, T result) {
  scc = result != 0;
  return result;
}

u32 carried(bool& scc, u64 wide) {
  scc = wide >> 32 != 0;
  return static_cast<u32>(wide);
}

i32 overflowed(bool& scc, i64 wide) {
  scc = wide != static_cast<i32>(wide);
  return static_cast<i32>(wide);
}

template <class T>
T chosen(bool& scc, bool first, T x, T y) {
  scc = first;
  return first ? x : y;
}

using Table = std::map<std::string, Operation>;

/// Saves EXEC, then combines it with the source.
template <class F>
Operation saving_exec(F /*combine*/) {
  const Handler run = [](Wave& wave, const Instruction& in) {
    const u64 old = wave.active();
    wave.set_scalar(wave.mask_register(exec), F()(wave.scalar(in.operands[1]), old));
    wave.set_scalar(in.operands[0], old);
    wave.scc = wave.active() != 0;
  };
  return {run, {Type::b64, Type::b64}};
}

template <class F>
void add_logic(Table& table, const std::string& name, F combine) {
  table[name + "_b32"] = op([](bool& scc, u32 x, u32 y) { return tested<u32>(scc, F()(x, y)); });
  table[name + "_b64"] = op([](bool& scc, u64 x, u64 y) { return tested<u64>(scc, F()(x, y)); });
  table[name + "_saveexec_b32"] = table[name + "_saveexec_b64"] = saving_exec(combine);
}

template <class T>
void add_for_width(Table& table, const std::string& bits) {
  using Signed = std::make_signed_t<T>;
  constexpr u32 last = 8 * sizeof(T) - 1;
  table["s_mov_b" + bits] = op([](bool&, T x) { return x; });
  table["s_cselect_b" + bits] = op([](bool& scc, T x, T y) { return scc ? x : y; });
  table["s_not_b" + bits] = op([](bool& scc, T x) { return tested<T>(scc, ~x); });
  table["s_lshl_b" + bits] = op([](bool& scc, T x, u32 n) { return tested(scc, x << (n & last)); });
  table["s_lshr_b" + bits] = op([](bool& scc, T x, u32 n) { return tested(scc, x >> (n & last)); });
  table["s_ashr_i" + bits] =
      op([](bool& scc, Signed x, u32 n) { return tested(scc, x >> (n & last)); });
  table["s_bfe_u" + bits] =
      op([](bool& scc, T x, u32 f) { return tested(scc, bit_field(x, f & last, f >> 16 & 127)); });
  table["s_bfe_i" + bits] = op([](bool& scc, Signed x, u32 f) {
    return tested(scc, bit_field(x, f & last, f >> 16 & 127));
  });
  table["s_bitset0_b" + bits] = op([](bool&, u32 n, T x) { return x & ~(T{1} << (n & last)); });
  table["s_bitset1_b" + bits] = op([](bool&, u32 n, T x) { return x | T{1} << (n & last); });
  table["s_bcnt1_i32_b" + bits] = op([](bool& scc, T x) { return tested(scc, std::popcount(x)); });
}

Table arithmetic() {
  Table table = {
      {"s_mov_i32", op([](bool&, i32 x) { return x; })},
      {"s_add_u32", op([](bool& scc, u32 x, u32 y) { return carried(scc, u64{x} + y); })},
      {"s_sub_u32", op([](bool& scc, u32 x, u32 y) { return carried(scc, u64{x} - y); })},
      {"s_addc_u32", op([](bool& scc, u32 x, u32 y) { return carried(scc, u64{x} + y + scc); })},
      {"s_subb_u32", op([](bool& scc, u32 x, u32 y) { return carried(scc, u64{x} - y - scc); })},
      {"s_add_i32", op([](bool& scc, i32 x, i32 y) { return overflowed(scc, i64{x} + y); })},
      {"s_sub_i32", op([](bool& scc, i32 x, i32 y) { return overflowed(scc, i64{x} - y); })},
      {"s_lshl1_add_u32", op([](bool& scc, u32 x, u32 y) { return carried(scc, u64{x} * 2 + y); })},
      {"s_lshl2_add_u32", op([](bool& scc, u32 x, u32 y) { return carried(scc, u64{x} * 4 + y); })},
      {"s_lshl3_add_u32", op([](bool& scc, u32 x, u32 y) { return carried(scc, u64{x} * 8 + y); })},
      {"s_lshl4_add_u32",
       op([](bool& scc, u32 x, u32 y) { return carried(scc, u64{x} * 16 + y); })},
      {"s_mul_i32", op([](bool&, u32 x, u32 y) { return x * y; })},
      {"s_mul_hi_u32", op([](bool&, u32 x, u32 y) -> u32 { return u64{x} * y >> 32; })},
      {"s_mul_hi_i32", op([](bool&, i32 x, i32 y) -> i32 { return i64{x} * y >> 32; })},
      {"s_min_i32", op([](bool& scc, i32 x, i32 y) { return chosen(scc, x < y, x, y); })},
      {"s_min_u32", op([](bool& scc, u32 x, u32 y) { return chosen(scc, x < y, x, y); })},
      {"s_max_i32", op([](bool& scc, i32 x, i32 y) { return chosen(scc, x > y, x, y); })},
      {"s_max_u32", op([](bool& scc, u32 x, u32 y) { return chosen(scc, x > y, x, y); })},
      {"s_abs_i32", op([](bool& scc, i32 x) { return tested<u32>(scc, std::abs(i64{x})); })},
      {"s_brev_b32", op([](bool&, u32 x) { return reverse_bits(x); })},
      {"s_sext_i32_i8", op([](bool&, i32 x) { return bit_field(x, 0, 8); })},
      {"s_sext_i32_i16", op([](bool&, i32 x) { return bit_field(x, 0, 16); })},
      {"s_pack_ll_b32_b16", op([](bool&, u32 x, u32 y) { return (x & 0xffff) | y << 16; })},
  };
  add_for_width<u32>(table, "32");
  add_for_width<u64>(table, "64");
  add_logic(table, "s_and", [](u64 x, u64 y) { return x & y; });
  add_logic(table, "s_or", [](u64 x, u64 y) { return x | y; });
  add_logic(table, "s_xor", [](u64 x, u64 y) { return x ^ y; });
  add_logic(table, "s_andn2", [](u64 x, u64 y) { return x & ~y; });
  add_logic(table, "s_orn2", [](u64 x, u64 y) { return x | ~y; });
  add_logic(table, "s_nand", [](u64 x, u64 y) { return ~(x & y); });
  add_logic(table, "s_nor", [](u64 x, u64 y) { return ~(x | y); });
  add_logic(table, "s_xnor", [](u64 x, u64 y) { return ~(x ^ y); });
  return table;
}

/// `Kernel` puts the index to go to in settings[0].
template <class F>
Operation branch(F /*is_taken*/) {
  const Handler run = [](Wave& wave, const Instruction& in) {
    if (F()(wave)) {
      wave.next = in.settings[0];
    }
  };
  return {run, {Type::b32}};
}

template <u32 wanted>
void test_bit(Wave& wave, const Instruction& in) {
  wave.scc = (wave.scalar(in.operands[0]) >> wave.scalar(in.operands[1]) % 32 & 1) == wanted;
}

/// `Kernel` puts the address of the next instruction in settings[0].
void get_pc(Wave& wave, const Instruction& in) {
  wave.set_scalar(in.operands[0], wave.image + in.settings[0]);
}

Table control() {
  return {
      {"s_endpgm", {[](Wave& wave, const Instruction&) { wave.state = Wave::State::ended; }}},
      {"s_barrier", {[](Wave& wave, const Instruction&) { wave.state = Wave::State::at_barrier; }}},
      {"s_trap", {[](Wave&, const Instruction&) { throw Fault("a trap"); }, {Type::b32}}},
      {"s_getpc_b64", {get_pc, {Type::b64}}},
      {"s_bitcmp0_b32", {test_bit<0>, {Type::b32, Type::b32}}},
      {"s_bitcmp1_b32", {test_bit<1>, {Type::b32, Type::b32}}},
      {"s_branch", branch([](Wave&) { return true; })},
      {"s_cbranch_scc0", branch([](Wave& wave) { return !wave.scc; })},
      {"s_cbranch_scc1", branch([](Wave& wave) { return wave.scc; })},
      {"s_cbranch_vccz",
       branch([](Wave& wave) { return wave.scalar(wave.mask_register(vcc)) == 0; })},
      {"s_cbranch_vccnz",
       branch([](Wave& wave) { return wave.scalar(wave.mask_register(vcc)) != 0; })},
      {"s_cbranch_execz", branch([](Wave& wave) { return wave.active() == 0; })},
      {"s_cbranch_execnz", branch([](Wave& wave) { return wave.active() != 0; })},
  };
}

template <class T>
Operation comparison() {
  const Handler run = [](Wave& wave, const Instruction& in) {
    wave.scc = (relation_of<T>(wave.scalar(in.operands[0]), wave.scalar(in.operands[1])) &
                in.settings[0]) != 0;
  };
  return {run, {type_of<T>, type_of<T>}};
}

}  // namespace

std::optional<Instruction> decode_scalar(Statement& statement, const Target& /*target*/) {
  static const Table table = [] {
    Table all = arithmetic();
    all.merge(control());
    all.insert({{"s_cmp_i32", comparison<i32>()},
                {"s_cmp_u32", comparison<u32>()},
                {"s_cmp_u64", comparison<u64>()}});
    return all;
  }();
  std::string name = statement.name;
  int64_t relations = 0;
  if (name.starts_with("s_cmp_")) {
    std::tie(relations, name) = parse_comparison(name);
    name.insert(0, "s_cmp_");
  }
  const auto found = table.find(name);
  if (found == table.end()) {
    return std::nullopt;
  }
  Instruction instruction = with_operands(found->second.run, statement, found->second.types);
  instruction.settings[0] = relations;
  return instruction;
}

}  // namespace gemmbench::rocm::emulator
