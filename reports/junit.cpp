#include "reports/junit.h"

#include <fmt/format.h>

#include <pugixml.hpp>
#include <sstream>

#include "harness/gemm/outcome.h"
#include "harness/gemm/result_columns.h"
#include "reports/grouping.h"
#include "reports/printable.h"
#include "reports/series.h"
#include "reports/summary.h"

namespace gemmbench {
namespace {

void set(pugi::xml_node node, const char* attribute, std::string_view text) {
  node.append_attribute(attribute) = printable_line(text).c_str();
}

void add_property(pugi::xml_node properties, std::string_view name, std::string_view value) {
  pugi::xml_node property = properties.append_child("property");
  set(property, "name", name);
  set(property, "value", value);
}

void add_outcome(pugi::xml_node test, const Result& result) {
  const std::string_view status = to_string(result.status);
  const std::string message =
      fmt::format("{}{}{}", status, result.message.empty() ? "" : ": ", result.message);
  if (is_failure(result.status) && !result.expected.empty()) {
    set(test.append_child("skipped"), "message",
        fmt::format("expected ({}): {}", result.expected, message));
  } else if (is_failure(result.status)) {
    pugi::xml_node failure = test.append_child("failure");
    set(failure, "type", status);
    set(failure, "message", message.substr(0, message.find('\n')));
    std::vector<std::string> lines = {message, result.diagnosis, result.rerun};
    std::erase(lines, "");
    failure.text() = printable(fmt::format("{}", fmt::join(lines, "\n"))).c_str();
  } else if (result.status != Status::pass) {
    set(test.append_child("skipped"), "message", message);
  } else if (result.mode != Mode::hardware) {
    set(test.append_child("skipped"), "message", "right when emulated; not run on hardware");
  }
}

/// Every column that has a value, where CI services show a test's output.
std::string describe(const Result& result) {
  std::string text;
  for (const ResultColumn& column : result_columns()) {
    if (const std::string value = to_string(column.get(result)); !value.empty()) {
      text += fmt::format("{}: {}\n", column.name, printable_line(value));
    }
  }
  return text;
}

void set_totals(pugi::xml_node node) {
  const auto count = [&](const char* query) { return node.select_nodes(query).size(); };
  node.append_attribute("tests") = count(".//testcase");
  node.append_attribute("failures") = count(".//failure");
  node.append_attribute("errors") = count(".//error");
  node.append_attribute("skipped") = count(".//skipped");
}

void add_suite(pugi::xml_node suites, const Group& results, const Run& run,
               const std::vector<std::string>& names) {
  const RunInfo& info = run.info;
  const Result& first = *results.front();
  pugi::xml_node suite = suites.append_child("testsuite");
  set(suite, "name",
      fmt::format("{} on {} ({})", first.backend, first.device, to_string(first.mode)));
  set(suite, "timestamp", info.date.substr(0, info.date.find('Z')));
  set(suite, "hostname", info.host);
  pugi::xml_node properties = suite.append_child("properties");
  add_property(properties, "seed", std::to_string(info.seed));
  for (const auto& [name, value] : info.labels) {
    add_property(properties, name, value);
  }
  for (const Result* result : results) {
    pugi::xml_node test = suite.append_child("testcase");
    set(test, "classname", "gemmbench." + result->backend);
    set(test, "name", names[result - run.results.data()]);
    if (is_timed(*result)) {
      set(test, "time", fmt::format("{:.9f}", *result->time_s));
    }
    add_outcome(test, *result);
    if (no_longer_fails(*result)) {
      test.append_child("system-err").text() =
          printable_line("no longer fails; it was expected to: " + result->expected).c_str();
    }
    test.append_child("system-out").text() = describe(*result).c_str();
  }
  set_totals(suite);
}

void add_interruption(pugi::xml_node suites, int64_t missing) {
  pugi::xml_node suite = suites.append_child("testsuite");
  set(suite, "name", "gemmbench");
  pugi::xml_node test = suite.append_child("testcase");
  set(test, "classname", "gemmbench");
  set(test, "name", "every planned case ran");
  set(test.append_child("error"), "message", fmt::format("{} cases never ran", missing));
  set_totals(suite);
}

}  // namespace

std::string results_junit(const Run& run) {
  pugi::xml_document document;
  pugi::xml_node suites = document.append_child("testsuites");
  set(suites, "name", "gemmbench");
  const std::vector<std::string> names = unique_series_names(run);
  for (const Group& results : group_by(as_group(run.results), device_key)) {
    add_suite(suites, results, run, names);
  }
  if (missing_cases(run) > 0) {
    add_interruption(suites, missing_cases(run));
  }
  set_totals(suites);
  std::ostringstream out;
  document.save(out, "  ");
  return out.str();
}

}  // namespace gemmbench
