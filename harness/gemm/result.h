#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "harness/gemm/workload.h"

namespace gemmbench {

/// The values are part of the plug-in interface.
enum class Mode : uint32_t { hardware, emulated, compile_only };

enum class Stage { plan, compile, load, check, time };

enum class Status {
  pass,
  compiled,
  unsupported,
  wrong,
  compile_error,
  load_error,
  crash,
  timeout,
  out_of_memory,
  over_budget,
};

/// Names as users see them, such as "compile-only". Parsing throws an InputError.
std::string_view to_string(Mode mode);
std::string_view to_string(Stage stage);
std::string_view to_string(Status status);
Mode parse_mode(std::string_view name);
Stage parse_stage(std::string_view name);
Status parse_status(std::string_view name);

/// Every status but pass, compiled and unsupported.
bool is_failure(Status status);

/// All that is known of one case. What was not measured is empty. Each member is one row of the
/// table in result_columns.cpp, which says what it means; every writer and reader goes by that
/// table.
struct Result {
  Workload workload;

  std::string backend;
  std::string device;
  std::string target;
  Mode mode = Mode::hardware;
  std::string kernel;
  std::string kernel_version;
  std::string driver_version;
  bool default_kernel = false;
  bool prepacked = false;

  Status status = Status::pass;
  std::string expected;
  Stage stage = Stage::plan;
  std::string message;
  std::string diagnosis;
  std::string rerun;

  std::optional<bool> legal_as_is;
  std::string illegal_reason;
  std::string plan;
  std::optional<int64_t> launches;
  std::optional<double> waste;
  std::optional<double> time_bound_s;

  std::optional<double> compile_s;
  std::optional<double> compile_cpu_s;
  std::optional<int64_t> compile_peak_bytes;
  std::string compiler_version;
  std::optional<int64_t> ir_lines;
  std::optional<int64_t> ir_bytes;
  std::optional<int64_t> binary_bytes;
  std::string binary_hash;
  std::string binary_source;
  std::optional<int64_t> instructions;
  std::optional<int64_t> matrix_instructions;
  std::optional<int64_t> registers;
  std::optional<int64_t> spills;
  std::optional<int64_t> local_memory_bytes;

  std::optional<double> load_s;
  std::optional<double> reload_s;
  std::optional<double> first_launch_s;
  std::optional<double> prepare_s;

  std::string checked_shape;
  std::string contract;
  std::optional<double> effective_bits;

  std::string cache;
  std::optional<double> time_s;
  std::optional<double> time_spread;
  std::optional<int64_t> samples;
  std::optional<double> gflops;
  std::optional<double> gbytes_per_s;
  std::optional<double> roofline_percent;

  /// Figures that only some backends have, by name.
  std::map<std::string, double> extra;

  bool operator==(const Result&) const = default;
};

/// What all results of a run have in common.
struct RunInfo {
  std::string id;    ///< unique to the run
  std::string date;  ///< of its start: ISO 8601, UTC
  std::string version;
  std::string command;
  std::string host;
  std::string cpu;
  int64_t threads = 0;
  int64_t seed = 0;
  int64_t shard = 1;
  int64_t shard_count = 1;
  int64_t planned_cases = 0;  ///< more than there are results, if the run was interrupted
  double wall_s = 0;
  std::map<std::string, std::string> labels;

  bool operator==(const RunInfo&) const = default;
};

struct Run {
  RunInfo info;
  std::vector<Result> results;

  bool operator==(const Run&) const = default;
};

}  // namespace gemmbench
