#include "harness/cli/run_info.h"

#include <fmt/chrono.h>
#include <omp.h>
#include <sys/utsname.h>

#include <filesystem>
#include <random>

#include "backends/support/processor.h"
#include "harness/cli/commands.h"
#include "reports/exporter/push.h"
#include "reports/series.h"

namespace gemmbench {

RunInfo describe_run(const CommandLine& line, const RunOptions& options) {
  std::random_device random;
  utsname machine{};
  uname(&machine);
  // CI's own variables put a token in the repository's URL.
  auto labels = options.labels;
  for (auto& [key, value] : labels) {
    value = without_credentials(value);
  }
  return {.id = fmt::format("{:08x}{:08x}", random(), random()),
          .date = fmt::format("{:%Y-%m-%dT%H:%M:%SZ}", fmt::gmtime(std::time(nullptr))),
          .version = version,
          .command = without_credentials(line.text()),
          .host = machine.nodename,
          .cpu = processor_name(),
          .threads = options.settings.options.threads,
          .seed = static_cast<int64_t>(options.settings.check.seed),
          .labels = std::move(labels)};
}

void mark_series(const RunInfo& run, const BackendOptions& options, Result& result) {
  if (result.device == run.cpu && options.threads != omp_get_num_procs()) {
    result.extra[threads_figure] = options.threads;
  }
  if (!options.library.empty() && result.kernel == "library") {
    // Without its folder and version, so that tonight's build continues last night's series.
    const std::string file = std::filesystem::path(options.library).filename();
    result.kernel = fmt::format("library[file={}]", file.substr(0, file.find('.')));
    result.default_kernel = false;
  }
}

}  // namespace gemmbench
