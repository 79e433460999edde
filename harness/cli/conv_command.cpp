#include <fmt/format.h>

#include <cctype>
#include <map>

#include "harness/cli/commands.h"
#include "harness/cli/run_job.h"
#include "harness/gemm/errors.h"
#include "shapes/importers/miopen_driver.h"
#include "shapes/selection.h"

namespace gemmbench {
namespace {

using Given = std::map<std::string_view, std::string>;

bool is_honoured(const MiopenFlag& flag) {
  return flag.use == MiopenFlag::Use::problem || flag.use == MiopenFlag::Use::no_effect;
}

void add_miopen_flags(CommandLine& line, Given& given) {
  for (const MiopenFlag& flag : miopen_flags()) {
    line.group(is_honoured(flag) ? "MIOpenDriver's flags"
                                 : "MIOpenDriver's flags that must have their defaults");
    std::string names = fmt::format("--{}", flag.name);
    if (std::isalpha(flag.letter) != 0) {
      names = fmt::format("-{},{}", flag.letter, names);
    } else {
      line.alias(fmt::format("-{}", flag.letter), names);
    }
    line.option(names, flag.fallback.empty() ? "FILE" : std::string(flag.fallback),
                std::string(flag.help),
                [&given, name = flag.name](const std::string& value) { given[name] = value; });
  }
}

/// The result points into `given`.
Flags honoured_flags(const Given& given) {
  Flags flags;
  Reading all_known;
  for (const auto& [name, value] : given) {
    flags.set(name, value, miopen_flag_table(), all_known);
  }
  for (const MiopenFlag& flag : miopen_flags()) {
    if (!is_honoured(flag) && !has_default(flags, flag)) {
      throw InputError(fmt::format("-{} (--{}) {} is not supported: {}", flag.letter, flag.name,
                                   given.at(flag.name), flag.help));
    }
    if (flag.use == MiopenFlag::Use::no_effect) {
      flags.integer(flag.name, 0);
    }
  }
  return flags;
}

}  // namespace

int conv_command(CommandLine& line) {
  Given given;
  RunOptions options;
  add_miopen_flags(line, given);
  add_run_options(line, options);
  line.parse();
  const std::vector<Fields> rows = miopen_rows(line.subcommand(), honoured_flags(given));
  return exit_status(run_job(line, options, bind_workloads({rows.begin(), rows.end()})));
}

}  // namespace gemmbench
