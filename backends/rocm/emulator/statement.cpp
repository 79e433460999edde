#include "backends/rocm/emulator/statement.h"

#include <bit>
#include <cstdlib>

#include "harness/gemm/errors.h"
#include "harness/gemm/text.h"

namespace gemmbench::rocm::emulator {
namespace {

using Kind = Operand::Kind;

bool strip(std::string_view& text, std::string_view prefix, std::string_view suffix = "") {
  const bool found = text.size() > prefix.size() + suffix.size() && text.starts_with(prefix) &&
                     text.ends_with(suffix);
  if (found) {
    text = text.substr(prefix.size(), text.size() - prefix.size() - suffix.size());
  }
  return found;
}

bool is_number(std::string_view text) {
  return text.find_first_of("0123456789") == (text.starts_with('-') ? 1 : 0);
}

int64_t to_integer(std::string_view text) {
  return static_cast<int64_t>(std::strtoull(std::string(text).c_str(), nullptr, 0));
}

/// "v7", "s[4:5]" or "vcc".
void read_register(std::string_view text, Operand& operand) {
  static const std::map<std::string_view, std::pair<int, int>> named = {
      {"vcc", {vcc, 2}},
      {"vcc_lo", {vcc, 1}},
      {"vcc_hi", {vcc + 1, 1}},
      {"exec", {exec, 2}},
      {"exec_lo", {exec, 1}},
      {"exec_hi", {exec + 1, 1}},
      {"m0", {m0, 1}},
      {"null", {null_register, 1}},
      {"flat_scratch_lo", {null_register, 1}},
      {"flat_scratch_hi", {null_register, 1}}};
  if (named.contains(text)) {
    operand.kind = Kind::scalar;
    std::tie(operand.index, operand.count) = named.at(text);
    return;
  }
  std::string_view range = text.substr(1);
  strip(range, "[", "]");
  if (text.find_first_of("vsa") != 0 || !is_number(range)) {
    throw Unsupported("its operand " + std::string(text));
  }
  const int64_t first = to_integer(range);
  operand.kind = text[0] == 's' ? Kind::scalar : Kind::vector;
  operand.index = first + (text[0] == 'a' ? first_agpr : 0);
  operand.count = to_integer(range.substr(range.find(':') + 1)) - first + 1;
}

Operand parse_operand(std::string_view text) {
  Operand operand;
  operand.negate = strip(text, "neg(", ")") || (!is_number(text) && strip(text, "-"));
  operand.absolute = strip(text, "|", "|");
  operand.sign_extend = strip(text, "sext(", ")");
  strip(text, "lit(", ")");
  if (text.ends_with(".l") || text.ends_with(".h")) {
    operand.shift = text.back() == 'h' ? 16 : 0;
    operand.width = 16;
    operand.preserve = true;
    text.remove_suffix(2);
  }
  if (is_number(text) && text.find('.') != std::string_view::npos) {
    operand.kind = Kind::real;
    operand.value = std::bit_cast<uint64_t>(parse_number(text, "a constant"));
  } else if (is_number(text)) {
    operand.kind = Kind::integer;
    operand.value = to_integer(text);
  } else if (text != "off") {
    read_register(text, operand);
  }
  return operand;
}

}  // namespace

int64_t Statement::take_number(const std::string& key) {
  const auto node = modifiers.extract(key);
  return node ? to_integer(node.mapped()) : 0;
}

unsigned Statement::take_bits(const std::string& key, unsigned absent) {
  const auto node = modifiers.extract(key);
  if (!node) {
    return absent;
  }
  unsigned bits = 0;
  for (size_t i = 0; 2 * i + 1 < node.mapped().size(); ++i) {
    bits |= (node.mapped()[2 * i + 1] == '1' ? 1U : 0U) << i;
  }
  return bits;
}

Statement parse_statement(std::string_view text) {
  const std::vector<std::string> words = split(text, ' ');
  std::string_view name = words[0];
  for (const char* encoding : {"_e32", "_e64", "_sdwa"}) {
    strip(name, "", encoding);
  }
  Statement statement{std::string(name)};
  // Every operand but the last is followed by a comma, and modifiers come after them all.
  bool is_operand = true;
  for (size_t i = 1; i < words.size(); ++i) {
    std::string_view word = words[i];
    if (is_operand) {
      is_operand = strip(word, "", ",");
      statement.operands.push_back(parse_operand(word));
    } else {
      const size_t colon = word.find(':');
      statement.modifiers[std::string(word.substr(0, colon))] = word.substr(colon + 1);
    }
  }
  return statement;
}

}  // namespace gemmbench::rocm::emulator
