#include "harness/run/interrupt.h"

#include <unistd.h>

#include <atomic>
#include <csignal>
#include <cstdio>
#include <cstring>

namespace gemmbench {
namespace {

std::atomic<int> noted_signal = 0;
std::atomic<const char*> parting_line = nullptr;

void note(int received) {
  noted_signal = received;
  if (const char* line = parting_line) {
    [[maybe_unused]] const ssize_t written = write(STDERR_FILENO, line, std::strlen(line));
    _exit(128 + received);
  }
}

}  // namespace

void catch_interrupts() {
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

void throw_if_interrupted() {
  if (noted_signal != 0) {
    throw Interrupted();
  }
}

ExitOnInterrupt::ExitOnInterrupt(const std::string& note) : line_("gemmbench: " + note + '\n') {
  std::fflush(stdout);
  parting_line = line_.c_str();
}

ExitOnInterrupt::~ExitOnInterrupt() {
  parting_line = nullptr;
}

}  // namespace gemmbench
