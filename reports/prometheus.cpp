#include "reports/prometheus.h"

#include <fmt/format.h>
#include <prometheus/text_serializer.h>

#include <algorithm>
#include <ctime>
#include <unordered_set>

#include "harness/gemm/result_columns.h"
#include "reports/printable.h"
#include "reports/series.h"
#include "reports/summary.h"

namespace gemmbench {
namespace {

using prometheus::MetricFamily;
using Labels = std::vector<prometheus::ClientMetric::Label>;

MetricFamily gauge(std::string_view name, std::string_view help) {
  return {.name = fmt::format("gemmbench_{}", name),
          .help = std::string(help),
          .type = prometheus::MetricType::Gauge};
}

void add(MetricFamily& family, Labels labels, double value) {
  prometheus::ClientMetric& metric = family.metric.emplace_back();
  metric.label = std::move(labels);
  metric.gauge.value = value;
}

/// To Prometheus an empty label is an absent one.
Labels cleaned(Labels labels) {
  std::erase_if(labels, [](const auto& label) { return label.value.empty(); });
  for (auto& label : labels) {
    label.value = shortened(printable_line(label.value), 200);
  }
  return labels;
}

std::string tokens_label(std::optional<int64_t> tokens) {
  return tokens ? std::to_string(*tokens) : "";
}

Labels case_labels(const Result& result) {
  const Workload& row = result.workload;
  return cleaned({{"backend", result.backend},
                  {"device", result.device},
                  {"mode", std::string(to_string(result.mode))},
                  {"kernel", series_kernel(result)},
                  {"model", row.model},
                  {"name", row.name},
                  {"tokens", tokens_label(row.tokens)},
                  {"shape", to_string(row.problem.shape())},
                  {"types", types_of(row.problem)},
                  {"layout", layout_of(row.problem)},
                  {"series", series_id(result)}});
}

/// One repeated sample makes Prometheus refuse a whole file.
bool is_new(const Labels& labels, std::unordered_set<std::string>& seen) {
  std::string key;
  for (const auto& label : labels) {
    key += label.name + '=' + label.value + '\n';
  }
  return seen.insert(key).second;
}

std::optional<double> as_number(const Value& value) {
  return std::visit(
      []<class T>(const T& held) -> std::optional<double> {
        if constexpr (std::is_arithmetic_v<T>) {
          return held;
        } else {
          return std::nullopt;
        }
      },
      value);
}

std::vector<MetricFamily> case_families(const Run& run) {
  std::vector<const ResultColumn*> columns;
  std::vector<MetricFamily> families;
  for (const ResultColumn& column : result_columns()) {
    if (!column.metric.empty()) {
      columns.push_back(&column);
      families.push_back(gauge(column.metric, column.help));
    }
  }
  MetricFamily status = gauge("case_status", "1 for the status that a case ended with");
  std::unordered_set<std::string> seen;
  for (const Result& measured : run.results) {
    const Result result = without_false_speed(measured);
    Labels labels = case_labels(result);
    if (!is_new(labels, seen)) {
      continue;
    }
    for (size_t i = 0; i < columns.size(); ++i) {
      if (const std::optional<double> value = as_number(columns[i]->get(result))) {
        add(families[i], labels, *value * columns[i]->metric_factor);
      }
    }
    labels.push_back({"status", std::string(to_string(result.status))});
    if (!result.expected.empty()) {
      labels.push_back({"expected", "true"});
    }
    add(status, std::move(labels), 1);
  }
  families.push_back(std::move(status));
  return families;
}

MetricFamily step_family(const Run& run) {
  MetricFamily family = gauge("model_step_seconds", "Time of the GEMMs in one step of a model");
  std::unordered_set<std::string> seen;
  for (const StepTime& step : step_times(run)) {
    const Labels labels = cleaned({{"backend", step.backend},
                                   {"device", step.device},
                                   {"mode", std::string(to_string(Mode::hardware))},
                                   {"model", step.model},
                                   {"tokens", tokens_label(step.tokens)}});
    if (is_new(labels, seen)) {
      add(family, labels, step.seconds);
    }
  }
  return family;
}

Labels info_labels(const RunInfo& info) {
  std::map<std::string, std::string> by_name = {{"version", info.version}, {"host", info.host}};
  for (const auto& [key, value] : info.labels) {
    std::string name = "label_" + key;
    std::ranges::replace_if(name, [](unsigned char c) { return std::isalnum(c) == 0; }, '_');
    by_name[name] = value;
  }
  Labels labels;
  for (const auto& [name, value] : by_name) {
    labels.push_back({name, value});
  }
  return cleaned(labels);
}

void add_run_families(const Run& run, std::vector<MetricFamily>& families) {
  const auto single = [&](std::string_view name, std::string_view help, double value,
                          Labels labels = {}) {
    add(families.emplace_back(gauge(name, help)), std::move(labels), value);
  };
  single("run_info", "The version, host and labels of the run", 1, info_labels(run.info));
  single("run_duration_seconds", "Wall time of the run", run.info.wall_s);
  single("run_planned_cases", "Cases that the run set out to do", run.info.planned_cases);
  single("run_finished_cases", "Cases that have a result", run.results.size());
  if (std::tm start{}; strptime(run.info.date.c_str(), "%Y-%m-%dT%H:%M:%S", &start) != nullptr) {
    single("run_timestamp_seconds", "When the run began, in Unix time", timegm(&start));
  }
}

}  // namespace

std::vector<MetricFamily> metric_families(const Run& run) {
  std::vector<MetricFamily> families = case_families(run);
  families.push_back(step_family(run));
  add_run_families(run, families);
  std::erase_if(families, [](const MetricFamily& family) { return family.metric.empty(); });
  return families;
}

std::string results_prometheus(const Run& run) {
  return prometheus::TextSerializer().Serialize(metric_families(run));
}

}  // namespace gemmbench
