#include "backends/aie/host_program.h"

#include <algorithm>
#include <chrono>

namespace gemmbench::aie {

HostProgram::HostProgram(const Problem& problem, const Schedule& schedule,
                         const ExecutorFactory& load, int threads)
    : problem_(problem),
      schedule_(schedule),
      a_packer_(problem, Role::a, schedule.split, threads),
      b_packer_(problem, Role::b, schedule.split, threads),
      sums_(problem, schedule) {
  for (const LaunchKind& kind : schedule.passes()) {
    Executor& pass = *passes_.emplace_back(load(kind));
    // Packing never writes the lines that are only padding.
    std::ranges::fill(pass.buffer(Role::a), std::byte{0});
    std::ranges::fill(pass.buffer(Role::b), std::byte{0});
    b_pieces_.push_back(pass.buffer(Role::b).data());
    outputs_.push_back(pass.buffer(Role::c).data());
  }
  const Tile& chunk = schedule.tiling.chunk;
  a_piece_bytes_ = chunk.m * chunk.k * info(schedule.split.piece).cell_bytes();
  for (int piece = 0; piece < schedule.split.a_pieces; ++piece) {
    a_pieces_.push_back(passes_.front()->buffer(Role::a).data() + piece * a_piece_bytes_);
  }
}

void HostProgram::run(const Addresses& addresses) {
  const MatrixView a(problem_, Role::a, addresses);
  const MatrixView b(problem_, Role::b, addresses);
  const MatrixView c(problem_, Role::c, addresses);
  const Shape& shape = schedule_.shape;
  const Tile& chunk = schedule_.tiling.chunk;
  if (shape.m == 0 || shape.n == 0) {
    return;
  }
  for (int64_t batch = 0; batch < shape.batch; ++batch) {
    for (int64_t row = 0; row < shape.m; row += chunk.m) {
      for (int64_t column = 0; column < shape.n; column += chunk.n) {
        const Region region{batch, row, column, std::min(chunk.m, shape.m - row),
                            std::min(chunk.n, shape.n - column)};
        sums_.start(region);
        for (int64_t at = 0; at < shape.k; at += chunk.k) {
          add_products(a, b, region, at);
        }
        sums_.store(c);
      }
    }
  }
}

void HostProgram::add_products(const MatrixView& a, const MatrixView& b, const Region& region,
                               int64_t at) {
  const int64_t padded = schedule_.tiling.chunk.k;
  const int64_t depth = std::min(padded, schedule_.shape.k - at);
  // Unless K is cut, the chunks of a row share their panel of A.
  if (region.column == 0 || depth < schedule_.shape.k) {
    a_packer_.pack(a, {{region.batch, region.row, at}, region.rows, depth, padded}, a_pieces_);
    for (int pass = 1; pass < schedule_.split.b_pieces; ++pass) {
      std::copy_n(a_pieces_.front(), schedule_.split.a_pieces_in_pass(pass) * a_piece_bytes_,
                  passes_[pass]->buffer(Role::a).data());
    }
  }
  b_packer_.pack(b, {{region.batch, region.column, at}, region.columns, depth, padded}, b_pieces_);
  for (const auto& pass : passes_) {
    pass->run();
  }
  sums_.add(outputs_, a_packer_, b_packer_, depth);
}

void HostProgram::launch(std::span<const Addresses> sets, std::span<double> seconds,
                         Facts& /*facts*/) {
  for (size_t set = 0; set < sets.size(); ++set) {
    const auto start = std::chrono::steady_clock::now();
    run(sets[set]);
    seconds[set] = std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count();
  }
}

}  // namespace gemmbench::aie
