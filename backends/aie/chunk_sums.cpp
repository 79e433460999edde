#include "backends/aie/chunk_sums.h"

#include <cmath>
#include <cstring>

namespace gemmbench::aie {
namespace {

uint32_t wrapped(double integer) {
  return static_cast<uint32_t>(static_cast<int32_t>(integer));
}

}  // namespace

ChunkSums::ChunkSums(const Problem& problem, const Schedule& schedule)
    : alpha_(problem.alpha),
      beta_(problem.beta),
      split_(schedule.split),
      chunk_(schedule.tiling.chunk) {}

void ChunkSums::start(const Region& region) {
  region_ = region;
  if (split_.is_of_integers()) {
    integers_.assign(region.rows * region.columns, 0);
  } else {
    reals_.assign(region.rows * region.columns, 0);
  }
}

void ChunkSums::add(std::span<const std::byte* const> outputs, const Packer& a, const Packer& b,
                    int64_t depth) {
  if (split_.is_of_integers()) {
    add_integers(outputs, a, b, depth);
  } else if (split_.fixed_point) {
    add_fixed_point(outputs, a, b);
  } else {
    add_reals(outputs, a, b);
  }
}

void ChunkSums::add_reals(std::span<const std::byte* const> outputs, const Packer& a,
                          const Packer& b) {
  const int64_t columns = region_.columns;
  const std::span<const LineTerms> b_terms = b.terms();
  std::vector<double> low(columns);
  for (int64_t row = 0; row < region_.rows; ++row) {
    std::ranges::fill(low, 0);
    for (int pass = 0; pass < split_.b_pieces; ++pass) {
      for (int piece = pass == 0 ? 1 : 0; piece < split_.a_pieces_in_pass(pass); ++piece) {
        const auto* product = product_row<float>(outputs[pass], piece, row);
        for (int64_t column = 0; column < columns; ++column) {
          low[column] += product[column];
        }
      }
    }
    const auto* leading = product_row<float>(outputs[0], 0, row);
    const double a_factor = a.terms()[row].factor;
    double* sums = &reals_[row * columns];
    for (int64_t column = 0; column < columns; ++column) {
      // An infinity meets low pieces of either sign or zero, which makes NaN. The product of the
      // leading pieces alone is infinite or NaN exactly where the true one is.
      const double first = leading[column];
      const double product = std::isfinite(first) ? first + low[column] : first;
      sums[column] += product * (a_factor * b_terms[column].factor);
    }
  }
}

void ChunkSums::add_fixed_point(std::span<const std::byte* const> outputs, const Packer& a,
                                const Packer& b) {
  const int64_t columns = region_.columns;
  std::vector<OrderSums> orders(columns);
  for (int64_t row = 0; row < region_.rows; ++row) {
    std::ranges::fill(orders, OrderSums{});
    for (int pass = 0; pass < split_.b_pieces; ++pass) {
      for (int piece = 0; piece < split_.a_pieces; ++piece) {
        const auto* product = product_row<int32_t>(outputs[pass], piece, row);
        for (int64_t column = 0; column < columns; ++column) {
          orders[column][pass + piece] += product[column];
        }
      }
    }
    for (int64_t column = 0; column < columns; ++column) {
      reals_[row * columns + column] +=
          join_orders(orders[column], a.fixed_point_lines()[row], b.fixed_point_lines()[column]);
    }
  }
}

void ChunkSums::add_integers(std::span<const std::byte* const> outputs, const Packer& a,
                             const Packer& b, int64_t depth) {
  const int64_t columns = region_.columns;
  const std::span<const LineTerms> b_terms = b.terms();
  const uint32_t a_offset = a.offset();
  for (int64_t row = 0; row < region_.rows; ++row) {
    uint32_t* sums = &integers_[row * columns];
    for (int pass = 0; pass < split_.b_pieces; ++pass) {
      for (int piece = 0; piece < split_.a_pieces_in_pass(pass); ++piece) {
        const auto* product = product_row<uint32_t>(outputs[pass], piece, row);
        const int shift = 8 * (pass + piece);
        for (int64_t column = 0; column < columns; ++column) {
          sums[column] += product[column] << shift;
        }
      }
    }
    // The array summed x * y, where the elements are x + a_offset and y + b_offset.
    const uint32_t row_term =
        b.offset() * (a.terms()[row].sum + a_offset * static_cast<uint32_t>(depth));
    for (int64_t column = 0; column < columns; ++column) {
      sums[column] += row_term + a_offset * b_terms[column].sum;
    }
  }
}

void ChunkSums::store(const MatrixView& c) const {
  if (split_.is_of_integers()) {
    store_integers(c);
  } else if (split_.parts == 2) {
    store_complex(c);
  } else {
    store_reals(c);
  }
}

void ChunkSums::store_reals(const MatrixView& c) const {
  const int64_t batch = region_.batch;
  const double* sum = reals_.data();
  for (int64_t row = region_.row; row < region_.row + region_.rows; ++row) {
    std::byte* cells = c.cell(batch, row, 0);
    for (int64_t column = region_.column; column < region_.column + region_.columns; ++column) {
      double value = alpha_.real() * *sum++;
      if (beta_ != 0.0) {
        value += beta_.real() * c.element(batch, row, column).real();
      }
      if (c.type.element == Format::f32) {
        const auto rounded = static_cast<float>(value);
        std::memcpy(cells + column * c.step * c.cell_bytes, &rounded, sizeof(rounded));
      } else {
        c.set_element(batch, row, column, value);
      }
    }
  }
}

void ChunkSums::store_complex(const MatrixView& c) const {
  for (int64_t pair = 0; pair < region_.rows; pair += 2) {
    const int64_t row = (region_.row + pair) / 2;
    const double* sums = &reals_[pair * region_.columns];
    for (int64_t index = 0; index < region_.columns; ++index) {
      const int64_t column = region_.column + index;
      std::complex<double> value =
          alpha_ * std::complex(sums[index], sums[region_.columns + index]);
      if (beta_ != 0.0) {
        value += beta_ * c.element(region_.batch, row, column);
      }
      c.set_element(region_.batch, row, column, value);
    }
  }
}

void ChunkSums::store_integers(const MatrixView& c) const {
  const uint32_t alpha = wrapped(alpha_.real());
  const uint32_t beta = wrapped(beta_.real());
  const uint32_t* sum = integers_.data();
  for (int64_t row = region_.row; row < region_.row + region_.rows; ++row) {
    for (int64_t column = region_.column; column < region_.column + region_.columns; ++column) {
      uint32_t value = alpha * *sum++;
      if (beta != 0) {
        value += beta * static_cast<uint32_t>(c.code(region_.batch, row, column));
      }
      c.set_code(region_.batch, row, column, value);
    }
  }
}

}  // namespace gemmbench::aie
