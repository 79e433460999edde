#pragma once

#include <memory>
#include <string>

#include "backends/api/backend.h"

namespace gemmbench::cpu {

/// One of the CPU's built-in kernels. It outlives its programs.
class Kernel {
 public:
  virtual ~Kernel() = default;

  /// Whether it is offered problems of this kind; `plan` may still refuse them.
  virtual bool takes(const Problem& problem) const { return !problem.convolution; }
  /// Adds the contract and the buffers to `plan`, or throws Unsupported.
  virtual void plan(const Problem& problem, Plan& plan, Facts& facts) = 0;
  virtual std::unique_ptr<Program> load(const Problem& problem, const Plan& plan) = 0;
};

std::unique_ptr<Kernel> make_tuned_kernel(const BackendOptions& options);

/// Takes every type and stride, and sums in f64 or wrapping integers.
std::unique_ptr<Kernel> make_reference_kernel(const BackendOptions& options);
std::unique_ptr<Program> load_reference_convolution(const Problem& problem, int threads);

/// oneDNN is opened when the first problem is planned; without it, all are unsupported.
std::unique_ptr<Kernel> make_onednn_kernel(const BackendOptions& options);

/// Only for convolutions: it lets oneDNN reorder the filter, but not the other tensors.
std::unique_ptr<Kernel> make_plain_onednn_kernel(const BackendOptions& options);

/// Calls the entries of a recipe's shared object.
std::unique_ptr<Kernel> make_recipe_kernel(const BackendOptions& options);

/// The CBLAS in `options.library`. Throws an InputError if that cannot be opened.
std::unique_ptr<Kernel> make_cblas_kernel(const BackendOptions& options);

}  // namespace gemmbench::cpu
