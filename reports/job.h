#pragma once

#include <string>

#include "harness/gemm/result.h"

namespace gemmbench {

/// Equal for the runs that should hold the same cases: the label `job` or else the command, less
/// the program's path and the options that differ from night to night; and the shard.
std::string job_of(const RunInfo& info);

/// A short name for that: the label, or a hash of the command.
std::string suite_of(const RunInfo& info);

/// The run's label, or an empty string.
std::string label_of(const RunInfo& info, const std::string& key);

/// When a run began, in Unix time; NaN if its date cannot be read.
double unix_seconds(const std::string& date);

/// Whether it is a date as runs record it, 2027-01-31T02:00:00Z, and so sorts as text.
bool is_utc_date(const std::string& date);

}  // namespace gemmbench
