#pragma once

#include <cstddef>
#include <cstdint>
#include <span>
#include <vector>

#include "backends/aie/packer.h"
#include "backends/aie/schedule.h"

namespace gemmbench::aie {

/// A rectangle of the real product (see Schedule::shape).
struct Region {
  int64_t batch = 0;
  int64_t row = 0;
  int64_t column = 0;
  int64_t rows = 0;
  int64_t columns = 0;
};

/// Recombines the launches of one chunk of C: sums over pieces and over chunks of K, in f64 or
/// modulo 2^32, and then rounds once to C's type.
class ChunkSums {
 public:
  ChunkSums(const Problem& problem, const Schedule& schedule);

  void start(const Region& region);

  /// Adds `depth` more products to each sum. `outputs` holds the C buffer of each pass, and the
  /// packers are those that made the inputs.
  void add(std::span<const std::byte* const> outputs, const Packer& a, const Packer& b,
           int64_t depth);

  /// C = alpha * sums + beta * C, over the region.
  void store(const MatrixView& c) const;

 private:
  /// One row of the product of a piece of A and a piece of B.
  template <typename Value>
  const Value* product_row(const std::byte* output, int a_piece, int64_t row) const {
    return reinterpret_cast<const Value*>(output) + (a_piece * chunk_.m + row) * chunk_.n;
  }

  void add_reals(std::span<const std::byte* const> outputs, const Packer& a, const Packer& b);
  void add_fixed_point(std::span<const std::byte* const> outputs, const Packer& a, const Packer& b);
  void add_integers(std::span<const std::byte* const> outputs, const Packer& a, const Packer& b,
                    int64_t depth);
  void store_reals(const MatrixView& c) const;
  void store_complex(const MatrixView& c) const;
  void store_integers(const MatrixView& c) const;

  std::complex<double> alpha_;
  std::complex<double> beta_;
  TypeSplit split_;
  Tile chunk_;
  Region region_;
  std::vector<double> reals_;
  std::vector<uint32_t> integers_;
};

}  // namespace gemmbench::aie
