#include "shapes/importers/contraction.h"

#include <fmt/format.h>

#include <algorithm>
#include <map>

#include "harness/gemm/errors.h"

namespace gemmbench {
namespace {

constexpr int64_t dynamic = LoggedGemm::dynamic;

struct Loop {
  int64_t size = dynamic;
  int operands = 0;  ///< a bit for each of A, B and C

  /// b, m, n or k; 0 if one operand alone has it.
  char role() const { return std::string_view("\0\0\0k\0mnb", 8)[operands]; }
};
using Loops = std::map<char, Loop>;

/// False if the tensor takes a diagonal.
bool add_loops(const IndexedTensor& tensor, int bit, Loops& loops) {
  for (size_t axis = 0; axis < tensor.loops.size(); ++axis) {
    if (tensor.loops[axis] == '0') {
      continue;
    }
    Loop& loop = loops[tensor.loops[axis]];
    const int64_t size = tensor.sizes[axis];
    if ((loop.operands & bit) != 0) {
      return false;
    }
    if (size != dynamic && loop.size != dynamic && size != loop.size) {
      throw InputError(fmt::format("the operands disagree on a size: {} and {}", loop.size, size));
    }
    loop = {std::max(size, loop.size), loop.operands | bit};
  }
  return true;
}

int64_t size_of(char role, const Loops& loops, Reading& reading) {
  int64_t product = 1;
  int dynamic_loops = 0;
  for (const auto& [letter, loop] : loops) {
    if (loop.role() == role) {
      dynamic_loops += loop.size == dynamic ? 1 : 0;
      product = checked_product(product, loop.size == dynamic ? 1 : loop.size);
    }
  }
  if (dynamic_loops > 1 || (dynamic_loops == 1 && product != 1)) {
    reading.left_out.insert("the factors of a dynamic size, whose product is D");
  }
  return dynamic_loops > 0 ? dynamic : product;
}

/// `axes` are the roles of the matrix's rows and columns.
LoggedOperand operand_of(const IndexedTensor& tensor, const std::string& axes, const Loops& loops,
                         Reading& reading) {
  std::string roles;
  std::string long_roles;
  for (const char letter : tensor.loops) {
    if (const char role = letter == '0' ? '\0' : loops.at(letter).role(); role != '\0') {
      roles += role;
      if (loops.at(letter).size != 1 && !long_roles.ends_with(role)) {
        long_roles += role;
      }
    }
  }
  const size_t row = roles.rfind(axes[0]);
  const size_t col = roles.rfind(axes[1]);
  const bool is_matrix = row != std::string::npos && col != std::string::npos;
  // A vector counts as contiguous along K.
  LoggedOperand operand{.type = tensor.element, .transposed = is_matrix ? row > col : axes == "kn"};
  const std::string_view matrix = std::string_view(long_roles).substr(long_roles[0] == 'b' ? 1 : 0);
  if (matrix.size() > 2 || matrix.find('b') != std::string_view::npos) {
    reading.left_out.insert("tiled or interleaved storage");
  } else if (const size_t rank = tensor.sizes.size(); !tensor.strides.empty()) {
    const bool is_plain = is_matrix && roles.size() == rank && tensor.strides.back() == 1 &&
                          (rank == 2 || (rank == 3 && roles[0] == 'b'));
    if (is_plain && std::ranges::min(tensor.strides) >= 0 && tensor.sizes.back() != dynamic &&
        (rank == 2 || tensor.sizes[1] != dynamic)) {
      operand.leading = tensor.strides[rank - 2];
      operand.batch_stride = rank == 3 ? std::optional(tensor.strides[0]) : std::nullopt;
    } else {
      reading.left_out.insert("dynamic or irregular strides");
    }
  }
  return operand;
}

}  // namespace

std::optional<LoggedGemm> gemm_of(const IndexedTensor& a, const IndexedTensor& b,
                                  const IndexedTensor& c, Reading& reading) {
  Loops loops;
  if (!add_loops(a, 1, loops) || !add_loops(b, 2, loops) || !add_loops(c, 4, loops)) {
    return std::nullopt;
  }
  const auto is_stray = [](const auto& entry) {
    return entry.second.role() == '\0' && entry.second.size != 1;
  };
  const auto is_k = [](const auto& entry) { return entry.second.role() == 'k'; };
  if (std::ranges::any_of(loops, is_stray) || std::ranges::none_of(loops, is_k)) {
    return std::nullopt;
  }
  return LoggedGemm{.shape = {size_of('b', loops, reading), size_of('m', loops, reading),
                              size_of('n', loops, reading), size_of('k', loops, reading)},
                    .a = operand_of(a, "mk", loops, reading),
                    .b = operand_of(b, "kn", loops, reading),
                    .c = operand_of(c, "mn", loops, reading)};
}

int64_t scale_block(const IndexedTensor& data, const IndexedTensor& scales,
                    const IndexedTensor& output) {
  int64_t block = 1;
  for (size_t axis = 0; axis < data.loops.size(); ++axis) {
    const char loop = data.loops[axis];
    if (scales.loops.find(loop) == std::string::npos) {
      if (output.loops.find(loop) != std::string::npos || data.sizes[axis] == dynamic) {
        return 0;
      }
      block = checked_product(block, data.sizes[axis]);
    }
  }
  return block;
}

}  // namespace gemmbench
