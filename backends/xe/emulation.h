#pragma once

#include "backends/api/backend.h"
#include "backends/xe/target.h"

namespace gemmbench::xe {

/// The emulated device. Its environment gives the loader two drivers and no other: ours, which runs
/// SPIR-V on the CPU, and Intel's in its capture mode, which loads kernels but runs nothing.
DeviceInfo describe_emulated(const BackendOptions& options, const Target& target);

}  // namespace gemmbench::xe
