#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "shapes/importers/logged_gemm.h"

namespace gemmbench {

/// A tensor whose axes are indexed by a contraction's loops.
struct IndexedTensor {
  std::string element;
  std::vector<int64_t> sizes;    ///< may be LoggedGemm::dynamic
  std::vector<int64_t> strides;  ///< likewise; empty if it is dense
  std::string loops;             ///< a letter for each axis, or 0 for one that is not stepped over
};

/// The GEMM that computes c += a * b, or nothing if there is none. Loops of all three are batches,
/// those of a and c are M, those of b and c are N, and those of a and b are K. Throws an InputError
/// if sizes disagree.
std::optional<LoggedGemm> gemm_of(const IndexedTensor& a, const IndexedTensor& b,
                                  const IndexedTensor& c, Reading& reading);

/// How many elements of `data` share each of `scales`, where those differ only in K loops that
/// `output` lacks; otherwise 0.
int64_t scale_block(const IndexedTensor& data, const IndexedTensor& scales,
                    const IndexedTensor& output);

}  // namespace gemmbench
