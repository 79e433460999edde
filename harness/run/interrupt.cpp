#include "harness/run/interrupt.h"

#include <atomic>
#include <csignal>

namespace gemmbench {
namespace {

std::atomic<int> noted_signal = 0;

}  // namespace

void catch_interrupts() {
  const auto note = [](int received) { noted_signal = received; };
  std::signal(SIGINT, note);
  std::signal(SIGTERM, note);
  if (std::signal(SIGHUP, note) == SIG_IGN) {
    std::signal(SIGHUP, SIG_IGN);  // started by nohup
  }
  // If it is ignored, as some schedulers leave it, every child seems to have succeeded.
  std::signal(SIGCHLD, SIG_DFL);
  std::signal(SIGPIPE, SIG_IGN);
  // A file size limit then shows as a failed write, like a full disk.
  std::signal(SIGXFSZ, SIG_IGN);
}

int interrupting_signal() {
  return noted_signal;
}

}  // namespace gemmbench
