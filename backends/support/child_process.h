#pragma once

#include <sys/types.h>

#include <chrono>
#include <cstdint>
#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "backends/support/file_descriptor.h"

namespace gemmbench {

struct ProcessSpec {
  std::vector<std::string> command;      ///< looked up in PATH; never passed through a shell
  std::vector<std::string> environment;  ///< NAME=value, over ours
  std::string directory;                 ///< empty for ours
  int channel = -1;                      ///< a descriptor that the child gets as number 3
  /// How long a child that has left its group may take to exit by itself once the group is killed.
  double tidy_up_s = 0;
};

struct ProcessLimits {
  double seconds = 0;        ///< 0 for no limit
  int64_t memory_bytes = 0;  ///< resident, over the child and all that it starts; 0 for no limit
  std::function<bool()> cancelled;
};

struct ProcessEnd {
  enum class Cause { exited, signalled, timed_out, out_of_memory, cancelled };

  Cause cause = Cause::exited;
  int code = 0;  ///< the exit status or the signal
  double wall_s = 0;
  double cpu_s = 0;
  int64_t peak_bytes = 0;

  bool succeeded() const { return cause == Cause::exited && code == 0; }
};

/// "exited with status 1", "was killed by SIGSEGV (Segmentation fault)", and so on.
std::string to_string(const ProcessEnd& end);

/// A child in a process group of its own. Nothing in that group outlives this object, nor this
/// process, even if it is killed with SIGKILL.
class ChildProcess {
 public:
  /// Throws a system_error if the command cannot be started.
  explicit ChildProcess(const ProcessSpec& spec);
  ChildProcess(const ChildProcess&) = delete;
  ChildProcess& operator=(const ChildProcess&) = delete;
  ~ChildProcess();

  /// Waits until `readable` has data, and returns nothing; or until the child ends or passes a
  /// limit, and returns how. The time limit counts from this call.
  std::optional<ProcessEnd> wait(const ProcessLimits& limits, int readable = -1);

  /// What it wrote to standard output and error since the last call: the first and last 512 KiB.
  std::string take_output();

  bool has_exited() const;

 private:
  bool read_output();
  ProcessEnd finish(ProcessEnd::Cause cause);

  pid_t group_ = -1;
  pid_t child_ = -1;
  FileDescriptor lifeline_;
  FileDescriptor output_pipe_;
  std::string output_;
  std::chrono::steady_clock::time_point started_;
  double tidy_up_s_ = 0;
  double next_memory_check_s_ = 0;  ///< since the start, so that short waits add up
  int64_t peak_bytes_ = 0;
  std::optional<ProcessEnd> end_;
};

struct ProcessOutcome {
  ProcessEnd end;
  std::string output;
};

/// Runs a command to its end.
ProcessOutcome run_process(const ProcessSpec& spec, const ProcessLimits& limits);

}  // namespace gemmbench
