#pragma once

#include <stdexcept>
#include <string>

namespace gemmbench {

/// Thrown out of a wait after Ctrl-C, so that the results so far can be written.
struct Interrupted : std::runtime_error {
  Interrupted() : std::runtime_error("interrupted") {}
};

/// From now on SIGINT, SIGTERM and SIGHUP are only noted, and a closed pipe ends nothing.
void catch_interrupts();

/// The signal that was noted, or 0.
int interrupting_signal();

/// For loops that grow with the number of cases, and wait for nothing.
void throw_if_interrupted();

/// While one exists, a signal that would be noted prints `note` and ends the process instead. It
/// is for waits inside a library, once nothing is left to save.
class ExitOnInterrupt {
 public:
  explicit ExitOnInterrupt(const std::string& note);
  ExitOnInterrupt(const ExitOnInterrupt&) = delete;
  ExitOnInterrupt& operator=(const ExitOnInterrupt&) = delete;
  ~ExitOnInterrupt();

 private:
  std::string line_;
};

}  // namespace gemmbench
