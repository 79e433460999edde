#pragma once

#include <map>
#include <string>

#include "harness/kernels/kernel_name.h"

namespace gemmbench {

/// What --binaries says, by kernel: "none", "compile", or the absolute path of a prebuilt binary.
using BinarySources = std::map<std::string, std::string>;

/// Reads "KERNEL=SOURCE". Throws an InputError.
void add_binary_source(const std::string& text, BinarySources& sources);

/// The source for a kernel, or empty if none is set. A path wins, and then the most exact name.
/// Throws an InputError if a path is given for more than one configuration.
std::string find_binary_source(const BinarySources& sources, const KernelName& kernel);

}  // namespace gemmbench
