#include "reports/gauge.h"

#include <fmt/format.h>

#include "reports/printable.h"

namespace gemmbench {

prometheus::MetricFamily gauge(std::string_view name, std::string_view help) {
  return {.name = fmt::format("gemmbench_{}", name),
          .help = std::string(help),
          .type = prometheus::MetricType::Gauge};
}

void add_sample(prometheus::MetricFamily& family, MetricLabels labels, double value) {
  add_cleaned_sample(family, cleaned(std::move(labels)), value);
}

void add_cleaned_sample(prometheus::MetricFamily& family, MetricLabels labels, double value) {
  prometheus::ClientMetric& metric = family.metric.emplace_back();
  metric.label = std::move(labels);
  metric.gauge.value = value;
}

MetricLabels cleaned(MetricLabels labels) {
  std::erase_if(labels, [](const auto& label) { return label.value.empty(); });
  for (auto& label : labels) {
    label.value = shortened(printable_line(label.value), 200);
  }
  return labels;
}

}  // namespace gemmbench
