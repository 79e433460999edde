#include "backends/cpu/disassembly.h"

#include <algorithm>
#include <array>
#include <system_error>

#include "backends/support/child_process.h"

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

  ProcessOutcome listing;
  try {
    listing = run_process({.command = {"objdump", "--disassemble", "--section=.text",
                                       "--no-show-raw-insn", "--no-addresses", binary}},
                          {.seconds = patience_s});
  } catch (const std::system_error&) {
    return;  // A machine that runs a bundle may have no binutils.
  }
  // A long output is cut in the middle, and a part is not worth counting.
  if (!listing.end.succeeded() || listing.output.find("\n[...]\n") != std::string::npos) {
    return;
  }
  const std::string_view text = listing.output;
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
