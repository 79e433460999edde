#include "harness/cli/run_info.h"

#include <fmt/chrono.h>
#include <sys/utsname.h>

#include <random>

#include "backends/support/processor.h"
#include "harness/cli/commands.h"
#include "reports/exporter/push.h"

namespace gemmbench {

RunInfo describe_run(const CommandLine& line, const RunOptions& options) {
  std::random_device random;
  utsname machine{};
  uname(&machine);
  return {.id = fmt::format("{:08x}{:08x}", random(), random()),
          .date = fmt::format("{:%Y-%m-%dT%H:%M:%SZ}", fmt::gmtime(std::time(nullptr))),
          .version = version,
          .command = without_credentials(line.text()),
          .host = machine.nodename,
          .cpu = processor_name(),
          .threads = options.settings.options.threads,
          .seed = static_cast<int64_t>(options.settings.check.seed),
          .labels = options.labels};
}

}  // namespace gemmbench
