#pragma once

#include <prometheus/metric_family.h>

#include <span>
#include <string>
#include <vector>

#include "harness/gemm/result.h"

namespace gemmbench {

/// Gauges in base units: one for each result column that has a metric, the status of each case,
/// the step times, and facts of the run. Messages and versions are never labels of a case.
/// `runs` are newest first, and a series shows only its newest result.
std::vector<prometheus::MetricFamily> metric_families(std::span<const Run> runs);

/// The same in Prometheus's text format, as node_exporter's textfile collector reads it.
std::string results_prometheus(const Run& run);

}  // namespace gemmbench
