#pragma once

#define CL_TARGET_OPENCL_VERSION 210
#include <CL/cl.h>

#include <array>
#include <memory>
#include <string>
#include <string_view>
#include <vector>

// SPIR-V kernels on a CPU OpenCL runtime, in the host's own memory. Failures are DriverErrors.
namespace gemmbench::xe::emulator {

/// Opens the runtime that the environment names.
void start_opencl();

struct ArgumentValue {
  size_t bytes = 0;
  std::string value;  ///< empty for local memory or a null pointer
};

struct KernelRun {
  std::vector<ArgumentValue> arguments;
  std::array<size_t, 3> group_size{1, 1, 1};
  std::array<size_t, 3> groups{1, 1, 1};
};

class CpuProgram {
 public:
  /// Links the SPIR-V with builtins.cl if it imports from there. A failure's text is the build log.
  explicit CpuProgram(std::string_view spirv);

  cl_program handle() const { return program_.get(); }
  const std::vector<std::string>& kernel_names() const { return names_; }

 private:
  std::shared_ptr<_cl_program> program_;
  std::vector<std::string> names_;
};

class CpuKernel {
 public:
  CpuKernel(const CpuProgram& program, const std::string& name);

  size_t argument_count() const { return is_pointer_.size(); }
  /// Zeros if any will do.
  std::array<size_t, 3> required_group_size() const;

  /// Throws if the value does not suit the argument.
  void set_argument(size_t index, const ArgumentValue& argument) const;
  /// Returns when the kernel has finished.
  void run(const KernelRun& run) const;

 private:
  std::shared_ptr<_cl_kernel> kernel_;
  std::vector<bool> is_pointer_;
};

}  // namespace gemmbench::xe::emulator
