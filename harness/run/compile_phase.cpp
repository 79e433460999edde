#include "harness/run/compile_phase.h"

#include <fmt/format.h>

#include <algorithm>
#include <atomic>
#include <cmath>
#include <cstring>
#include <fstream>
#include <map>
#include <mutex>
#include <thread>

#include "backends/support/host_memory.h"
#include "harness/gemm/hash.h"
#include "harness/kernels/binary_cache.h"
#include "harness/kernels/job_identity.h"
#include "harness/kernels/kernel_name.h"
#include "harness/run/bundling.h"
#include "harness/run/compile_journal.h"
#include "harness/run/installation.h"
#include "harness/run/interrupt.h"

namespace gemmbench {
namespace {

namespace fs = std::filesystem;

std::string folder_name(const Result& result, const CompileJob& job, bool is_bundled) {
  std::string name = fmt::format("{}-{}-{}{}", result.backend, KernelName(result.kernel).base,
                                 job_hash(job), is_bundled ? "-bundled" : "");
  std::ranges::replace(name, '/', '_');
  return name;
}

template <class Number>
void add(std::optional<Number>& total, const std::optional<Number>& part) {
  if (part) {
    total = total.value_or(0) + *part;
  }
}

/// Counts add up over a case's binaries. For resources, the hungriest counts.
void add_figure(const std::string& name, double figure, Result& result) {
  const std::optional<int64_t> whole = std::llround(figure);
  if (name == "instructions" || name == "matrix_instructions") {
    add(name == "instructions" ? result.instructions : result.matrix_instructions, whole);
  } else if (name == "registers") {
    result.registers = std::max(result.registers, whole);
  } else if (name == "spills") {
    result.spills = std::max(result.spills, whole);
  } else if (name == "local_memory_bytes") {
    result.local_memory_bytes = std::max(result.local_memory_bytes, whole);
  } else {
    result.extra[name] += figure;
  }
}

void add_costs(const Artefact& artefact, Result& result) {
  add(result.compile_s, artefact.wall_s);
  add(result.compile_cpu_s, artefact.cpu_s);
  add(result.ir_lines, artefact.ir_lines);
  add(result.ir_bytes, artefact.ir_bytes);
  add(result.binary_bytes, artefact.binary_bytes);
  for (const auto& [name, figure] : artefact.figures) {
    add_figure(name, figure, result);
  }
  result.compile_peak_bytes = std::max(result.compile_peak_bytes, artefact.peak_bytes);
  result.binary_hash =
      result.binary_hash.empty() ? artefact.hash : hash_text(result.binary_hash + artefact.hash);
  result.binary_source = artefact.source;
  result.compiler_version = artefact.compiler_version;
}

/// A probe does the same work as the job that it may turn out to equal.
CompileJob work_of(CompileJob job) {
  job.probe = false;
  return job;
}

void record_probe(const Artefact& artefact, Result& result) {
  result.legal_as_is = artefact.status == Status::compiled;
  result.illegal_reason = artefact.message;
}

/// Copies the recipe and its sources as they are now, each in a folder named like its own.
void keep_sources(const Case& planned, size_t job, const fs::path& folder) {
  std::vector<fs::path> sources = own_sources(planned, job);
  if (!planned.recipe.empty()) {
    sources.push_back(fs::weakly_canonical(fs::absolute(planned.recipe)));
  }
  for (const fs::path& source : sources) {
    const fs::path home = folder / "source" / source.parent_path().filename();
    fs::create_directories(home);
    fs::copy_file(source, home / source.filename(), fs::copy_options::skip_existing);
  }
}

/// Saves a compiler's output where it outlasts the run, and returns the path; empty if that fails.
fs::path keep_log(const fs::path& file, const std::string& log) {
  std::error_code ignored;
  fs::create_directories(file.parent_path(), ignored);
  return std::ofstream(file) << log << std::flush ? file : fs::path();
}

}  // namespace

ProcessLimits CompilePhase::limits(size_t running) const {
  const int64_t memory = settings_.compile_memory_bytes > 0
                             ? settings_.compile_memory_bytes
                             : available_memory_bytes() / static_cast<int64_t>(running);
  return {settings_.compile_timeout_s, memory, [] { return interrupting_signal() != 0; }};
}

CompilePhase::TaskKey CompilePhase::key_of(const Case& planned, size_t job) const {
  const bool is_bundled =
      settings_.bundle && !planned.jobs[job].command.empty() &&
      serves_backend(*settings_.bundle, planned.result.backend) &&
      find_binary_source(settings_.binary_sources, KernelName(planned.kernel)) != "compile";
  return {work_of(planned.jobs[job]), is_bundled};
}

void CompilePhase::add_tasks(std::span<const Case> cases) {
  std::map<std::vector<std::string>, std::string> versions = {{{}, ""}};
  for (const Case& planned : cases) {
    throw_if_interrupted();
    for (size_t i = 0; i < planned.jobs.size() && !planned.settled; ++i) {
      const auto [entry, is_new] = task_of_.try_emplace(key_of(planned, i), tasks_.size());
      const auto& [job, is_bundled] = entry->first;
      if (!is_new) {
        continue;
      }
      const auto ask_version = is_bundled ? std::vector<std::string>() : version_command(job);
      if (!versions.contains(ask_version)) {
        versions[ask_version] = compiler_version(ask_version, limits(1));
      }
      tasks_.push_back(
          {&planned, i, folder_name(planned.result, job, is_bundled), versions[ask_version]});
    }
  }
}

Artefact CompilePhase::obtain(const Task& task, const fs::path& folder, size_t running) const {
  const auto [job, is_bundled] = key_of(*task.user, task.job);
  if (is_bundled) {
    return take_from_bundle(*settings_.bundle, *task.user, task.job, folder);
  }
  const bool caches = settings_.reuse_binaries && !job.command.empty();
  const BinaryCache cache(cache_dir() / "binaries");
  const std::string key = caches ? cache_key(job, task.compiler_version) : "";
  if (std::optional<Artefact> cached = caches ? cache.find(key, folder) : std::nullopt) {
    return std::move(*cached);
  }
  Artefact artefact = compile(job, folder, limits(running));
  // Afterwards, or the copies might count as IR.
  if (!settings_.options.keep_dir.empty() && !job.command.empty()) {
    keep_sources(*task.user, task.job, folder);
  }
  artefact.compiler_version = task.compiler_version;
  // A source that was edited meanwhile may or may not be in the binary.
  if (caches && artefact.status == Status::compiled &&
      key == cache_key(job, task.compiler_version)) {
    cache.add(key, artefact);
  }
  return artefact;
}

void CompilePhase::run_task(Task& task, const fs::path& root, size_t running) {
  const fs::path folder = root / task.name;
  std::error_code ignored;
  fs::remove_all(folder, ignored);
  const auto [job, is_bundled] = key_of(*task.user, task.job);
  // --keep asks for all that a compile writes, and the journal has only the binary.
  const bool journalled = journal_ != nullptr && scratch_ && !is_bundled && !job.command.empty();
  try {
    if (std::optional<Artefact> earlier = journalled ? journal_->find(job, folder) : std::nullopt) {
      task.artefact = std::move(*earlier);
      return;
    }
    task.artefact = obtain(task, folder, running);
  } catch (const std::system_error& error) {
    task.artefact = {.status = Status::compile_error, .message = error.what()};
  }
  const std::string log = std::exchange(task.artefact.log, {});
  const bool failed = task.artefact.status != Status::compiled;
  if (failed && (log + task.artefact.message).find(std::strerror(ENOSPC)) != std::string::npos) {
    disk_is_full_ = true;
  }
  if (!log.empty() && (failed || !scratch_)) {
    const fs::path kept = keep_log(
        scratch_ ? cache_dir() / "logs" / (task.name + ".log") : folder / "compile.log", log);
    task.artefact.message +=
        failed && !kept.empty() ? fmt::format(" (log: {})", kept.string()) : "";
  }
  const bool cut_short = failed && (disk_is_full_ || interrupting_signal() != 0);
  if (journalled && task.artefact.source == "compile" && !cut_short) {
    journal_->add(job, task.artefact);
  }
  if (scratch_) {
    // Only the binary is needed from here on, and IR can fill a disk.
    for (const fs::directory_entry& entry : fs::directory_iterator(folder, ignored)) {
      if (entry.path() != task.artefact.binary) {
        fs::remove_all(entry.path(), ignored);
      }
    }
  }
}

void CompilePhase::run_tasks(const Progress& progress) {
  const std::string& keep_dir = settings_.options.keep_dir;
  const fs::path root = keep_dir.empty() ? scratch_.emplace().path() : fs::absolute(keep_dir);
  const size_t running = std::min<size_t>(settings_.options.threads, tasks_.size());
  std::atomic<size_t> next = 0;
  int64_t done = 0;
  std::mutex progress_mutex;
  progress(done, std::ssize(tasks_));
  std::vector<std::jthread> threads;
  threads.reserve(running);
  for (size_t i = 0; i < running; ++i) {
    threads.emplace_back([&] {
      for (size_t mine = next++;
           mine < tasks_.size() && interrupting_signal() == 0 && !disk_is_full_; mine = next++) {
        run_task(tasks_[mine], root, running);
        const std::scoped_lock lock(progress_mutex);
        progress(++done, std::ssize(tasks_));
      }
    });
  }
}

void CompilePhase::run(std::span<Case> cases, const Progress& progress) {
  add_tasks(cases);
  if (tasks_.empty()) {
    return;
  }
  run_tasks(progress);
  throw_if_interrupted();
  // That is no verdict on a kernel, and must not be recorded as one.
  if (disk_is_full_) {
    throw InputError(
        fmt::format("cannot compile in {}: {}; make room, or name another folder with {}",
                    scratch_ ? scratch_->path().parent_path().string() : settings_.options.keep_dir,
                    std::strerror(ENOSPC), scratch_ ? "TMPDIR" : "--keep"));
  }
  for (Case& planned : cases) {
    for (size_t i = 0; i < planned.jobs.size() && !planned.settled; ++i) {
      const Artefact& artefact = artefact_of(planned, i);
      planned.result.stage = Stage::compile;
      planned.binaries.push_back(artefact.binary);
      if (planned.jobs[i].probe) {
        // That a bundle lacks a probe says nothing of the problem.
        if (artefact.source != "bundle") {
          record_probe(artefact, planned.result);
        }
        continue;
      }
      if (i < planned.own_jobs) {
        add_costs(artefact, planned.result);
      }
      if (artefact.status != Status::compiled) {
        planned.result.status = artefact.status;
        planned.result.message = artefact.message;
        planned.settled = true;
      }
    }
  }
}

}  // namespace gemmbench
