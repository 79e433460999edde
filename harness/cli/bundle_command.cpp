#include <fmt/format.h>
#include <unistd.h>

#include <algorithm>

#include "backends/support/stopwatch.h"
#include "harness/cli/binary_options.h"
#include "harness/cli/commands.h"
#include "harness/cli/run_job.h"
#include "harness/cli/selection_options.h"
#include "harness/gemm/text.h"
#include "harness/run/bundling.h"
#include "harness/run/compile_phase.h"
#include "harness/run/interrupt.h"
#include "harness/run/supervisor.h"
#include "reports/atomic_file.h"
#include "reports/terminal.h"

namespace gemmbench {
namespace {

/// One backend, for one target, with no device if it can do without.
RunSettings narrowed(RunSettings settings, const std::string& backend, const std::string& target) {
  settings.backends = {backend};
  settings.options.target = target;
  settings.until = Stage::compile;
  const std::vector<DeviceInfo> devices = probe_backend(backend, settings).devices;
  const auto none = std::ranges::find(devices, Mode::compile_only, &DeviceInfo::mode);
  if (none != devices.end()) {
    settings.device = none->id;
  } else if (!target.empty() && std::ranges::count(devices, target, &DeviceInfo::target) == 0) {
    throw InputError(fmt::format("backend {} cannot compile for '{}' here", backend, target));
  }
  return settings;
}

void add_target(const RunSettings& settings, std::span<const Workload> workloads,
                TerminalReport& terminal, Bundle& bundle, Run& run) {
  Supervisor supervisor(settings);
  std::vector<Case> cases = supervisor.plan(workloads);
  std::vector<Result> planned_results(cases.size());
  std::ranges::transform(cases, planned_results.begin(), &Case::result);
  terminal.begin(planned_results);
  CompilePhase compiler(settings);
  compiler.run(cases, [&](int64_t done, int64_t total) {
    terminal.progress("compile", done, total, std::nullopt);
  });
  for (const Case& planned : cases) {
    const Result& result = run.results.emplace_back(supervisor.execute(planned));
    terminal.row(result);
    if (result.status != Status::compiled) {
      continue;
    }
    for (size_t job = 0; job < planned.jobs.size(); ++job) {
      if (!planned.jobs[job].command.empty() && !planned.jobs[job].probe) {
        add_to_bundle(planned, job, compiler.artefact_of(planned, job), bundle);
      }
    }
    // A real device might choose a configuration that was not compiled.
    if (std::ranges::count(settings.kernels, "all") == 0) {
      bundle.choices.add_choice(result, {settings.options.prepack, settings.kernels.empty()});
    }
  }
}

}  // namespace

int bundle_command(CommandLine& line) {
  const Stopwatch stopwatch;
  Selection selection;
  RunSettings settings;
  std::string output;
  add_selection_options(line, selection);
  add_compile_options(line, settings);
  line.group("Results");
  line.option("--output", "FILE", "The bundle to write", output);
  line.footer("--target repeats here, or takes a list such as gfx942,gfx950.");
  line.parse();
  if (output.empty() || settings.backends.size() > 1) {
    throw InputError("bundle needs --output FILE, and takes one backend");
  }
  check_replaceable(output);
  const std::vector<Workload> workloads = bind_workloads(selected_rows(selection));
  read_kernel_files(settings);
  catch_interrupts();

  const std::string backend = settings.backends.empty() ? default_backend : settings.backends[0];
  TerminalReport terminal(stdout, isatty(STDOUT_FILENO) != 0);
  Bundle bundle;
  Run run;
  for (const std::string& target : split(settings.options.target, ',')) {
    add_target(narrowed(settings, backend, target), workloads, terminal, bundle, run);
  }
  run.info.wall_s = stopwatch.seconds();
  terminal.end(run);
  if (bundle.binaries.empty()) {
    fmt::print(stderr, "gemmbench: nothing was compiled, so {} is not written\n", output);
    return exit_failure;
  }
  const std::string content = serialize(bundle);
  replace_file(output, content);
  fmt::print("Wrote {}: {} binar{}, {}.\n", output, bundle.binaries.size(),
             bundle.binaries.size() == 1 ? "y" : "ies",
             format_bytes(static_cast<double>(content.size())));
  return exit_status(run);
}

}  // namespace gemmbench
