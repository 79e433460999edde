#include "backends/support/gpu/kernel_figures.h"

#include <fmt/format.h>

#include <algorithm>

#include "backends/support/gpu/arguments.h"

namespace gemmbench::gpu {

void KernelFigures::add(const KernelFigures& launched) {
  instructions += launched.instructions;
  matrix_instructions += launched.matrix_instructions;
  registers = std::max(registers, launched.registers);
  spills = std::max(spills, launched.spills);
  local_memory_bytes = std::max(local_memory_bytes, launched.local_memory_bytes);
}

void KernelFigures::record(Facts& facts) const {
  std::map<std::string, int64_t> columns = {
      {"registers", registers}, {"spills", spills}, {"local_memory_bytes", local_memory_bytes}};
  if (instructions > 0) {
    columns.insert({{"instructions", instructions}, {"matrix_instructions", matrix_instructions}});
  }
  for (const auto& [column, value] : columns) {
    facts.number(column, static_cast<double>(value));
  }
}

void vet_arguments(const Launch& launch, std::span<const size_t> parameter_bytes) {
  std::vector<size_t> given(launch.arguments.size());
  std::ranges::transform(launch.arguments, given.begin(), size_of);
  if (!std::ranges::equal(given, parameter_bytes)) {
    throw std::runtime_error(
        fmt::format("{} takes arguments of [{}] bytes, but the recipe passes [{}]", launch.entry,
                    fmt::join(parameter_bytes, ", "), fmt::join(given, ", ")));
  }
}

}  // namespace gemmbench::gpu
