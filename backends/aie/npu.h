#pragma once

#include <array>
#include <cstdint>
#include <memory>
#include <string>

#include "backends/aie/executor.h"
#include "backends/aie/image.h"

namespace gemmbench::aie {

/// An open NPU. XRT is a C++ library that can only be linked, so this is implemented in a shared
/// object of its own, aie/xrt.so, and the module loads where XRT is absent.
///
/// Failures are runtime_errors that say what to do; a launch that does not end throws TimedOut.
class Npu {
 public:
  virtual ~Npu() = default;

  virtual std::string runtime_version() const = 0;

  /// Loads the kernel `entry` or, if that is empty, the image's only one, with buffers of
  /// `buffer_bytes` for A, B and C. Executors of one xclbin share a hardware context.
  virtual std::unique_ptr<Executor> load(const Image& image, const std::string& entry,
                                         const std::array<int64_t, 3>& buffer_bytes) = 0;
};

/// Opens the NPU at a PCI address, for the caller to own. No launch is awaited for longer than
/// `timeout_s`.
extern "C" __attribute__((visibility("default"))) Npu* gemmbench_open_npu(const char* pci_address,
                                                                          double timeout_s);

}  // namespace gemmbench::aie
