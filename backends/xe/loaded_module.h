#pragma once

#include <string>
#include <string_view>

#include "backends/xe/binary.h"
#include "backends/xe/context.h"

namespace gemmbench::xe {

/// Code that a driver has taken. Errors carry its build log.
class LoadedModule {
 public:
  enum class From { native, spirv };

  /// `build_flags` are for the driver's compiler. Native code is never compiled again.
  LoadedModule(const Context& context, const Binary& binary, From from,
               const std::string& build_flags);

  /// The time that the driver took.
  double seconds() const { return seconds_; }

  Owned<ze_kernel_handle_t> kernel(const std::string& name) const;

  /// What the driver made of SPIR-V.
  Binary native_binary() const;

 private:
  std::string contents() const;

  const Context& context_;
  Owned<ze_module_handle_t> module_;
  std::string log_;
  double seconds_ = 0;
};

}  // namespace gemmbench::xe
