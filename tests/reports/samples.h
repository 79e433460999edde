#pragma once

#include <string>

#include "harness/gemm/result.h"

namespace gemmbench::testing {

/// Markup of every kind that a report is written in, and a byte that is not UTF-8.
inline const std::string awkward_text = "=1+1|<b>\"x\"</b>&\x1b[2J\n@ann #12 *y*\\\xff";

/// A case that passed on a CPU. `workload` is as for --case.
inline Result timed(const std::string& workload, double seconds,
                    const std::string& kernel = "tuned") {
  return {.workload = parse_workload(parse_case(workload)),
          .backend = "cpu",
          .device = "Xeon",
          .kernel = kernel,
          .stage = Stage::time,
          .time_s = seconds,
          .gflops = 250};
}

/// A wrong kernel. Like `emulated`, it claims a time that no report may show.
inline Result wrong(const std::string& workload, const std::string& kernel = "tuned") {
  Result result = timed(workload, 0.777, kernel);
  result.status = Status::wrong;
  result.message = "3 elements differ";
  result.diagnosis = "all in the last row";
  result.rerun = "gemmbench --seed 5";
  return result;
}

inline Result emulated(const std::string& workload) {
  Result result = timed(workload, 0.777, "array");
  result.backend = "aie";
  result.device = "npu2";
  result.mode = Mode::emulated;
  result.legal_as_is = false;
  result.illegal_reason = "M is below 4";
  result.time_bound_s = 0.004;
  return result;
}

inline Run sample_run() {
  return {.info = {.date = "2027-01-01T00:00:00Z", .version = "1.0", .host = "box", .seed = 5},
          .results = {timed("name=up,shape=1x8x4", 0.002), wrong("name=down,shape=1x4x8"),
                      emulated("name=up,shape=1x8x4")}};
}

/// A run with `awkward_text` wherever a user or a backend can put text.
inline Run awkward_run() {
  Run run = sample_run();
  run.info.host = awkward_text;
  run.info.labels = {{"ci-job", awkward_text}};
  for (Result& result : run.results) {
    result.workload.name = result.workload.model = result.device = result.kernel = awkward_text;
    result.message = result.diagnosis = result.illegal_reason = awkward_text;
  }
  return run;
}

}  // namespace gemmbench::testing
