#pragma once

#include <string_view>

#include "shapes/catalog.h"
#include "shapes/importers/transformer.h"
#include "shapes/input.h"

namespace gemmbench {

/// A Hugging Face config.json. What it leaves out has the default of transformers.
bool is_model_config(std::string_view head);
void read_model_config(Input& input, Catalog& catalog);

/// Throws an InputError that names the key and the cause, or the unknown architecture.
Transformer parse_model_config(std::string_view text);

/// A line on the model of a valid configuration.
std::string model_description(std::string_view text);

}  // namespace gemmbench
