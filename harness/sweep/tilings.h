#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "harness/gemm/problem.h"
#include "shapes/input.h"

namespace gemmbench {

/// A flat section of an iGEMMgen file, or one combination of a `seq` section's lists.
struct Tiling {
  int64_t line = 0;  ///< of its section
  Direction direction = Direction::forward;
  std::string precision;  ///< as iGEMMgen spells it
  std::string layout;
  bool pointwise_only = false;
  std::array<int64_t, 3> block{};  ///< m, n and k
  std::array<int64_t, 2> wave{};
  int64_t side = 0;  ///< of the matrix instruction
  bool splits_k = false;
  std::string flaw;  ///< why it gives no kernel for any problem; usually empty

  /// "BM=128,BN=64,BK=16,WM=64,WN=32,SIDE=32,SPLIT=0"
  std::string configuration() const;
  /// Why it does not apply to the problem, or nothing if the kernel is to be asked.
  std::optional<std::string> find_mismatch(const Problem& problem) const;
};

struct TilingFile {
  std::vector<Tiling> tilings;
  std::set<std::string> idle_keys;  ///< those that have no effect, and such [sections]
};

/// Throws an InputError that names the file and line.
TilingFile read_tilings(Input& input);

}  // namespace gemmbench
