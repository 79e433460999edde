#include "harness/cli/run_journal.h"

#include <fmt/format.h>
#include <sys/stat.h>

#include "harness/cli/note.h"
#include "harness/gemm/hash.h"
#include "harness/kernels/compiler.h"
#include "harness/run/installation.h"
#include "harness/run/interrupt.h"
#include "harness/run/protocol.h"

namespace gemmbench {
namespace {

namespace fs = std::filesystem;

/// Changes when the file does; empty if `path` is not one.
std::string stamp(const std::string& path) {
  struct stat file{};
  if (stat(path.c_str(), &file) != 0 || !S_ISREG(file.st_mode)) {
    return "";
  }
  return fmt::format("{}@{}.{}", file.st_size, file.st_mtim.tv_sec, file.st_mtim.tv_nsec);
}

/// Covers all that decides the results, and nothing of where they go.
std::string job_key(const RunOptions& options, std::span<const Workload> workloads,
                    const RunInfo& info) {
  RunSettings settings = options.settings;
  if (settings.check.seed == options.fresh_seed) {
    settings.check.seed = UINT64_MAX;
  }
  std::string text = fmt::format("{}\n{}\n{}\n{}\n{}\n{}/{}\n", encode(settings), settings.device,
                                 settings.compile_timeout_s, settings.compile_memory_bytes,
                                 stamp(executable_path()), info.shard, info.shard_count);
  for (const std::string& backend : settings.backends) {
    text += backend + stamp(find_module(backend));
  }
  for (const std::string& bundle : settings.bundle_files) {
    text += bundle + stamp(bundle);
  }
  text += settings.reuse_binaries ? "reused" : "cold";
  for (const auto& [key, value] : info.labels) {
    text += fmt::format("{}={}\n", key, value);
  }
  for (const Workload& workload : workloads) {
    text += identity_of(workload);
  }
  return hash_text(text + stamp(settings.options.library));
}

std::string case_key(const Case& planned, CompileJournal& compiles) {
  const Result& result = planned.result;
  std::string text =
      fmt::format("{}{}\n{}\n{}\n{}\n{}\n{}\n{}\n", identity_of(result.workload), planned.backend,
                  result.device, result.target, result.driver_version, planned.kernel,
                  result.kernel_version, stamp(planned.recipe));
  for (const CompileJob& job : planned.jobs) {
    text += compiles.key_of(job) + stamp(job.binary);
  }
  return hash_text(text);
}

/// The folder of the outputs outlasts a container, and the cache a change of outputs.
std::vector<fs::path> folders_for(const RunOptions& options) {
  std::vector<fs::path> folders;
  if (!options.to.outputs.empty()) {
    folders.push_back(fs::absolute(options.to.outputs.front()).parent_path());
  }
  if (cache_dir().is_absolute()) {
    folders.push_back(cache_dir() / "journals");
  }
  return folders;
}

}  // namespace

RunJournal::RunJournal(RunOptions& options, std::span<const Workload> workloads, RunInfo& info)
    : journal_(folders_for(options), job_key(options, workloads, info), info),
      resumed_(options.resume && journal_.resume()) {
  if (resumed_) {
    info = journal_.info();
    options.settings.check.seed = info.seed;
  } else if (options.resume) {
    print_note(
        "--resume: no stopped run has these problems, options and program; starting a new one");
  }
}

void RunJournal::restore(std::span<Case> cases) {
  size_t restored = 0;
  for (Case& planned : cases) {
    throw_if_interrupted();
    // What planning settles costs nothing to find again.
    std::string key = planned.settled ? "" : case_key(planned, compiles_);
    if (const Result* finished = journal_.find(key)) {
      planned.result = *finished;
      planned.settled = true;
      key.clear();
      ++restored;
    }
    keys_.push_back(std::move(key));
  }
  if (resumed_) {
    print_note(fmt::format("resuming the run of {}: {} of {} cases had finished",
                           journal_.info().date, restored, cases.size()));
  }
}

void RunJournal::record(size_t index, const Result& result) {
  if (keys_.at(index).empty()) {
    return;
  }
  journal_.record(std::exchange(keys_[index], {}), result);
  if (const std::string failure = journal_.failure(); !failure.empty() && !warned_) {
    warned_ = true;
    print_note(
        fmt::format("cannot write the journal, so --resume would repeat the cases from here "
                    "on: {}",
                    failure));
  }
}

void RunJournal::record_settled(std::span<const Case> cases) {
  for (size_t index = 0; index < cases.size(); ++index) {
    if (cases[index].settled) {
      record(index, cases[index].result);
    }
  }
}

std::string RunJournal::advice() const {
  const std::optional<fs::path> file = journal_.file();
  return file ? fmt::format("the results so far are in {}; run the same command with --resume",
                            file->string())
              : "";
}

}  // namespace gemmbench
