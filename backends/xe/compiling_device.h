#pragma once

#include "backends/support/gpu/compile_only_device.h"
#include "backends/xe/binary.h"
#include "backends/xe/target.h"

namespace gemmbench::xe {

/// All that needs no driver: choosing kernels, finishing their plans and reading their binaries.
class CompilingDevice : public gpu::CompileOnlyDevice {
 public:
  /// `ocloc_device` is how the compiler is told the target: its name, or a PCI id.
  CompilingDevice(const BackendOptions& options, Target target, std::string ocloc_device);

  std::vector<std::string> kernels(const Problem& problem) override;
  Plan plan(const Problem& problem, const Problem* stands_for, Plan draft, Facts& facts) override;
  void inspect(const Plan& plan, Facts& facts) override;

 protected:
  /// Records the figures of the zebins among `binaries`. Throws if they lack the DPAS that was
  /// asked for, or take other arguments than the plan gives.
  void describe(const Plan& plan, std::span<const Binary> binaries, Facts& facts) const;

 private:
  std::filesystem::path data_dir_;
  bool keeps_;
  Target target_;
  std::string ocloc_device_;
};

/// A recipe's flags for the driver's compiler.
std::string build_flags_of(const Plan& plan);

}  // namespace gemmbench::xe
