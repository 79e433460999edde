#pragma once

#include <stdexcept>

namespace gemmbench {

/// Thrown out of a wait after Ctrl-C, so that the results so far can be written.
struct Interrupted : std::runtime_error {
  Interrupted() : std::runtime_error("interrupted") {}
};

/// From now on SIGINT, SIGTERM and SIGHUP are only noted, and a closed pipe ends nothing.
void catch_interrupts();

/// The signal that was noted, or 0.
int interrupting_signal();

}  // namespace gemmbench
