#pragma once

#include "shapes/importers/config_section.h"
#include "shapes/importers/transformer.h"

namespace gemmbench {

/// Applies a quantization_config to `model`. Throws an InputError for a method that it does not
/// know, since the types would be a guess.
void read_quantisation(const ConfigSection& config, Transformer& model);

}  // namespace gemmbench
