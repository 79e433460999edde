#pragma once

#include <prometheus/metric_family.h>

#include <string_view>
#include <vector>

namespace gemmbench {

using MetricLabels = std::vector<prometheus::ClientMetric::Label>;

/// The family gemmbench_NAME, as yet with no samples.
prometheus::MetricFamily gauge(std::string_view name, std::string_view help);

/// Labels are made printable and short, and empty ones left out: to Prometheus those are absent.
void add_sample(prometheus::MetricFamily& family, MetricLabels labels, double value);

/// The same for labels that have been through `cleaned`, which many samples may share.
void add_cleaned_sample(prometheus::MetricFamily& family, MetricLabels labels, double value);
MetricLabels cleaned(MetricLabels labels);

}  // namespace gemmbench
