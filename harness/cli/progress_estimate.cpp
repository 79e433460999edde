#include "harness/cli/progress_estimate.h"

#include <algorithm>

namespace gemmbench {
namespace {

double cost_of(const Case& planned) {
  // An emulator checks a stand-in for anything larger.
  constexpr double most_emulated_s = 1;
  if (planned.settled) {
    return 0;
  }
  const double cost = estimated_cost(planned.result.workload.problem);
  return planned.result.mode == Mode::hardware ? cost : std::min(cost, most_emulated_s);
}

}  // namespace

double estimated_cost(const Problem& problem) {
  // About six launches at 500 GFLOP/s, twelve passes over the operands at 25 GB/s, and the
  // sampling.
  return 6 * flops(problem) / 500e9 + 12 * traffic_bytes(problem) / 25e9 + 0.1;
}

ProgressEstimate::ProgressEstimate(std::span<const Case> cases) {
  for (const Case& planned : cases) {
    total_ += cost_of(planned);
  }
}

void ProgressEstimate::finish(const Case& planned) {
  done_ += cost_of(planned);
}

std::optional<double> ProgressEstimate::seconds_left() const {
  if (done_ == 0 || stopwatch_.seconds() < 1) {
    return std::nullopt;
  }
  return stopwatch_.seconds() * std::max(total_ - done_, 0.0) / done_;
}

}  // namespace gemmbench
