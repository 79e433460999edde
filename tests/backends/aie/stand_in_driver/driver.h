#pragma once

#include <string_view>

// A stand-in for the amdxdna kernel driver, inside the process that uses it.
//
//   STAND_IN_ROOT   the folder that holds its sys/ and dev/, and gets a `log` of what it refused
//   STAND_IN_FAULT  memlock, permission, no-context, hang, or stops-writing
namespace gemmbench::stand_in {

bool has_fault(std::string_view name);

/// Opens the device, and returns its descriptor, through which buffers can be mapped.
int open_device();
bool is_device(int descriptor);

/// Answers an ioctl with 0 or an errno.
int answer(unsigned long request, void* argument);

}  // namespace gemmbench::stand_in
