#include "harness/run/kept_answers.h"

#include <fmt/format.h>

#include <algorithm>
#include <array>

#include "harness/check/random.h"
#include "harness/gemm/text.h"

namespace gemmbench {
namespace {

constexpr double suspicious_ratio = 2;
/// Noise makes the changed launch the slow one of a pair at most half of the time, and then this
/// many slow pairs come before so few others with a probability of 1e-10.
constexpr int slow_pairs_to_fail = 40;
constexpr int other_pairs_to_pass = 3;

}  // namespace

Verdict judge_kept_answers(Verification& verification, double armed_s,
                           std::span<const double> others_s,
                           const std::function<double()>& timed_launch) {
  if (others_s.empty() ||
      (armed_s >= 0 && armed_s <= suspicious_ratio * std::ranges::min(others_s))) {
    return {};
  }
  // Writing inputs disturbs caches, clocks and threads, so both launches of a pair follow a write.
  check::Random order(0);
  std::array<double, 2> fastest_s{};
  for (int slow = 0, others = 0; slow < slow_pairs_to_fail;) {
    std::array<double, 2> pair_s{};
    const bool changed_first = order.sign() > 0;
    for (const bool changed : {changed_first, !changed_first}) {
      verification.rewrite_inputs(changed);
      pair_s[changed ? 1 : 0] = timed_launch();
    }
    if (pair_s[0] > 0 && pair_s[1] > suspicious_ratio * pair_s[0]) {
      fastest_s = slow++ == 0 ? pair_s : std::min(fastest_s, pair_s);
    } else if (++others == other_pairs_to_pass) {
      return {};
    }
  }
  return {.right = false,
          .fill = std::string(timed_letter),
          .message = fmt::format("it keeps its answer: a launch takes {} on the inputs of the one "
                                 "before, and {} on new ones (timed launch)",
                                 format_seconds(fastest_s[0]), format_seconds(fastest_s[1]))};
}

}  // namespace gemmbench
