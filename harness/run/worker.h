#pragma once

namespace gemmbench {

/// The first argument with which the supervisor starts this executable as a worker.
constexpr const char* worker_argument = "--worker";

/// Answers the supervisor on descriptor 3 until that closes. Returns the exit status.
int serve_as_worker();

}  // namespace gemmbench
