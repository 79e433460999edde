#pragma once

#include <string>

#include "harness/gemm/workload.h"

namespace gemmbench::aie {

/// The problem of `--case shape=SHAPE,types=TYPES,MORE`.
inline Problem problem_of(const std::string& shape, const std::string& types,
                          const std::string& more = "") {
  return parse_workload(
             parse_case("shape=" + shape + ",types=" + types + (more.empty() ? "" : "," + more)))
      .problem;
}

}  // namespace gemmbench::aie
