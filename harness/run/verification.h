#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <string>

#include "harness/gemm/contract.h"
#include "harness/gemm/problem.h"
#include "harness/run/rig.h"

namespace gemmbench {

namespace check {
struct Findings;
}

struct CheckOptions {
  uint64_t seed = 0;
  int repeat = 0;        ///< exact passes; 0 lets the cost of the case decide
  std::string dump_dir;  ///< where to save the operands and results of a wrong case; may be empty
};

struct Verdict {
  bool right = true;
  std::string fill;       ///< the fill that showed the fault, by its letter
  std::string message;    ///< one line
  std::string diagnosis;  ///< the pattern and a map of the wrong region, on several lines
  std::optional<double> effective_bits;
};

/// Takes one kernel through the fills of harness/check. It never changes the problem.
class Verification {
 public:
  Verification(const Problem& problem, const Contract& contract, const CheckOptions& options,
               Rig& rig);
  ~Verification();

  /// The whole check. If it passes, the device is left with realistic random data to time.
  Verdict check();

  /// Call before the last timed launch: resets C, and changes the inputs a little, so that an
  /// answer from an earlier launch is wrong.
  void arm();
  /// Judges the output of the launch that followed `arm`.
  Verdict judge_timed();

  /// What lies behind the last verdict. After a wrong one, the host's buffers are as that launch
  /// left them.
  const check::Findings& findings() const;

 private:
  struct State;
  std::unique_ptr<State> state_;
};

}  // namespace gemmbench
