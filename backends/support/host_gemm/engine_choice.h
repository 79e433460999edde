#pragma once

#include "backends/support/host_gemm/engine.h"
#include "harness/gemm/problem.h"

namespace gemmbench::host_gemm {

struct EngineChoice {
  const Engine* engine;
  const Movers* movers;
};

inline bool uses_amx(const Engine& engine) {
  return engine.enter != nullptr;
}

/// The fastest engine that is exact for the problem's types, among those that this processor has
/// and GEMMBENCH_CPU_ISA allows. `packed` is the operand that goes into panels.
EngineChoice choose_engine(const Problem& problem, Role packed);

/// The engine with the highest ceiling for the problem's types, whatever its shape and layout.
const Engine& strongest_engine(const Problem& problem);

/// For tests: later choices take `model` for this processor's AMX. Null undoes that.
void stand_in_for_amx(const InstructionSet* model);

}  // namespace gemmbench::host_gemm
