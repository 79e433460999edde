#include "reports/prometheus.h"

#include <fmt/format.h>
#include <prometheus/text_serializer.h>

#include <algorithm>
#include <cmath>
#include <unordered_set>

#include "harness/gemm/result_columns.h"
#include "reports/gauge.h"
#include "reports/job.h"
#include "reports/merge.h"
#include "reports/series.h"
#include "reports/summary.h"

namespace gemmbench {
namespace {

using prometheus::MetricFamily;

std::string tokens_label(std::optional<int64_t> tokens) {
  return tokens ? std::to_string(*tokens) : "";
}

MetricLabels case_labels(const Result& result) {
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
bool is_new(const MetricLabels& labels, std::unordered_set<std::string>& seen) {
  std::string key;
  for (const auto& label : labels) {
    key += label.name + '=' + label.value + '\n';
  }
  return seen.insert(key).second;
}

/// A flag is 0 or 1.
std::optional<double> sample_of(const Value& value) {
  const auto* flag = std::get_if<bool>(&value);
  return flag != nullptr ? std::optional<double>(*flag) : as_number(value);
}

/// Each series from the first of the runs that has it.
std::vector<const Result*> latest_results(std::span<const Run> runs) {
  std::unordered_map<std::string, const Run*> sources;
  std::vector<const Result*> results;
  for (const Run& run : runs) {
    for (const Result& result : run.results) {
      if (runs.size() == 1 || sources.try_emplace(series_key(result), &run).first->second == &run) {
        results.push_back(&result);
      }
    }
  }
  return results;
}

std::vector<MetricFamily> case_families(std::span<const Run> runs) {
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
  for (const Result* measured : latest_results(runs)) {
    const Result result = without_false_speed(*measured);
    MetricLabels labels = case_labels(result);
    if (!is_new(labels, seen)) {
      continue;
    }
    for (size_t i = 0; i < columns.size(); ++i) {
      if (const std::optional<double> value = sample_of(columns[i]->get(result))) {
        add_cleaned_sample(families[i], labels, *value * columns[i]->metric_factor);
      }
    }
    labels.push_back({"status", std::string(to_string(result.status))});
    if (!result.expected.empty()) {
      labels.push_back({"expected", "true"});
    }
    add_cleaned_sample(status, std::move(labels), 1);
  }
  families.push_back(std::move(status));
  return families;
}

MetricFamily step_family(std::span<const Run> runs) {
  MetricFamily family = gauge("model_step_seconds", "Time of the GEMMs in one step of a model");
  std::unordered_set<std::string> seen;
  for (const Run& run : runs) {
    for (const StepTime& step : step_times(run)) {
      const MetricLabels labels = cleaned({{"backend", step.backend},
                                           {"device", step.device},
                                           {"mode", std::string(to_string(Mode::hardware))},
                                           {"model", step.model},
                                           {"tokens", tokens_label(step.tokens)}});
      if (is_new(labels, seen)) {
        add_cleaned_sample(family, labels, step.seconds);
      }
    }
  }
  return family;
}

MetricLabels info_labels(const RunInfo& info) {
  std::map<std::string, std::string> by_name = {
      {"suite", suite_of(info)}, {"version", info.version}, {"host", info.host}};
  for (const auto& [key, value] : info.labels) {
    std::string name = "label_" + key;
    std::ranges::replace_if(name, [](unsigned char c) { return std::isalnum(c) == 0; }, '_');
    by_name[name] = key == selection_label ? "" : value;
  }
  MetricLabels labels;
  for (const auto& [name, value] : by_name) {
    labels.push_back({name, value});
  }
  return labels;
}

std::array<MetricFamily, 5> run_families(std::span<const Run> runs) {
  auto about = gauge("run_info", "The version, host and labels of the run");
  auto duration = gauge("run_duration_seconds", "Wall time of the run");
  auto planned = gauge("run_planned_cases", "Cases that the run set out to do");
  auto finished = gauge("run_finished_cases", "Cases that have a result");
  auto began = gauge("run_timestamp_seconds", "When the run began, in Unix time");
  std::unordered_set<std::string> seen;
  for (const Run& run : runs) {
    const MetricLabels suite = cleaned({{"suite", suite_of(run.info)}});
    if (!is_new(suite, seen)) {
      continue;
    }
    add_sample(about, info_labels(run.info), 1);
    add_sample(duration, suite, run.info.wall_s);
    add_sample(planned, suite, run.info.planned_cases);
    add_sample(finished, suite, run.results.size());
    if (const double seconds = unix_seconds(run.info.date); !std::isnan(seconds)) {
      add_sample(began, suite, seconds);
    }
  }
  return {about, duration, planned, finished, began};
}

}  // namespace

std::vector<MetricFamily> metric_families(std::span<const Run> runs) {
  std::vector<MetricFamily> families = case_families(runs);
  families.push_back(step_family(runs));
  std::ranges::move(run_families(runs), std::back_inserter(families));
  std::erase_if(families, [](const MetricFamily& family) { return family.metric.empty(); });
  return families;
}

std::string results_prometheus(const Run& run) {
  return prometheus::TextSerializer().Serialize(metric_families({&run, 1}));
}

}  // namespace gemmbench
