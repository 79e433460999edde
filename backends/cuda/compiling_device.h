#pragma once

#include <string>
#include <vector>

#include "backends/support/gpu/compile_only_device.h"
#include "backends/support/gpu/placeholders.h"

namespace gemmbench::cuda {

/// All that needs no GPU: choosing kernels, finishing their plans and reading their binaries.
/// On its own it is the device `none`.
class CompilingDevice : public gpu::CompileOnlyDevice {
 public:
  /// `capability` is 90 for sm_90.
  CompilingDevice(const BackendOptions& options, int capability);

  std::vector<std::string> kernels(const Problem& problem) override;
  std::vector<std::string> convolution_kernels(const Problem& problem) override;
  Plan plan(const Problem& problem, const Problem* stands_for, Plan draft, Facts& facts) override;
  void inspect(const Plan& plan, Facts& facts) override;

 private:
  std::string data_dir_;
  gpu::Placeholders placeholders_;
};

}  // namespace gemmbench::cuda
