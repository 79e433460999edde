#pragma once

#include <functional>
#include <string_view>

#include "harness/gemm/contract.h"
#include "tests/testing/host_rig.h"

namespace gemmbench::testing {

/// A plain GEMM that computes as a contract describes, with places to put faults.
struct Model {
  Contract arithmetic;
  enum class Order { forward, backward, split } order = Order::forward;
  /// Multiply B by alpha, and start from beta * C, as the reference BLAS does.
  bool scales_first = false;

  /// Replaces `view.value(...)`.
  std::function<std::complex<double>(const MatrixView& view, int side, int64_t batch, int64_t line,
                                     int64_t k)>
      load;
  /// Changes a real result before it is stored.
  std::function<double(int64_t row, int64_t col, double value)> finish;
};

HostKernel make_kernel(const Problem& problem, const Model& model = {});

/// From the text of --case.
Problem problem_of(std::string_view text);

/// `value` cut to a number of significand bits.
double round_bits(double value, int bits);
double truncate_bits(double value, int bits);

}  // namespace gemmbench::testing
