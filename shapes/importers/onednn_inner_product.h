#pragma once

#include "shapes/importers/onednn_matmul.h"

namespace gemmbench {

/// The matmul that one pass of an inner product is. The layer's `dims` are such as
/// "mb1ic256ih6iw6oc4096", in any order. Throws an InputError that names the cause.
OnednnMatmul inner_product(OnednnMatmul layer, Direction pass, Reading& reading);

}  // namespace gemmbench
