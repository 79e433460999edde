#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <string_view>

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
  bool explain = true;   ///< diagnose a wrong case
  bool survey = false;   ///< try every fill on a wrong kernel, and record which catch it
};

/// Stands for the timed launches where a fill has its letter.
constexpr std::string_view timed_letter = "T";
/// A survey's results are among a result's extra figures: this, and then a letter.
constexpr std::string_view caught_by_prefix = "caught_by_";

struct Verdict {
  bool right = true;
  std::string fill;     ///< the fill that showed the fault, by its letter
  std::string message;  ///< one line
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

  /// After `arm`: writes the same few inputs again, with new values or with those that they have.
  void rewrite_inputs(bool with_new_values);

  // After a wrong verdict, any of these three may be called, in this order.

  /// Saves the operands and both results of the wrong launch as .npy files. Throws if it cannot.
  void dump(const std::string& folder);
  /// A line for each pattern of the fault, and a map of it. It launches the kernel a few more
  /// times.
  std::string diagnose();
  /// The letters of all the fills that catch the kernel, each on its own.
  std::string survey();

  /// What lies behind the last verdict. After a wrong one, the host's buffers are as that launch
  /// left them.
  const check::Findings& findings() const;

 private:
  struct State;
  std::unique_ptr<State> state_;
};

}  // namespace gemmbench
