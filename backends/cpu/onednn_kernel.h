#pragma once

#include "backends/cpu/kernel.h"
#include "backends/cpu/onednn_library.h"

// Between the two halves of the oneDNN kernel.
namespace gemmbench::cpu {

/// Throws Unsupported if this version lacks the type.
OneDnn::DataType onednn_type(const OneDnn& dnn, const Type& type);

/// With `reorders`, oneDNN chooses its own layouts, and converting to and from them is timed.
void plan_onednn_convolution(const OneDnn& dnn, const Problem& problem, bool reorders, bool prepack,
                             Plan& plan, Facts& facts);
std::unique_ptr<Program> load_onednn_convolution(const OneDnn& dnn, const Problem& problem,
                                                 bool reorders, const Plan& plan);

}  // namespace gemmbench::cpu
