#pragma once

#include <memory>

#include "backends/aie/design.h"
#include "backends/aie/executor.h"

namespace gemmbench::aie {

/// An executor that computes on the host. It finds its operands only by following the design's shim
/// descriptors, so a wrong descriptor gives a wrong C. Like the cores, it flushes subnormal bf16
/// inputs. Throws a runtime_error if the walk finds a fault.
///
/// Core programs, stream routing, locks and time are not modelled.
std::unique_ptr<Executor> make_array_model(const Array& array, Design design, int threads);

}  // namespace gemmbench::aie
