#pragma once

#include <bitset>
#include <optional>
#include <string_view>

namespace gemmbench {

constexpr size_t max_linalg_operands = 32;

/// A body that yields `output + left * right`. The bits are of its block's arguments.
struct MultiplyAdd {
  using Arguments = std::bitset<max_linalg_operands>;
  Arguments left;
  Arguments right;
  Arguments unsigned_arguments;
  bool has_arithmetic = false;  ///< a factor is more than a cast of one argument and its scale
};

/// Reads the region of a linalg.generic with `inputs` inputs and one output.
std::optional<MultiplyAdd> find_multiply_add(std::string_view body, size_t inputs);

}  // namespace gemmbench
