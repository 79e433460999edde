#pragma once

#include <cstddef>
#include <functional>
#include <span>
#include <vector>

#include "harness/check/seal.h"
#include "harness/check/strips.h"

namespace gemmbench::check {

/// Changes a few lines of sealed inputs, and can take the changes back.
class Editor {
 public:
  explicit Editor(std::span<Seal> seals) : seals_(seals) {}

  /// Stores finite values along a line, from the position that `start` names.
  void write(const MatrixView& view, Strip start, std::span<const double> values);
  /// Stores `value()` all along one part of a line.
  void generate(const MatrixView& view, Strip line, const std::function<double()>& value);
  void fill(const MatrixView& view, Strip line, double value);
  /// Stores one real part, which may be NaN or infinite.
  void set(const MatrixView& view, const Strip& element, double value);

  void undo();

 private:
  /// `runs` stretches of `bytes`, `stride` apart.
  struct Saved {
    Seal* seal;
    std::byte* first;
    int64_t stride;
    int64_t runs;
    int64_t bytes;

    /// Opens the seal on each run, and calls `visit(address, offset in a dense copy)`.
    template <class Visit>
    void for_each_run(const Visit& visit) const {
      for (int64_t run = 0; run < runs; ++run) {
        seal->open(first + run * stride, bytes);
        visit(first + run * stride, run * bytes);
      }
    }
  };

  void save(const MatrixView& view, const Strip& strip);

  std::span<Seal> seals_;
  std::vector<Saved> saved_;
  std::vector<std::byte> old_bytes_;
};

/// The stored values of one part of a whole line.
std::vector<double> read_line(const MatrixView& view, int64_t batch, int64_t line, int part);

}  // namespace gemmbench::check
