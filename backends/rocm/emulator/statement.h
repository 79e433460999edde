#pragma once

#include <cstdint>
#include <map>
#include <string>
#include <vector>

namespace gemmbench::rocm::emulator {

// Register numbers. Those of scalars are the encoding's own.
constexpr int vcc = 106;
constexpr int m0 = 124;
constexpr int null_register = 128;  ///< reads as 0, and takes writes of up to 64 bits
constexpr int exec = 126;
constexpr int first_agpr = 256;
/// Four vector registers that only rewritten statements use.
constexpr int first_temporary = 512;

struct Operand {
  enum class Kind : uint8_t { off, vector, scalar, integer, real };

  Kind kind = Kind::off;
  bool negate = false;
  bool absolute = false;
  bool sign_extend = false;
  /// Of a destination: the bits outside its field stay as they are.
  bool preserve = false;
  /// The field of the register that is meant.
  uint8_t shift = 0;
  uint8_t width = 32;
  /// Where a negation takes effect; set once the operand's type is known.
  uint8_t sign_bit = 31;
  int index = 0;
  int count = 1;
  /// An integer, or the bits of a double until the operand's type is known.
  uint64_t value = 0;
};

/// One instruction as LLVM prints it, without the suffix that names its encoding.
struct Statement {
  std::string name;
  std::vector<Operand> operands;
  std::map<std::string, std::string> modifiers;

  /// These remove the modifier, so that any left at the end are known to be unhandled.
  bool take_flag(const std::string& key) { return modifiers.erase(key) > 0; }
  int64_t take_number(const std::string& key);
  /// "[1,0,1]" as a bit for each operand, the first lowest.
  unsigned take_bits(const std::string& key, unsigned absent = 0);
};

/// Throws Unsupported for syntax that it does not know.
Statement parse_statement(std::string_view text);

}  // namespace gemmbench::rocm::emulator
