#pragma once

#include <string>
#include <vector>

#include "harness/gemm/result.h"

namespace gemmbench {

/// The figure in `extra` of a case that ran on another number of threads than the host has.
constexpr const char* threads_figure = "threads";

/// What makes results of different runs the same measurement: the problem, backend, device, target,
/// mode and kernel, prepacking and a warm cache.
///
/// A backend's default kernel is one series whichever kernel it picks, so that a worse pick shows
/// as a regression. Names, models, counts and versions are no part of it: renaming a row keeps its
/// history, and two rows of one run that are the same problem share a series.
///
/// Users store these keys. Whatever is added must leave the key of an existing case unchanged.
std::string series_key(const Result& result);

/// The same, whatever the device, target and mode.
std::string series_key_on_any_device(const Result& result);

/// A hash of `series_key`: 16 hexadecimal digits.
std::string series_id(const Result& result);

/// For people: "cpu/default/gate/16x24576x3072/bf16,bf16,f32/nt". It leaves out the device, so that
/// names match between machines, and ends with the mode unless that is hardware.
std::string series_name(const Result& result);

/// The names of a run's results, in order, with "#2" and so on after one that is repeated: readers
/// of reports merge or drop entries of the same name.
std::vector<std::string> unique_series_names(const Run& run);

/// The kernel's part in a series: its name, or "default".
std::string series_kernel(const Result& result);

/// What shape, types and layout do not say of a problem, such as "alpha=2 a_offset=1"; often empty.
std::string problem_details(const Problem& problem);

/// The name, shape, types, layout and those details, with spaces between.
std::string describe_workload(const Workload& workload);

/// `result`, less its time and throughput unless `is_timed`. Backends are plug-ins, so reports do
/// not rely on them to leave these out.
Result without_false_speed(Result result);

}  // namespace gemmbench
