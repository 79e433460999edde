#include "harness/cli/destinations.h"

#include <fmt/format.h>

#include <algorithm>
#include <filesystem>

#include "backends/support/shared_library.h"
#include "harness/cli/note.h"
#include "harness/gemm/errors.h"
#include "harness/gemm/outcome.h"
#include "harness/run/installation.h"
#include "harness/run/interrupt.h"
#include "reports/exporter/push.h"
#include "reports/history/history.h"
#include "reports/output.h"

namespace gemmbench {
namespace {

const HttpClient& http_client() {
  const SharedLibrary module({module_dir() / "push" / "http_client.so"});
  return *module.require<decltype(gemmbench_http_client)>("gemmbench_http_client")();
}

}  // namespace

void add_destination_options(CommandLine& line, Destinations& to) {
  line.group("Results");
  line.option("--output", "FILE", "Also write .json, .csv, .md, .xml (JUnit), .prom or .html",
              to.outputs);
  line.option("--history", "DB", "Add the run to this history", to.history);
  line.option("--push", "URL", "Send the metrics to this Pushgateway", to.push);
}

void refuse_to_replace(const std::vector<std::string>& inputs, std::string_view option,
                       const std::vector<std::string>& outputs) {
  for (const std::string& output : outputs) {
    for (const std::string& input : inputs) {
      if (std::error_code absent; std::filesystem::equivalent(input, output, absent)) {
        throw InputError(
            fmt::format("--output {} would replace the file of {}; name another", output, option));
      }
    }
  }
}

void check_destinations(const Destinations& to) {
  std::ranges::for_each(to.outputs, check_output);
  if (!to.push.empty()) {
    check_gateway_url(http_client(), to.push);
  }
  if (!to.history.empty()) {
    History(to.history, History::Access::create).check_writable();
    refuse_to_replace({to.history}, "--history", to.outputs);
  }
}

std::vector<std::string> deliver(const Destinations& to, const Run& run,
                                 const std::string& interrupt_note) {
  std::vector<std::string> failures;
  const auto attempt = [&](const auto& write) {
    try {
      write();
    } catch (const std::exception& error) {
      failures.emplace_back(error.what());
    }
  };
  for (const std::string& output : to.outputs) {
    attempt([&] { write_output(output, run); });
  }
  if (to.history.empty() && to.push.empty()) {
    return failures;
  }
  // Another writer's lock, or a silent gateway, can hold us for minutes.
  const ExitOnInterrupt impatient(interrupt_note);
  if (missing_cases(run) > 0 || interrupting_signal() != 0) {
    print_note(fmt::format("the run {}, so it goes to neither --history nor --push",
                           missing_cases(run) > 0 ? "is not whole" : "was interrupted"));
    return failures;
  }
  if (!to.history.empty()) {
    attempt([&] { History(to.history, History::Access::create).add(run); });
  }
  if (!to.push.empty()) {
    attempt([&] { push_metrics(http_client(), to.push, run); });
  }
  return failures;
}

}  // namespace gemmbench
