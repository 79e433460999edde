#pragma once

#include <complex>
#include <cstdint>
#include <functional>
#include <span>
#include <string_view>
#include <vector>

#include "harness/gemm/contract.h"
#include "harness/gemm/matrix_view.h"

namespace gemmbench::selftest {

using Complex = std::complex<double>;
/// The K values of a row of A or of a column of B.
using Line = std::span<const Complex>;

/// An element of A or B that the kernel is about to read.
struct Input {
  const MatrixView& view;
  bool of_a;
  int64_t batch;
  int64_t line;  ///< the row of A, or the column of B
  int64_t k;

  /// What a right kernel reads: scaled and conjugated.
  Complex value() const { return view.value(batch, line, k); }
  /// The two factors of a real value.
  double element() const { return view.element(batch, line, k).real(); }
  double scale() const { return view.scale(batch, line, k); }
};

/// An element of C.
struct Output {
  const Problem& problem;
  int64_t batch;
  int64_t row;
  int64_t col;
};

/// One launch.
struct Call {
  const Problem& problem;
  const Addresses& addresses;
  int64_t number;                 ///< from 0, since the kernel was loaded
  std::function<void()> compute;  ///< runs the rest of the model
};

/// A plain GEMM that computes as a contract describes, with places to put faults. Each may be
/// empty.
struct Model {
  Contract arithmetic;
  enum class Order { forward, backward, split } order = Order::forward;
  int pieces = 4;  ///< of K, when it is split
  /// Multiply B by alpha, and start from beta * C, as the reference BLAS does.
  bool scales_first = false;

  /// Changes the problem as the kernel understands it.
  std::function<void(Problem&)> misread;
  /// In a convolution: changes the strides, dilations and padding by which pixels are paired. The
  /// other hooks then see elements by image (or output channel), channel and pixel.
  std::function<void(std::array<SpatialAxis, 3>&)> pairing;
  /// In a convolution: a tap in the padding repeats the pixel of the tap before it.
  bool pads_with_last_pixel = false;
  /// Replaces `input.value()`.
  std::function<Complex(const Input&)> load;
  /// Replaces the sum of products.
  std::function<Complex(Line a, Line b)> dot;
  /// Changes a real result before it is rounded to the output's format.
  std::function<double(const Output&, double value)> finish;
  /// Leaves these elements unwritten.
  std::function<bool(const Output&)> skips;
  /// Confines all of the above to these elements; a right kernel computes the others.
  std::function<bool(const Output&)> only;
  /// Replaces the whole launch. A mutable lambda keeps its state from one launch to the next.
  std::function<void(const Call&)> launch;
};

using Kernel = std::function<void(const Addresses&)>;

Kernel make_kernel(const Problem& problem, const Model& model = {});

/// From the text of --case.
Problem problem_of(std::string_view text);

/// `value` cut to a number of significand bits.
double round_bits(double value, int bits);
Complex round_parts(Complex value, int bits);
double truncate_bits(double value, int bits);

}  // namespace gemmbench::selftest
