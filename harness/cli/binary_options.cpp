#include "harness/cli/binary_options.h"

#include <fcntl.h>
#include <fmt/format.h>
#include <sys/file.h>

#include <algorithm>

#include "backends/support/file_descriptor.h"
#include "harness/cli/note.h"
#include "harness/gemm/errors.h"
#include "harness/gemm/result_columns.h"
#include "harness/kernels/bundle.h"
#include "harness/run/installation.h"
#include "reports/atomic_file.h"

namespace gemmbench {
namespace {

namespace fs = std::filesystem;

bool writes_tuning_file(const RunSettings& settings) {
  return !settings.tuning_file.empty() && std::ranges::count(settings.kernels, "all") > 0;
}

/// A tuning run may start its file; for any other, a missing one is a mistake.
Tuning read_tuning(const RunSettings& settings) {
  Tuning tuning;
  const fs::path file = settings.tuning_file;
  const bool is_new = writes_tuning_file(settings) && (!fs::exists(file) || fs::is_empty(file));
  if (!file.empty() && !is_new) {
    tuning.add_file(file);
  }
  return tuning;
}

fs::path find_bundle(const std::string& name) {
  const fs::path installed = data_dir() / "bundles" / (name + ".bundle");
  if (!fs::exists(name) && !fs::exists(installed)) {
    throw InputError(fmt::format("--bundle: {} is no file, nor a bundle installed in {}", name,
                                 installed.parent_path().string()));
  }
  return !fs::is_regular_file(name) && fs::exists(installed) ? installed : fs::path(name);
}

}  // namespace

void add_binary_options(CommandLine& line, RunSettings& settings) {
  line.group("Tuning and binaries");
  line.option("--tuning", "FILE", "Run the winners in this file; --kernel all adds to it",
              settings.tuning_file);
  line.option("--budget", "COLUMN=LIMIT", "Fail a case that passes a limit, such as ir_lines=50000",
              [&](const std::string& text) { add_budget(text, settings.budgets); });
  line.flag("--reuse-binaries", "Take binaries from earlier runs, and measure no compile for them",
            settings.reuse_binaries);
  line.option("--binaries", "KERNEL=SOURCE", "One kernel's binary: none, compile, or a file",
              [&](const std::string& text) { add_binary_source(text, settings.binary_sources); });
}

void add_bundle_option(CommandLine& line, RunSettings& settings) {
  line.option("--bundle", "FILE|BACKEND", "Take binaries from this bundle, or an installed one",
              settings.bundle_files);
}

void read_kernel_files(RunSettings& settings) {
  Bundle bundle{.choices = read_tuning(settings)};
  if (writes_tuning_file(settings)) {
    check_replaceable(settings.tuning_file);
  }
  for (const std::string& name : settings.bundle_files) {
    read_bundle(find_bundle(name), bundle);
  }
  settings.tuning = std::make_shared<Tuning>(std::move(bundle.choices));
  if (!settings.bundle_files.empty()) {
    settings.bundle = std::make_shared<Bundle>(Bundle{std::move(bundle.binaries)});
  }
}

void note_idle_options(const RunSettings& settings, const Run& run) {
  for (const auto& budget : settings.budgets) {
    const ResultColumn* column = find_result_column(budget.first);
    if (std::ranges::all_of(run.results, [&](const Result& result) {
          return std::holds_alternative<std::monostate>(column->get(result));
        })) {
      print_note(fmt::format("--budget: no case of this run measured {}", budget.first));
    }
  }
  const auto is_winner = [&](const Result& result) {
    const Tuning::Conditions conditions{settings.options.prepack, settings.kernels.empty()};
    return std::ranges::count(settings.tuning->preferred(result, conditions), result.kernel) > 0;
  };
  if (!settings.tuning_file.empty() && !writes_tuning_file(settings) &&
      std::ranges::none_of(run.results, is_winner)) {
    print_note(fmt::format("--tuning: {} has no winner for these problems and kernels",
                           settings.tuning_file));
  }
}

void save_winners(const RunSettings& settings, const Run& run) {
  if (!writes_tuning_file(settings)) {
    return;
  }
  // Another run may be merging too. The file is replaced, so the lock is on its folder. Where the
  // file system has no locks, the file is still never half written.
  const fs::path folder = fs::weakly_canonical(fs::absolute(settings.tuning_file)).parent_path();
  const FileDescriptor lock(open(folder.c_str(), O_RDONLY | O_DIRECTORY | O_CLOEXEC));
  flock(lock.get(), LOCK_EX);
  Tuning tuning = read_tuning(settings);
  tuning.merge(run.results, {settings.options.prepack, settings.kernels.size() == 1});
  replace_file(settings.tuning_file, tuning.text());
}

}  // namespace gemmbench
