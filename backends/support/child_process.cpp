#include "backends/support/child_process.h"

#include <fcntl.h>
#include <fmt/format.h>
#include <poll.h>
#include <spawn.h>
#include <sys/resource.h>
#include <sys/wait.h>

#include <algorithm>
#include <array>
#include <csignal>
#include <cstring>
#include <utility>

#include "backends/support/host_memory.h"
#include "backends/support/stopwatch.h"
#include "harness/gemm/text.h"

namespace gemmbench {
namespace {

constexpr size_t kept_output_bytes = size_t{512} << 10;
constexpr int channel_descriptor = 3;
constexpr double memory_interval_s = 0.05;

struct Pipe {
  FileDescriptor read;
  FileDescriptor write;
};

Pipe make_pipe() {
  std::array<int, 2> ends{};
  checked(pipe2(ends.data(), O_CLOEXEC), "cannot make a pipe");
  return {FileDescriptor(ends[0]), FileDescriptor(ends[1])};
}

std::vector<std::string> merged_environment(const std::vector<std::string>& overrides) {
  std::vector<std::string> merged;
  const auto add = [&](std::string_view entry) {
    const std::string_view name = entry.substr(0, entry.find('=') + 1);
    std::erase_if(merged, [&](const std::string& old) { return old.starts_with(name); });
    merged.emplace_back(entry);
  };
  for (char** entry = environ; *entry != nullptr; ++entry) {
    merged.emplace_back(*entry);
  }
  std::ranges::for_each(overrides, add);
  return merged;
}

std::vector<char*> null_terminated(std::vector<std::string>& words) {
  std::vector<char*> pointers(words.size() + 1);
  std::ranges::transform(words, pointers.begin(), [](std::string& word) { return word.data(); });
  return pointers;
}

pid_t spawn(ProcessSpec spec, pid_t group, int input, int output) {
  posix_spawn_file_actions_t actions;
  posix_spawn_file_actions_init(&actions);
  posix_spawn_file_actions_adddup2(&actions, input, STDIN_FILENO);
  posix_spawn_file_actions_adddup2(&actions, output, STDOUT_FILENO);
  posix_spawn_file_actions_adddup2(&actions, output, STDERR_FILENO);
  if (spec.channel >= 0) {
    posix_spawn_file_actions_adddup2(&actions, spec.channel, channel_descriptor);
  }
  // Libraries, and whoever started us, may hold descriptors that are not closed on exec.
  posix_spawn_file_actions_addclosefrom_np(&actions,
                                           channel_descriptor + (spec.channel >= 0 ? 1 : 0));
  if (!spec.directory.empty()) {
    posix_spawn_file_actions_addchdir_np(&actions, spec.directory.c_str());
  }
  sigset_t all_signals;
  sigfillset(&all_signals);
  sigset_t no_signals;
  sigemptyset(&no_signals);
  posix_spawnattr_t attributes;
  posix_spawnattr_init(&attributes);
  posix_spawnattr_setflags(&attributes,
                           POSIX_SPAWN_SETPGROUP | POSIX_SPAWN_SETSIGDEF | POSIX_SPAWN_SETSIGMASK);
  posix_spawnattr_setsigmask(&attributes, &no_signals);
  posix_spawnattr_setpgroup(&attributes, group);
  posix_spawnattr_setsigdefault(&attributes, &all_signals);

  std::vector<std::string> environment = merged_environment(spec.environment);
  pid_t child = -1;
  const int error =
      posix_spawnp(&child, spec.command.at(0).c_str(), &actions, &attributes,
                   null_terminated(spec.command).data(), null_terminated(environment).data());
  posix_spawnattr_destroy(&attributes);
  posix_spawn_file_actions_destroy(&actions);
  if (error != 0) {
    throw std::system_error(error, std::generic_category(), "cannot run " + spec.command[0]);
  }
  return child;
}

void reap(pid_t child, int* status = nullptr, rusage* usage = nullptr) {
  while (wait4(child, status, 0, usage) < 0 && errno == EINTR) {
  }
}

double to_seconds(const timeval& time) {
  return static_cast<double>(time.tv_sec) + 1e-6 * static_cast<double>(time.tv_usec);
}

}  // namespace

std::string to_string(const ProcessEnd& end) {
  switch (end.cause) {
    case ProcessEnd::Cause::exited:
      return fmt::format("exited with status {}", end.code);
    case ProcessEnd::Cause::signalled:
      return fmt::format("was killed by signal {} ({})", end.code, strsignal(end.code));
    case ProcessEnd::Cause::timed_out:
      return "ran past its deadline";
    case ProcessEnd::Cause::out_of_memory:
      return fmt::format("was stopped at {} of memory",
                         format_bytes(static_cast<double>(end.peak_bytes)));
    default:
      return "was cancelled";
  }
}

ChildProcess::ChildProcess(const ProcessSpec& spec)
    : tidy_up_s_(spec.tidy_up_s), next_memory_check_s_(memory_interval_s) {
  const FileDescriptor null(checked(open("/dev/null", O_RDWR | O_CLOEXEC), "/dev/null"));
  Pipe output = make_pipe();
  Pipe lifeline = make_pipe();
  // The group's leader waits for our end of the lifeline to close, then kills the group. Unlike
  // PR_SET_PDEATHSIG, this also reaches the child's own children.
  group_ = spawn({{"/bin/sh", "-c", "read line; kill -9 0"}}, 0, lifeline.read.get(), null.get());
  started_ = std::chrono::steady_clock::now();
  try {
    child_ = spawn(spec, group_, null.get(), output.write.get());
  } catch (...) {
    kill(group_, SIGKILL);
    reap(group_);
    throw;
  }
  lifeline_ = std::move(lifeline.write);
  output_pipe_ = std::move(output.read);
  fcntl(output_pipe_.get(), F_SETFL, O_NONBLOCK);
}

ChildProcess::~ChildProcess() {
  if (!end_) {
    finish(ProcessEnd::Cause::cancelled);
  }
}

bool ChildProcess::read_output() {
  std::array<char, 65536> block;  // NOLINT(*-member-init): filled by read
  const ssize_t count = read(output_pipe_.get(), block.data(), block.size());
  if (count == 0) {
    output_pipe_ = {};
  }
  if (count <= 0) {
    return false;
  }
  output_.append(block.data(), count);
  if (output_.size() > 3 * kept_output_bytes) {
    output_.replace(kept_output_bytes, output_.size() - 2 * kept_output_bytes, "\n[...]\n");
  }
  return true;
}

bool ChildProcess::has_exited() const {
  siginfo_t state{};
  return waitid(P_PID, child_, &state, WEXITED | WNOHANG | WNOWAIT) != 0 || state.si_pid != 0;
}

ProcessEnd ChildProcess::finish(ProcessEnd::Cause cause) {
  ProcessEnd end{.cause = cause, .wall_s = seconds_since(started_)};
  kill(-group_, SIGKILL);
  for (const Stopwatch waited; waited.seconds() < tidy_up_s_ && !has_exited();) {
    usleep(200);
  }
  kill(child_, SIGKILL);  // in case it has left the group
  int status = 0;
  rusage usage{};
  reap(child_, &status, &usage);
  reap(group_);
  for (int block = 0; block < 16 && read_output(); ++block) {
  }
  if (cause == ProcessEnd::Cause::exited) {
    end.cause = WIFSIGNALED(status) ? ProcessEnd::Cause::signalled : cause;
    end.code = WIFSIGNALED(status) ? WTERMSIG(status) : WEXITSTATUS(status);
  }
  end.cpu_s = to_seconds(usage.ru_utime) + to_seconds(usage.ru_stime);
  end.peak_bytes = std::max<int64_t>(peak_bytes_, usage.ru_maxrss * 1024);
  end_ = end;
  return end;
}

std::optional<ProcessEnd> ChildProcess::wait(const ProcessLimits& limits, int readable) {
  const Stopwatch waited;
  while (!end_) {
    std::array<pollfd, 2> watched = {{{readable, POLLIN, 0}, {output_pipe_.get(), POLLIN, 0}}};
    // The output closes just before the child can be reaped.
    poll(watched.data(), watched.size(), output_pipe_.get() < 0 ? 1 : 50);
    if (watched[1].revents != 0) {
      read_output();
    }
    if (limits.memory_bytes > 0 && seconds_since(started_) >= next_memory_check_s_) {
      next_memory_check_s_ = seconds_since(started_) + memory_interval_s;
      const int64_t resident = resident_bytes_of_tree(child_);
      peak_bytes_ = std::max(peak_bytes_, resident);
      if (resident > limits.memory_bytes) {
        return finish(ProcessEnd::Cause::out_of_memory);
      }
    }
    if (watched[0].revents != 0) {
      return std::nullopt;
    }
    if (has_exited()) {
      return finish(ProcessEnd::Cause::exited);
    }
    if (limits.cancelled && limits.cancelled()) {
      return finish(ProcessEnd::Cause::cancelled);
    }
    if (limits.seconds > 0 && waited.seconds() > limits.seconds) {
      return finish(ProcessEnd::Cause::timed_out);
    }
  }
  return end_;
}

std::string ChildProcess::take_output() {
  return std::exchange(output_, {});
}

ProcessOutcome run_process(const ProcessSpec& spec, const ProcessLimits& limits) {
  ChildProcess child(spec);
  const ProcessEnd end = child.wait(limits).value();
  return {end, child.take_output()};
}

}  // namespace gemmbench
