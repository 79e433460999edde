#pragma once

#include <filesystem>
#include <memory>
#include <string>
#include <vector>

#include "backends/api/backend.h"

namespace gemmbench {

/// A backend module, seen through the C++ interface again.
class Module : public Backend {
 public:
  /// Throws an InputError if the file is not a module of this version of the interface.
  explicit Module(const std::filesystem::path& file);
  explicit Module(const gb_backend* table);

  std::string name() const { return table_.name; }
  std::vector<DeviceInfo> devices(const BackendOptions& options) override;
  std::unique_ptr<Device> open(const BackendOptions& options, const std::string& id) override;

 private:
  gb_backend table_;
};

}  // namespace gemmbench
