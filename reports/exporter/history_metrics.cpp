#include "reports/exporter/history_metrics.h"

#include <prometheus/text_serializer.h>

#include <ctime>

#include "harness/gemm/hash.h"
#include "reports/gauge.h"
#include "reports/job.h"
#include "reports/prometheus.h"

namespace gemmbench {
namespace {

prometheus::MetricFamily regression_family(const Review& review) {
  auto family = gauge("regression", "1 for each change that is suspect or an alert");
  for (const Finding& finding : review.findings) {
    if (finding.level >= Level::suspect) {
      const StoredSeries& series = review.index.series[finding.series];
      add_sample(family,
                 {{"backend", series.backend},
                  {"device", series.device},
                  {"mode", std::string(to_string(series.mode))},
                  {"case", series.name},
                  {"series", hash_text(series.key)},
                  {"subject", finding.subject},
                  {"level", finding.level == Level::alert ? "alert" : "suspect"}},
                 1);
    }
  }
  return family;
}

}  // namespace

HistoryMetrics::HistoryMetrics(std::span<const Run> runs, const Review& state) {
  for (const Run& run : runs) {
    suite_times_.try_emplace(suite_of(run.info), unix_seconds(run.info.date));
  }
  std::vector<prometheus::MetricFamily> families = metric_families(runs);
  families.push_back(regression_family(state));
  results_ = prometheus::TextSerializer().Serialize(families);
}

std::string HistoryMetrics::state(bool is_current) const {
  auto age = gauge("results_age_seconds", "Time since the suite's latest run began");
  for (const auto& [suite, began] : suite_times_) {
    add_sample(age, {{"suite", suite}}, static_cast<double>(std::time(nullptr)) - began);
  }
  auto readable = gauge("history_readable", "0 if the results shown could not be refreshed");
  add_sample(readable, {}, is_current ? 1 : 0);
  return prometheus::TextSerializer().Serialize({age, readable});
}

}  // namespace gemmbench
