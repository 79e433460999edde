#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "harness/gemm/result.h"

namespace gemmbench {

/// Whether the case failed, and --expect does not list it so.
bool fails_unexpectedly(const Result& result);
/// Whether --expect lists the case, and it did not fail.
bool no_longer_fails(const Result& result);
/// " (expected)", " (no longer fails)" or nothing: what follows a status in text for people.
std::string_view expectation_remark(const Result& result);

/// The status as a word for people. An emulated pass is "emulated-ok", not "pass".
std::string verdict(const Result& result);

/// The device's name, and its mode unless that is hardware or the name says it.
std::string describe_device(const Result& result);

/// A figure with about three significant digits and no exponent: "0.012", "12.3", "123456".
std::string format_figure(double value);

/// "37 cases: 35 pass, 1 unsupported, 1 wrong", and how many never ran, if any.
std::string describe_counts(const Run& run);

/// The time that one step of a model spends in its GEMMs: time x count, over its rows.
struct StepTime {
  std::string model;
  std::string backend;
  std::string device;
  std::optional<int64_t> tokens;  ///< D; rows without D count towards every value
  double gemms = 0;
  double seconds = 0;
};

/// One for each model, device and D at which every row was timed; none for an interrupted run or a
/// shard. A row that several kernels ran counts once, at its best time.
std::vector<StepTime> step_times(const Run& run);

/// The fastest of the right kernels that ran one problem on one device. Points into the run.
struct Winner {
  const Result* fastest = nullptr;
  const Result* runner_up = nullptr;  ///< null if no other kernel was timed
  size_t kernels = 0;
};

/// One for each row that several kernels ran, if any of them was timed.
std::vector<Winner> fastest_kernels(const Run& run);

}  // namespace gemmbench
