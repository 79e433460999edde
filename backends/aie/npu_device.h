#pragma once

#include <memory>
#include <string>

#include "backends/aie/npu.h"
#include "backends/api/backend.h"

namespace gemmbench::aie {

/// Opens an NPU through the XRT host that was built with this module. Throws a runtime_error that
/// says what is missing.
std::unique_ptr<Npu> open_npu(const BackendOptions& options, const std::string& pci_address);

/// A device that runs recipes' binaries on `npu`.
std::unique_ptr<Device> make_npu_device(const Array& array, const BackendOptions& options,
                                        std::unique_ptr<Npu> npu);

}  // namespace gemmbench::aie
