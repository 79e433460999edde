#pragma once

#include <memory>
#include <string>

#include "harness/gemm/contract.h"
#include "harness/gemm/matrix_view.h"

namespace gemmbench {

/// One convolution as an implicit GEMM, on the vector instructions that HostGemm would use.
///
/// Construction is cheap. Scratch memory is taken by the first run and reused by later ones, so an
/// object runs one convolution at a time.
class HostConvolution {
 public:
  /// Throws Unsupported if the problem is refused.
  HostConvolution(const Problem& problem, int threads);
  ~HostConvolution();

  Contract contract() const;
  /// The instructions and the blocking, in one line.
  std::string description() const;

  /// The size of the packed filter; 0 for backward weights.
  int64_t packed_bytes() const;
  /// Packs the filter into Slot::prepacked.
  void prepack(const Addresses& addresses);
  /// Packs the filter itself, unless there is a Slot::prepacked.
  void run(const Addresses& addresses);

 private:
  struct State;
  std::unique_ptr<State> state_;
};

}  // namespace gemmbench
