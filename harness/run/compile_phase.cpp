#include "harness/run/compile_phase.h"

#include <fmt/format.h>

#include <algorithm>
#include <atomic>
#include <cstring>
#include <fstream>
#include <map>
#include <mutex>
#include <thread>

#include "backends/support/host_memory.h"
#include "harness/kernels/kernel_name.h"
#include "harness/run/installation.h"
#include "harness/run/interrupt.h"

namespace gemmbench {
namespace {

namespace fs = std::filesystem;

std::string folder_name(const Result& result, const CompileJob& job) {
  std::string identity = fmt::format("{}\n{}{}", fmt::join(job.command, "\n"), job.binary,
                                     fmt::join(job.outputs, "\n"));
  for (const auto& [name, content] : job.files) {
    identity += name + content;
  }
  std::string name =
      fmt::format("{}-{}-{}", result.backend, KernelName(result.kernel).base, hash_text(identity));
  std::ranges::replace(name, '/', '_');
  return name;
}

template <class Number>
void add(std::optional<Number>& total, const std::optional<Number>& part) {
  if (part) {
    total = total.value_or(0) + *part;
  }
}

void add_costs(const Artefact& artefact, Result& result) {
  add(result.compile_s, artefact.wall_s);
  add(result.compile_cpu_s, artefact.cpu_s);
  add(result.ir_lines, artefact.ir_lines);
  add(result.ir_bytes, artefact.ir_bytes);
  add(result.binary_bytes, artefact.binary_bytes);
  result.compile_peak_bytes = std::max(result.compile_peak_bytes, artefact.peak_bytes);
  result.binary_hash =
      result.binary_hash.empty() ? artefact.hash : hash_text(result.binary_hash + artefact.hash);
  result.binary_source = artefact.source;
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

void CompilePhase::run_task(Task& task, const fs::path& root, size_t running) {
  const fs::path folder = root / task.name;
  std::error_code ignored;
  fs::remove_all(folder, ignored);
  task.artefact = compile(*task.job, folder, limits(running));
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
  if (scratch_) {
    // Only the binary is needed from here on, and IR can fill a disk.
    for (const fs::directory_entry& entry : fs::directory_iterator(folder, ignored)) {
      if (entry.path() != task.artefact.binary) {
        fs::remove_all(entry.path(), ignored);
      }
    }
  }
}

void CompilePhase::run_tasks(std::vector<Task>& tasks, const Progress& progress) {
  const std::string& keep_dir = settings_.options.keep_dir;
  const fs::path root = keep_dir.empty() ? scratch_.emplace().path() : fs::absolute(keep_dir);
  const size_t running = std::min<size_t>(settings_.options.threads, tasks.size());
  std::atomic<size_t> next = 0;
  int64_t done = 0;
  std::mutex progress_mutex;
  progress(done, std::ssize(tasks));
  std::vector<std::jthread> threads;
  for (size_t i = 0; i < running; ++i) {
    threads.emplace_back([&] {
      for (size_t mine = next++;
           mine < tasks.size() && interrupting_signal() == 0 && !disk_is_full_; mine = next++) {
        run_task(tasks[mine], root, running);
        const std::scoped_lock lock(progress_mutex);
        progress(++done, std::ssize(tasks));
      }
    });
  }
}

void CompilePhase::run(std::span<Case> cases, const Progress& progress) {
  std::map<CompileJob, size_t> task_of;
  std::vector<Task> tasks;
  for (const Case& planned : cases) {
    for (const CompileJob& job : planned.settled ? std::vector<CompileJob>() : planned.jobs) {
      if (const auto [entry, is_new] = task_of.try_emplace(work_of(job), tasks.size()); is_new) {
        tasks.push_back({&entry->first, folder_name(planned.result, job)});
      }
    }
  }
  if (tasks.empty()) {
    return;
  }
  run_tasks(tasks, progress);
  if (interrupting_signal() != 0) {
    throw Interrupted();
  }
  // That is no verdict on a kernel, and must not be recorded as one.
  if (disk_is_full_) {
    throw InputError(
        fmt::format("cannot compile in {}: {}; make room, or name another folder with {}",
                    scratch_ ? scratch_->path().parent_path().string() : settings_.options.keep_dir,
                    std::strerror(ENOSPC), scratch_ ? "TMPDIR" : "--keep"));
  }
  std::map<std::vector<std::string>, std::string> versions = {{{}, ""}};
  for (Case& planned : cases) {
    for (size_t i = 0; i < planned.jobs.size() && !planned.settled; ++i) {
      const Artefact& artefact = tasks[task_of.at(work_of(planned.jobs[i]))].artefact;
      const std::vector<std::string> ask_version = version_command(planned.jobs[i]);
      if (!versions.contains(ask_version)) {
        versions[ask_version] = compiler_version(ask_version, limits(1));
      }
      planned.result.stage = Stage::compile;
      planned.binaries.push_back(artefact.binary);
      if (planned.jobs[i].probe) {
        record_probe(artefact, planned.result);
        continue;
      }
      if (i < planned.own_jobs) {
        add_costs(artefact, planned.result);
        planned.result.compiler_version = versions[ask_version];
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
