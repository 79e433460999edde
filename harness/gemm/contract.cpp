#include "harness/gemm/contract.h"

#include <fmt/format.h>

#include <utility>
#include <vector>

namespace gemmbench {

std::string to_string(const Contract& contract) {
  std::vector<std::string> parts;
  for (const auto& [name, value] : {std::pair{"p", contract.accumulator_bits},
                                    {"b", contract.truncation_block},
                                    {"L", contract.promotion_interval},
                                    {"partials", contract.partial_sum_bits}}) {
    if (value != 0) {
      parts.push_back(fmt::format("{}={}", name, value));
    }
  }
  if (contract.flushes_subnormals) {
    parts.emplace_back("ftz");
  }
  if (!contract.keeps_infinities) {
    parts.emplace_back("no-inf");
  }
  return parts.empty() ? "ieee" : fmt::format("{}", fmt::join(parts, " "));
}

}  // namespace gemmbench
