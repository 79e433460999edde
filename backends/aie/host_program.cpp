#include "backends/aie/host_program.h"

#include <algorithm>

#include "backends/support/stopwatch.h"

namespace gemmbench::aie {
namespace {

/// Writes `lines` dense lines of `length` elements as columns, a cache-sized block at a time.
template <typename Element>
void transpose(const std::byte* from, int64_t lines, int64_t length, std::byte* to, int threads) {
  constexpr int64_t block = 64;
  const auto* source = reinterpret_cast<const Element*>(from);
  auto* target = reinterpret_cast<Element*>(to);
#pragma omp parallel for num_threads(threads) if (lines * length > 1 << 16)
  for (int64_t first = 0; first < lines; first += block) {
    const int64_t end = std::min(first + block, lines);
    for (int64_t at = 0; at < length; ++at) {
      for (int64_t line = first; line < end; ++line) {
        target[at * lines + line] = source[line * length + at];
      }
    }
  }
}

}  // namespace

HostProgram::HostProgram(const Problem& problem, const Schedule& schedule,
                         const ExecutorFactory& load, int threads)
    : problem_(problem),
      schedule_(schedule),
      a_packer_(problem, Role::a, schedule.split, threads),
      b_packer_(problem, Role::b, schedule.split, threads),
      sums_(problem, schedule),
      threads_(threads) {
  for (const LaunchKind& kind : schedule.passes()) {
    Executor& pass = *passes_.emplace_back(load(kind));
    // Packing never writes the lines that are only padding.
    std::ranges::fill(pass.buffer(Role::a), std::byte{0});
    std::ranges::fill(pass.buffer(Role::b), std::byte{0});
    b_pieces_.push_back(kind.b_transposed
                            ? pass.buffer(Role::b).data()
                            : staged_.emplace_back(kind.buffer_bytes(Role::b)).data());
    outputs_.push_back(pass.buffer(Role::c).data());
  }
  const Tile& chunk = schedule.tiling.chunk;
  a_piece_bytes_ = chunk.m * chunk.k * info(schedule.split.piece).cell_bytes();
  for (int piece = 0; piece < schedule.split.a_pieces; ++piece) {
    a_pieces_.push_back(passes_.front()->buffer(Role::a).data() + piece * a_piece_bytes_);
  }
}

RunTimes HostProgram::run(const Addresses& addresses) {
  const Stopwatch stopwatch;
  times_ = {};
  in_passes_s_ = 0;
  const MatrixView a(problem_, Role::a, addresses);
  const MatrixView b(problem_, Role::b, addresses);
  const MatrixView c(problem_, Role::c, addresses);
  const Shape& shape = schedule_.shape;
  const Tile& chunk = schedule_.tiling.chunk;
  if (shape.m == 0 || shape.n == 0) {
    return {};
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
  times_.pack_s = stopwatch.seconds() - in_passes_s_;
  return times_;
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
  pack_b(b, {{region.batch, region.column, at}, region.columns, depth, padded});
  run_passes();
  sums_.add(outputs_, a_packer_, b_packer_, depth);
}

void HostProgram::pack_b(const MatrixView& b, const Panel& panel) {
  b_packer_.pack(b, panel, b_pieces_);
  const Tile& chunk = schedule_.tiling.chunk;
  const auto turn = schedule_.split.piece == Format::i8 ? transpose<uint8_t> : transpose<uint16_t>;
  for (size_t pass = 0; pass < staged_.size(); ++pass) {
    turn(staged_[pass].data(), chunk.n, chunk.k, passes_[pass]->buffer(Role::b).data(), threads_);
  }
}

void HostProgram::run_passes() {
  const Stopwatch stopwatch;
  for (const auto& pass : passes_) {
    // Otherwise a launch that writes nothing would pass on the last one's result. This is NaN in
    // f32; it belongs to the check, so it is in no part of the time.
    std::ranges::fill(pass->buffer(Role::c), std::byte{0xFF});
    const RunTimes launch = pass->run();
    times_.sync_s += launch.sync_s;
    times_.launch_s += launch.launch_s;
  }
  in_passes_s_ += stopwatch.seconds();
}

}  // namespace gemmbench::aie
