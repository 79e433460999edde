#include "backends/cpu/disassembly.h"

#include <algorithm>
#include <array>

#include "backends/support/binary_file.h"
#include "backends/support/listing.h"

namespace gemmbench::cpu {
namespace {

/// AMX's tile products, and Arm's matrix multiplies and outer products.
bool is_matrix(std::string_view mnemonic) {
  constexpr std::array<std::string_view, 3> endings = {"mmla", "mopa", "mops"};
  return mnemonic.starts_with("tdp") || mnemonic.starts_with("tcmm") ||
         std::ranges::any_of(endings, [&](auto ending) { return mnemonic.ends_with(ending); });
}

}  // namespace

void count_instructions(const std::string& binary, Facts& facts) {
  constexpr double patience_s = 10;

  std::string listing;
  try {
    listing = listing_of(
        read_whole_file(binary), "kernel.so",
        {"objdump", "--disassemble", "--section=.text", "--no-show-raw-insn", "--no-addresses"},
        patience_s);
  } catch (const Unsupported&) {
    return;  // A machine that runs a bundle may have no binutils.
  }
  const std::string_view text = listing;
  double instructions = 0;
  double matrix = 0;
  // Only instructions are indented.
  for (size_t at = text.find("\n\t"); at != std::string::npos; at = text.find("\n\t", at)) {
    at += 2;
    instructions += 1;
    matrix += is_matrix(text.substr(at, text.find_first_of(" \t\n", at) - at)) ? 1 : 0;
  }
  facts.entries.emplace_back("instructions", instructions);
  facts.entries.emplace_back("matrix_instructions", matrix);
}

}  // namespace gemmbench::cpu
