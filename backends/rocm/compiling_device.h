#pragma once

#include "backends/rocm/toolchain.h"
#include "backends/support/gpu/compile_only_device.h"

namespace gemmbench::rocm {

/// All that needs no GPU: choosing kernels, finishing their plans and reading their binaries.
/// On its own it is the device `none`.
class CompilingDevice : public gpu::CompileOnlyDevice {
 public:
  CompilingDevice(std::string target, BackendOptions options)
      : target_(std::move(target)), options_(std::move(options)) {}

  std::vector<std::string> kernels(const Problem& problem) override;
  std::vector<std::string> convolution_kernels(const Problem& problem) override;
  Plan plan(const Problem& problem, const Problem* stands_for, Plan draft, Facts& facts) override;
  void inspect(const Plan& plan, Facts& facts) override;

 protected:
  const std::string& target() const { return target_; }
  const BackendOptions& options() const { return options_; }

 private:
  struct Binary {
    CodeObject code;
    Assembly assembly;
  };

  Binary read(const std::string& file) const;
  void add_compiler(Plan& plan) const;
  void keep(const std::string& binary, const std::string& listing) const;

  std::string target_;
  BackendOptions options_;
};

}  // namespace gemmbench::rocm
