#pragma once

#include <stdexcept>

namespace gemmbench {

/// Bad usage or input. The program prints the message and exits with status 2.
struct InputError : std::runtime_error {
  using std::runtime_error::runtime_error;
};

/// A kernel declines a problem. The message is the reason, and the status is `unsupported`.
struct Unsupported : std::runtime_error {
  using std::runtime_error::runtime_error;
};

/// The case does not fit in the host's or the device's memory.
struct OutOfMemory : std::runtime_error {
  using std::runtime_error::runtime_error;
};

/// A wait for the device ran out.
struct TimedOut : std::runtime_error {
  using std::runtime_error::runtime_error;
};

}  // namespace gemmbench
