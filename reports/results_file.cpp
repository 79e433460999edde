#include "reports/results_file.h"

#include <fmt/format.h>

#include <cerrno>
#include <cstring>
#include <fstream>
#include <nlohmann/json.hpp>

#include "harness/gemm/errors.h"
#include "harness/gemm/hash.h"
#include "harness/gemm/json_errors.h"
#include "harness/gemm/outcome.h"
#include "harness/gemm/result_json.h"
#include "reports/series.h"

namespace gemmbench {
namespace {

using Json = nlohmann::ordered_json;

constexpr int format_version = 1;
constexpr int max_depth = 16;

/// Calls `visit` with the key and the member, for each member of a RunInfo.
template <class Info, class Visit>
void visit_context(Info& info, const Visit& visit) {
  visit("date", info.date);
  visit("host_name", info.host);
  visit("run_id", info.id);
  visit("gemmbench_version", info.version);
  visit("command", info.command);
  visit("cpu", info.cpu);
  visit("threads", info.threads);
  visit("seed", info.seed);
  visit("shard", info.shard);
  visit("shard_count", info.shard_count);
  visit("planned_cases", info.planned_cases);
  visit("wall_s", info.wall_s);
  visit("labels", info.labels);
}

Json benchmark_json(const Result& result, const std::string& name, size_t index) {
  const double seconds = *result.time_s;
  // The device's timer is the only one, so it stands for both of Google Benchmark's times.
  Json entry = {{"name", name},
                {"family_index", index},
                {"per_family_instance_index", 0},
                {"run_name", name},
                {"run_type", "iteration"},
                {"repetitions", 1},
                {"repetition_index", 0},
                {"threads", 1},
                {"iterations", result.samples.value_or(1)},
                {"real_time", seconds * 1e9},
                {"cpu_time", seconds * 1e9},
                {"time_unit", "ns"}};
  if (result.gbytes_per_s) {
    entry["bytes_per_second"] = *result.gbytes_per_s * 1e9;
  }
  if (result.gflops) {
    entry["gflops"] = *result.gflops;
  }
  return entry;
}

Json benchmarks_json(const Run& run) {
  Json benchmarks = Json::array();
  const std::vector<std::string> names = unique_series_names(run);
  for (size_t i = 0; i < names.size(); ++i) {
    if (is_timed(run.results[i])) {
      benchmarks.push_back(benchmark_json(run.results[i], names[i], benchmarks.size()));
    }
  }
  return benchmarks;
}

void check_version(const Json& document) {
  if (!document.is_object() || !document.contains("format_version")) {
    throw InputError("not a results file of gemmbench: it has no format_version");
  }
  const Json& version = document.at("format_version");
  if (!version.is_number()) {
    throw InputError(fmt::format("format_version must be a number, not {}", version.dump()));
  }
  if (version != format_version) {
    throw InputError(fmt::format("format_version is {}, and this gemmbench reads {}: update it",
                                 version.dump(), format_version));
  }
  if (!document.value("context", Json()).is_object() || !document.contains("cases") ||
      !document.at("cases").is_array()) {
    throw InputError("a results file needs the object 'context' and the list 'cases'");
  }
}

Run run_from_json(const Json& document) {
  check_version(document);
  Run run;
  const Json& context = document.at("context");
  visit_context(run.info, [&](const char* key, auto& member) {
    try {
      member = context.value(key, member);
    } catch (const Json::type_error&) {
      throw InputError(fmt::format("context: '{}' has the wrong type", key));
    }
  });
  for (const Json& entry : document.at("cases")) {
    try {
      run.results.push_back(result_from_json(entry));
    } catch (const std::exception& error) {
      throw InputError(fmt::format("case {}: {}", run.results.size() + 1, error.what()));
    }
  }
  return run;
}

}  // namespace

std::string results_json(const Run& run) {
  Json context = {{"executable", "gemmbench"}};
  visit_context(run.info, [&](const char* key, const auto& member) { context[key] = member; });
  Json cases = Json::array();
  for (const Result& result : run.results) {
    cases.push_back(result_to_json(result));
  }
  Json document = {{"format_version", format_version}, {"context", std::move(context)}};
  document["benchmarks"] = benchmarks_json(run);
  document["cases"] = std::move(cases);
  return document.dump(2, ' ', false, Json::error_handler_t::replace) + "\n";
}

Run parse_results(std::string_view text, const std::string& name) {
  try {
    if (text.starts_with("SQLite format")) {
      throw InputError("this is a history, not a results file; `history show` prints a run as one");
    }
    check_json_depth(text, max_depth);
    Run run = run_from_json(Json::parse(text));
    if (run.info.id.empty()) {  // as from a script that converts another tool's results
      run.info.id = hash_text(results_json(run));
    }
    return run;
  } catch (const Json::exception& error) {
    throw InputError(fmt::format("{}: not a whole JSON file: {}", name, cause_of(error)));
  } catch (const std::runtime_error& error) {
    throw InputError(fmt::format("{}: {}", name, error.what()));
  }
}

Run read_results(const std::filesystem::path& file) {
  std::ifstream stream(file, std::ios::binary);
  if (!stream || std::filesystem::is_directory(file)) {
    throw InputError(
        fmt::format("cannot read {}: {}", file.string(), std::strerror(stream ? EISDIR : errno)));
  }
  return parse_results(std::string(std::istreambuf_iterator<char>(stream), {}), file);
}

}  // namespace gemmbench
