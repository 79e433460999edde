#include "reports/dashboard/page_data.h"

#include <algorithm>
#include <cmath>
#include <map>
#include <nlohmann/json.hpp>
#include <unordered_map>

#include "harness/gemm/hash.h"
#include "harness/gemm/outcome.h"
#include "harness/gemm/result_columns.h"
#include "harness/gemm/result_json.h"
#include "reports/dashboard/packed_column.h"
#include "reports/series.h"
#include "reports/summary.h"

namespace gemmbench {
namespace {

using Json = nlohmann::ordered_json;

/// A figure that is not exact is kept to 0.1%: as the steps of its logarithm above the least.
constexpr double least_figure = 1e-12;
constexpr double steps_per_e = 1000;

/// Users' text need not be UTF-8.
std::string dump(const Json& value) {
  return value.dump(-1, ' ', false, Json::error_handler_t::replace);
}

/// Objects, kept by column: each column is places in one list of the distinct values.
class Table {
 public:
  void add(const Json& row) {
    for (const auto& [key, value] : row.items()) {
      const auto [place, is_new] = places_.try_emplace(dump(value), std::ssize(values_));
      if (is_new) {
        values_.push_back(value);
      }
      PackedColumn& column = columns_[key];
      while (column.size() < rows_) {
        column.add(0);
      }
      column.add(place->second);
    }
    ++rows_;
  }

  Json finish() {
    Json table = {{"rows", rows_}, {"columns", Json::object()}};
    for (auto& [key, column] : columns_) {
      table["columns"][key] = column.text();
    }
    table["values"] = std::move(values_);
    return table;
  }

 private:
  Json values_ = Json::array({nullptr});
  std::unordered_map<std::string, int64_t> places_;
  std::map<std::string, PackedColumn> columns_;
  size_t rows_ = 0;
};

/// 0 stands for what was not measured.
int64_t to_steps(const Measure& measure, double figure) {
  if (std::isnan(figure)) {
    return 0;
  }
  const double steps = measure.is_exact() ? figure : steps_per_e * std::log(figure / least_figure);
  return std::llround(std::clamp(steps, 1.0, 1e15));
}

/// Every point of one series.
struct Trend {
  void add(size_t run, const Point& point, const std::array<Level, measure_count>& point_levels) {
    gaps.add(static_cast<int64_t>(run - last_run));
    last_run = run;
    statuses.add(static_cast<int64_t>(point.status));
    int64_t level_bits = 0;
    for (size_t i = 0; i < measure_count; ++i) {
      level_bits |= static_cast<int64_t>(point_levels[i]) << (2 * i);
      figures[i].add(to_steps(measures[i], point.figures[i]));
    }
    levels.add(level_bits);
  }

  std::string text() {
    std::string all = gaps.text() + ' ' + statuses.text() + ' ' + levels.text();
    for (PackedColumn& column : figures) {
      all += ' ' + column.text();
    }
    return all;
  }

  size_t last_run = 0;
  PackedColumn gaps;  ///< between the places of its runs
  PackedColumn statuses;
  PackedColumn levels;
  std::array<PackedColumn, measure_count> figures;
};

/// What the numbers and names in the rest mean.
Json vocabulary() {
  Json words = {
      {"least_figure", least_figure}, {"steps_per_e", steps_per_e}, {"noisy_above", noisy_above}};
  for (int status = 0; status <= static_cast<int>(Status::over_budget); ++status) {
    words["statuses"].push_back(std::string(to_string(static_cast<Status>(status))));
  }
  for (const Measure& measure : measures) {
    words["measures"].push_back({{"column", std::string(measure.column)},
                                 {"label", std::string(measure.label)},
                                 {"exact", measure.is_exact()}});
  }
  for (const ResultColumn& column : result_columns()) {
    words["help"][std::string(column.name)] = std::string(column.help);
  }
  return words;
}

Json run_table(const Index& index) {
  Table table;
  for (const StoredRun& run : index.runs) {
    table.add({{"date", run.date}, {"commit", run.commit}, {"host", run.host}});
  }
  return table.finish();
}

Json series_table(const Review& state, std::vector<Trend>& trends) {
  Table table;
  for (size_t i = 0; i < state.index.series.size(); ++i) {
    const StoredSeries& series = state.index.series[i];
    table.add({{"id", hash_text(series.key)},
               {"name", series.name},
               {"backend", series.backend},
               {"device", series.device},
               {"mode", std::string(to_string(series.mode))},
               {"flops", series.flops},
               {"noise", i < state.noise.size() ? state.noise[i].value_or(0) : 0},
               {"nights", trends[i].gaps.size()},
               {"last_run", trends[i].last_run}});
  }
  return table.finish();
}

Json finding_table(const Review& state) {
  Table table;
  for (const Finding& finding : state.findings) {
    table.add({{"level", static_cast<int>(finding.level)},
               {"subject", finding.subject},
               {"change", finding.change},
               {"cause", finding.cause},
               {"series", finding.series},
               {"first_run", finding.first_run}});
  }
  return table.finish();
}

Json case_row(const Result& result, size_t series) {
  Json row = result_to_json(without_false_speed(result));
  row["series"] = series;
  row["verdict"] = verdict(result);
  row["failed"] = is_failure(result.status);
  row["shape"] = to_string(result.workload.problem.shape());
  row["details"] = problem_details(result.workload.problem);
  return row;
}

/// Adds `latest`, the runs that are the last word on some series, and `cases`, those results.
void add_latest(History& history, const Review& state, const std::vector<Trend>& trends,
                const LatestRunVisitor& on_latest, Json& data) {
  std::unordered_map<std::string_view, size_t> series_by_key;
  for (const StoredSeries& series : state.index.series) {
    series_by_key.emplace(series.key, &series - state.index.series.data());
  }
  Table latest;
  Table cases;
  for (size_t place = 0; place < state.index.runs.size(); ++place) {
    const bool is_latest = std::ranges::binary_search(state.latest_runs, place);
    if (!is_latest && place + 1 < state.index.runs.size()) {
      continue;
    }
    Run run = history.load(state.index.runs[place]);
    latest.add({{"run", place},
                {"command", run.info.command},
                {"version", run.info.version},
                {"labels", run.info.labels},
                {"never_ran", missing_cases(run)}});
    for (const Result& result : run.results) {
      // A key that is not UTF-8 is stored changed. It gets series 0, which has no points.
      const auto found = series_by_key.find(series_key(result));
      const size_t series = found == series_by_key.end() ? 0 : found->second;
      if (series == 0 || trends[series].last_run == place) {
        cases.add(case_row(result, series));
      }
    }
    if (is_latest && on_latest) {
      on_latest(std::move(run));
    }
  }
  data["latest"] = latest.finish();
  data["cases"] = cases.finish();
}

}  // namespace

std::string page_data(History& history, Review& state, const LatestRunVisitor& on_latest) {
  std::vector<Trend> trends;
  state = review(history, [&](size_t run, const Point& point, const auto& levels) {
    trends.resize(std::max(trends.size(), point.series + 1));
    trends[point.series].add(run, point, levels);
  });
  trends.resize(state.index.series.size());
  Json data = vocabulary();
  data["runs"] = run_table(state.index);
  data["series"] = series_table(state, trends);
  data["findings"] = finding_table(state);
  add_latest(history, state, trends, on_latest, data);
  Json& texts = data["trends"] = Json::array();
  for (Trend& trend : trends) {
    texts.push_back(trend.text());
  }
  return dump(data);
}

}  // namespace gemmbench
