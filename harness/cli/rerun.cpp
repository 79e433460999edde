#include "harness/cli/rerun.h"

#include <fmt/format.h>
#include <omp.h>

#include "harness/gemm/text.h"

namespace gemmbench {

std::string rerun_command(const std::string& program, const RunSettings& settings,
                          const Case& planned) {
  const RunSettings defaults;
  std::string command = shell_quote(program);
  const auto add = [&](std::string_view option, const auto& value, bool needed = true) {
    if (const std::string text = fmt::format("{}", value); needed && !text.empty()) {
      command += fmt::format(" {} {}", option, shell_quote(text));
    }
  };
  add("--backend", settings.backends.at(planned.backend));
  add("--device", settings.device);
  add("--target", settings.options.target);
  add("--case", to_case(planned.result.workload.problem));
  add("--library", settings.options.library);
  add("--kernel", planned.kernel,
      !planned.result.default_kernel || planned.kernel.ends_with(']') ||
          !settings.tuning_file.empty());
  if (settings.options.prepack) {
    command += " --prepack";
  }
  add("--threads", settings.options.threads, settings.options.threads != omp_get_max_threads());
  add("--cache", "warm", !settings.cold_cache);
  add("--timeout", settings.options.timeout_s,
      settings.options.timeout_s != defaults.options.timeout_s);
  add("--compile-timeout", settings.compile_timeout_s,
      settings.compile_timeout_s != defaults.compile_timeout_s);
  add("--compile-memory", settings.compile_memory_bytes, settings.compile_memory_bytes != 0);
  add("--memory", settings.memory_bytes, settings.memory_bytes != 0);
  for (const auto& [column, limit] : settings.budgets) {
    add("--budget", fmt::format("{}={}", column, limit));
  }
  for (const auto& [kernel, source] : settings.binary_sources) {
    add("--binaries", fmt::format("{}={}", kernel, source),
        KernelName(kernel).base == KernelName(planned.result.kernel).base);
  }
  for (const std::string& bundle : settings.bundle_files) {
    add("--bundle", bundle);
  }
  add("--repeat", settings.check.repeat, settings.check.repeat != 0);
  add("--seed", settings.check.seed);
  return command;
}

}  // namespace gemmbench
