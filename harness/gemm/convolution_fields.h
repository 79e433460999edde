#pragma once

#include <array>

#include "harness/gemm/workload.h"

// A convolution's geometry as columns of a workload.
namespace gemmbench {

/// The direction; NxCx[Dx]HxW; Kx[Zx]YxX; three with a value for each axis, or one for all; and the
/// number of groups.
inline constexpr std::array<const char*, 7> convolution_columns = {
    "conv", "conv_input", "conv_filter", "conv_pad", "conv_stride", "conv_dilation", "conv_groups"};

/// Whether any of those columns has a value.
bool describes_convolution(const Fields& fields);

/// Reads them and `layout`. Only the input and the filter are required. Throws an InputError.
Convolution parse_convolution(const Fields& fields);

/// The first three columns and `layout` always, and the others where they differ from defaults.
Fields to_fields(const Convolution& convolution);

}  // namespace gemmbench
