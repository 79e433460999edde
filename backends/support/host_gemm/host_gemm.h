#pragma once

#include <memory>
#include <optional>
#include <string>

#include "harness/gemm/contract.h"
#include "harness/gemm/matrix_view.h"
#include "harness/gemm/problem.h"

namespace gemmbench {

/// Why HostGemm cannot run `problem`, or nothing if it can.
std::optional<std::string> host_gemm_refusal(const Problem& problem);

/// One problem, planned for the best instructions of this processor. The environment variable
/// GEMMBENCH_CPU_ISA caps them; a name that is not known is an InputError.
///
/// Construction is cheap. Scratch memory is taken by the first run and reused by later ones, so an
/// object runs one product at a time.
class HostGemm {
 public:
  /// Throws Unsupported if the problem is refused.
  HostGemm(const Problem& problem, int threads);
  HostGemm(HostGemm&&) noexcept;
  HostGemm& operator=(HostGemm&&) noexcept;
  ~HostGemm();

  Contract contract() const;
  /// The instructions and the blocking, in one line.
  std::string description() const;
  void run(const Addresses& addresses);

 private:
  struct State;
  std::unique_ptr<State> state_;
};

/// Operations a second that `threads` threads reach, on registers alone, with the best instructions
/// for the problem's types; 0 if it is refused. Measuring takes about 10 ms.
double host_peak_flops(const Problem& problem, int threads);

}  // namespace gemmbench
