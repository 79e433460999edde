#pragma once

#include <cstddef>
#include <cstdint>
#include <map>
#include <string>

#include "backends/support/file_descriptor.h"

namespace gemmbench::command {

/// Memory that other processes can open as files, so that operands are never copied for them. The
/// files are on no disk, and go when this process does.
class SharedFiles {
 public:
  struct Place {
    std::string file;
    int64_t offset = 0;
  };

  /// Throws OutOfMemory.
  void* allocate(int64_t bytes);
  void release(void* address);

  /// Where an address within an allocation is.
  Place locate(const void* address) const;

 private:
  struct Mapping {
    FileDescriptor file;
    int64_t bytes = 0;
  };

  std::map<const std::byte*, Mapping> mappings_;
};

}  // namespace gemmbench::command
