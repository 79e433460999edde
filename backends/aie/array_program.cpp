#include "backends/aie/array_program.h"

#include <algorithm>
#include <utility>

namespace gemmbench::aie {

void ArrayProgram::launch(std::span<const Addresses> sets, std::span<double> seconds,
                          Facts& facts) {
  for (size_t set = 0; set < sets.size(); ++set) {
    const RunTimes times = run(sets[set]);
    seconds[set] = time_of(times);
    remember(times);
  }
  record_medians(facts);
}

void ArrayProgram::remember(const RunTimes& times) {
  constexpr size_t most = 256;
  if (latest_.size() == most) {
    latest_.erase(latest_.begin());
  }
  if (times.launch_s > 0) {
    latest_.push_back(times);
  }
}

void ArrayProgram::record_medians(Facts& facts) const {
  if (latest_.empty()) {
    return;
  }
  std::vector<RunTimes> runs = latest_;
  const auto middle = runs.begin() + (std::ssize(runs) - 1) / 2;
  for (const auto& [name, part] : {std::pair{"pack_s", &RunTimes::pack_s},
                                   {"sync_s", &RunTimes::sync_s},
                                   {"launch_s", &RunTimes::launch_s}}) {
    std::ranges::nth_element(runs, middle, {}, part);
    facts.number(name, (*middle).*part);
  }
}

}  // namespace gemmbench::aie
