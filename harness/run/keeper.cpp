#include "harness/run/keeper.h"

#include <fmt/format.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/wait.h>

#include <csignal>
#include <fstream>
#include <iterator>
#include <vector>

#include "backends/support/file_descriptor.h"

namespace gemmbench {
namespace {

std::vector<pid_t> children() {
  std::ifstream list(fmt::format("/proc/self/task/{}/children", getpid()));
  return {std::istream_iterator<pid_t>(list), {}};
}

/// Each generation becomes our children as the one before it dies.
void kill_descendants() {
  for (std::vector<pid_t> left = children(); !left.empty(); left = children()) {
    // One that has changed its user cannot be killed, and must not be waited for.
    std::erase_if(left, [](pid_t child) { return kill(child, SIGKILL) != 0; });
    if (left.empty()) {
      return;
    }
    for (const pid_t child : left) {
      waitpid(child, nullptr, 0);
    }
  }
}

[[noreturn]] void end_like(int status) {
  if (WIFSIGNALED(status)) {
    const rlimit no_core{0, 0};
    setrlimit(RLIMIT_CORE, &no_core);
    std::signal(WTERMSIG(status), SIG_DFL);
    raise(WTERMSIG(status));
  }
  _exit(WEXITSTATUS(status));
}

}  // namespace

void split_off_keeper(int channel) {
  prctl(PR_SET_CHILD_SUBREAPER, 1);
  const pid_t worker = checked(fork(), "cannot start a worker");
  if (worker == 0) {
    prctl(PR_SET_PDEATHSIG, SIGKILL);
    return;
  }
  setpgid(0, 0);
  close(channel);
  int status = 0;
  while (wait(&status) != worker && errno != ECHILD) {
  }
  kill_descendants();
  end_like(status);
}

}  // namespace gemmbench
