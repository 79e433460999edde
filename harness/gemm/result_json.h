#pragma once

#include <nlohmann/json_fwd.hpp>

#include "harness/gemm/result.h"

namespace gemmbench {

/// A flat object of the workload's and the result's columns, plus `extra`. Empty columns are left
/// out. Results files, the journal and the worker's messages all hold this form.
nlohmann::ordered_json result_to_json(const Result& result);

/// Throws an InputError that names the key at fault.
Result result_from_json(const nlohmann::ordered_json& object);

}  // namespace gemmbench
