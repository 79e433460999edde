#pragma once

#include <optional>
#include <string>
#include <vector>

#include "backends/aie/array.h"
#include "backends/aie/image.h"
#include "backends/support/gpu/compile_only_device.h"

namespace gemmbench::aie {

/// A device that plans and compiles recipes, and runs nothing. The NPU and the model add to it.
///
/// A finished plan has one launch for each pass of its schedule, which names the job of its binary.
class RecipeDevice : public gpu::CompileOnlyDevice {
 public:
  RecipeDevice(const Array& array, BackendOptions options);

  std::vector<std::string> kernels(const Problem& problem) override;
  Plan plan(const Problem& problem, const Problem* stands_for, Plan draft, Facts& facts) override;
  void inspect(const Plan& plan, Facts& facts) override;

 protected:
  const Array& array() const { return array_; }
  const BackendOptions& options() const { return options_; }

  /// Whether iree-compile is on PATH, with the amd-aie target.
  bool has_iree();
  /// Whether `draft` is of the built-in recipe, and its compiler is not here.
  bool lacks_compiler(const Plan& draft);

  static Image image_of(const Plan& plan, const Launch& launch);

 private:
  const Array& array_;
  BackendOptions options_;
  std::optional<bool> has_iree_;
};

}  // namespace gemmbench::aie
