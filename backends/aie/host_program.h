#pragma once

#include <memory>
#include <vector>

#include "backends/aie/array_program.h"
#include "backends/aie/chunk_sums.h"
#include "backends/aie/executor.h"
#include "backends/aie/packer.h"
#include "backends/aie/schedule.h"

namespace gemmbench::aie {

/// The host's part of a schedule: it cuts, splits and pads the operands into the buffers of one
/// executor for each pass, runs those, and recombines C. Operands are in host memory.
class HostProgram : public ArrayProgram {
 public:
  HostProgram(const Problem& problem, const Schedule& schedule, const ExecutorFactory& load,
              int threads);

  RunTimes run(const Addresses& addresses) override;

 private:
  /// The host's work is part of it.
  double time_of(const RunTimes& times) const override {
    return times.pack_s + times.sync_s + times.launch_s;
  }

  void add_products(const MatrixView& a, const MatrixView& b, const Region& region, int64_t at);
  void pack_b(const MatrixView& b, const Panel& panel);
  void run_passes();

  Problem problem_;
  Schedule schedule_;
  Packer a_packer_;
  Packer b_packer_;
  ChunkSums sums_;
  int threads_;
  std::vector<std::unique_ptr<Executor>> passes_;
  std::vector<std::byte*> a_pieces_;  ///< in the buffer of the first pass
  std::vector<std::byte*> b_pieces_;  ///< in the passes' buffers or, for row-major B, in `staged_`
  std::vector<std::vector<std::byte>> staged_;
  std::vector<const std::byte*> outputs_;
  int64_t a_piece_bytes_ = 0;
  RunTimes times_;  ///< of the present run
  double in_passes_s_ = 0;
};

}  // namespace gemmbench::aie
