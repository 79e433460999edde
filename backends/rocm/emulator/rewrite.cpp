#include "backends/rocm/emulator/rewrite.h"

#include <algorithm>
#include <set>

#include "harness/gemm/errors.h"
#include "harness/gemm/text.h"

namespace gemmbench::rocm::emulator {
namespace {

using Kind = Operand::Kind;

bool has_no_effect(std::string_view line) {
  static const std::set<std::string_view> names = {"s_nop",
                                                   "s_clause",
                                                   "s_delay_alu",
                                                   "s_setprio",
                                                   "s_sleep",
                                                   "s_code_end",
                                                   "s_set_inst_prefetch_distance",
                                                   "v_nop",
                                                   "buffer_gl0_inv",
                                                   "buffer_gl1_inv",
                                                   "buffer_inv",
                                                   "buffer_invl2",
                                                   "buffer_wbl2",
                                                   "buffer_wbinvl1_vol"};
  return line.starts_with("s_waitcnt") || line == "s_sendmsg sendmsg(MSG_DEALLOC_VGPRS)" ||
         names.contains(line.substr(0, line.find(' ')));
}

Operand temporary(int which) {
  return {.kind = Kind::vector, .index = first_temporary + which};
}

/// Other spellings, and forms that differ only in where an operand is encoded.
void rename(Statement& statement) {
  static const std::vector<std::pair<std::string_view, std::string_view>> pieces = {
      {"v_dual_", "v_"},
      {"_nc_", "_"},
      {"and_not1", "andn2"},
      {"or_not1", "orn2"},
      {"v_add_co_ci", "v_addc_co"},
      {"v_sub_co_ci", "v_subb_co"},
      {"v_subrev_co_ci", "v_subbrev_co"},
      {"v_fmaak", "v_fma"},
      {"v_fmamk", "v_fma"},
      {"v_madak", "v_mad"},
      {"v_madmk", "v_mad"},
      {"_legacy_u16", "_u16"},
      {"v_rcp_iflag", "v_rcp"},
      {"clz_i32_u32", "ffbh_u32"},
      {"v_accvgpr_read", "v_mov"},
      {"v_accvgpr_write", "v_mov"},
      {"v_accvgpr_mov", "v_mov"},
      {"ds_read", "ds_load"},
      {"ds_write", "ds_store"},
      {"_2addr_stride64", "2st64"},
      {"_2addr", "2"}};
  for (const auto& [from, to] : pieces) {
    statement.name = replace_all(statement.name, from, to);
  }
}

void spell_out_operands(Statement& statement, int wave_size) {
  auto& [name, operands, modifiers] = statement;
  if (name.starts_with("v_fmac_") || name.starts_with("v_mac_")) {
    name = replace_all(replace_all(name, "fmac", "fma"), "mac", "mad");
    operands.push_back(operands.at(0));
  } else if (name == "v_cndmask_b32" && operands.size() == 3) {
    operands.push_back({.kind = Kind::scalar, .index = vcc});
  } else if (name.starts_with("v_cmpx_") && operands.size() == 2) {
    name.erase(5, 1);
    operands.insert(operands.begin(),
                    {.kind = Kind::scalar, .index = exec, .count = wave_size / 32});
  } else if (name.starts_with("s_bitset")) {
    operands.push_back(operands.at(0));
  } else if (name.starts_with("s_") && name.find("k_") == 5) {
    // s_movk, s_addk, s_mulk and s_cmpk hold 16 bits.
    name.erase(5, 1);
    if (name.ends_with("i32")) {
      operands.at(1).value = static_cast<int16_t>(operands.at(1).value);
    }
    if (name == "s_add_i32" || name == "s_mul_i32") {
      operands.push_back(operands.at(0));
    }
  }
}

/// SDWA names a byte or a half of each register.
void apply_selectors(Statement& statement) {
  const std::array<const char*, 3> keys = {"dst_sel", "src0_sel", "src1_sel"};
  const size_t first_source = statement.name.find("_co_") == std::string::npos ? 1 : 2;
  for (size_t i = 0; i < keys.size(); ++i) {
    if (const auto node = statement.modifiers.extract(keys[i]); node && node.mapped() != "DWORD") {
      Operand& operand = statement.operands.at(i == 0 ? 0 : first_source + i - 1);
      operand.width = node.mapped().starts_with("BYTE") ? 8 : 16;
      operand.shift = operand.width * (node.mapped().back() - '0');
    }
  }
  if (const auto node = statement.modifiers.extract("dst_unused")) {
    if (node.mapped() == "UNUSED_SEXT") {
      throw Unsupported("its modifier UNUSED_SEXT");
    }
    statement.operands.at(0).preserve = node.mapped() == "UNUSED_PRESERVE";
  }
}

/// Both read their sources before either writes.
std::vector<Statement> at_once(Statement first, Statement second) {
  const Operand result = first.operands.at(0);
  const auto is_result = [&](const Operand& x) {
    return x.kind == Kind::vector && x.index == result.index;
  };
  if (std::none_of(second.operands.begin() + 1, second.operands.end(), is_result)) {
    return {std::move(first), std::move(second)};
  }
  first.operands[0] = temporary(0);
  return {std::move(first), std::move(second), {"v_mov_b32", {result, temporary(0)}}};
}

Operand half_of(Operand operand, unsigned half, bool of_pair) {
  if (operand.kind == Kind::real) {
    return half == 0 ? operand : Operand{.kind = Kind::integer};
  }
  if (operand.kind == Kind::integer) {
    operand.value = static_cast<int64_t>(operand.value) >> (half * (of_pair ? 32 : 16));
  } else if (of_pair) {
    operand.index += static_cast<int>(half);
    operand.count = 1;
  } else {
    operand.shift = 16 * half;
    operand.width = 16;
    operand.preserve = true;
  }
  return operand;
}

std::vector<Statement> unpack(Statement packed) {
  const bool of_pairs = packed.name.ends_with("32");
  const std::array selected = {packed.take_bits("op_sel"), packed.take_bits("op_sel_hi", 7)};
  const std::array negated = {packed.take_bits("neg_lo"), packed.take_bits("neg_hi")};
  std::vector<Statement> halves;
  for (const unsigned half : {0, 1}) {
    Statement& each =
        halves.emplace_back(Statement{"v_" + packed.name.substr(5),
                                      {half_of(packed.operands.at(0), half, of_pairs)},
                                      packed.modifiers});
    if (packed.name == "v_pk_mov_b32") {
      each.operands.push_back(half_of(packed.operands.at(1 + half), selected[0] >> half & 1, true));
      continue;
    }
    for (size_t i = 0; i + 1 < packed.operands.size(); ++i) {
      each.operands.push_back(half_of(packed.operands[i + 1], selected[half] >> i & 1, of_pairs));
      each.operands.back().negate = (negated[half] >> i & 1) != 0;
    }
  }
  return at_once(halves[0], halves[1]);
}

/// An f32 multiply-add, any of whose sources and whose result may be f16.
std::vector<Statement> unmix(Statement mixed) {
  const unsigned high = mixed.take_bits("op_sel");
  const unsigned narrow = mixed.take_bits("op_sel_hi");
  std::vector<Statement> steps;
  for (int i = 0; i < 3; ++i) {
    if (Operand& source = mixed.operands.at(i + 1); (narrow >> i & 1) != 0) {
      steps.push_back({"v_cvt_f32_f16", {temporary(i), half_of(source, high >> i & 1, false)}});
      source = temporary(i);
    }
  }
  steps.push_back({"v_fma_f32", mixed.operands, mixed.modifiers});
  if (mixed.name.ends_with("f16")) {
    steps.back().operands[0] = temporary(3);
    const unsigned half = mixed.name == "v_fma_mixhi_f16" ? 1 : 0;
    steps.push_back({"v_cvt_f16_f32", {half_of(mixed.operands[0], half, false), temporary(3)}});
  }
  return steps;
}

Statement plain_statement(std::string_view text, int wave_size) {
  Statement statement = parse_statement(trim(text));
  rename(statement);
  spell_out_operands(statement, wave_size);
  apply_selectors(statement);
  for (const char* cache_policy : {"glc", "slc", "dlc", "nt", "sc0", "sc1"}) {
    statement.take_flag(cache_policy);
  }
  return statement;
}

}  // namespace

std::vector<Statement> plain_statements(std::string_view line, int wave_size) {
  if (has_no_effect(line)) {
    return {};
  }
  if (const size_t joint = line.find("::"); joint != std::string_view::npos) {
    return at_once(plain_statement(line.substr(0, joint), wave_size),
                   plain_statement(line.substr(joint + 2), wave_size));
  }
  Statement statement = plain_statement(line, wave_size);
  if (statement.name.starts_with("v_pk_")) {
    return unpack(std::move(statement));
  }
  if (statement.name.starts_with("v_fma_mix")) {
    return unmix(std::move(statement));
  }
  return {std::move(statement)};
}

}  // namespace gemmbench::rocm::emulator
