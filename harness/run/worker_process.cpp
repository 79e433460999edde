#include "harness/run/worker_process.h"

#include <fmt/format.h>
#include <sys/socket.h>

#include <cmath>
#include <csignal>

#include "backends/support/stopwatch.h"
#include "harness/gemm/text.h"
#include "harness/run/installation.h"
#include "harness/run/interrupt.h"
#include "harness/run/worker.h"

namespace gemmbench {
namespace {

/// How long a worker may take to exit once its channel has closed.
constexpr double exit_grace_s = 5;
constexpr double interrupted_exit_grace_s = 0.2;

/// What a process printed last is usually why it died or hangs.
std::string last_line(std::string_view output) {
  constexpr size_t longest = 300;
  output = trim(output);
  return std::string(output.substr(output.find_last_of('\n') + 1, longest));
}

}  // namespace

WorkerProcess::~WorkerProcess() {
  stop();
}

Reply WorkerProcess::start() {
  stop();
  std::array<int, 2> ends{};
  checked(socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends.data()), "cannot make a socket");
  channel_.emplace(FileDescriptor(ends[0]));
  // A request that outgrows the socket's buffer must not wait for ever on a frozen worker.
  const timeval patience{.tv_sec =
                             std::lround(std::min(setup_.settings.options.timeout_s, 60.0) + 1)};
  setsockopt(ends[0], SOL_SOCKET, SO_SNDTIMEO, &patience, sizeof(patience));
  ProcessSpec spec{.command = {executable_path(), worker_argument},
                   .channel = ends[1],
                   .tidy_up_s = exit_grace_s};
  // Threaded BLAS libraries read this too.
  spec.environment.push_back(fmt::format("OMP_NUM_THREADS={}", setup_.settings.options.threads));
  if (setup_.device) {
    std::ranges::copy(setup_.device->environment, std::back_inserter(spec.environment));
  }
  {
    const FileDescriptor workers_end(ends[1]);
    process_ = std::make_unique<ChildProcess>(spec);
  }
  return ask({.setup = setup_});
}

Reply WorkerProcess::ask(const Request& request, const StageCallback& on_stage) {
  // A worker that died while idle, as when compilers took the memory, is not this request's doing.
  if (!process_ || (request.kind != Request::Kind::setup && process_->has_exited())) {
    start();
  }
  try {
    channel_->send(request);
    Reply reply = receive();
    for (; reply.kind == Reply::Kind::stage; reply = receive()) {
      on_stage(reply);
    }
    take_output();
    if (reply.kind == Reply::Kind::bad_input) {
      throw InputError(reply.text);
    }
    if (reply.kind == Reply::Kind::failed) {
      throw WorkerLost(Status::load_error, reply.text);
    }
    return reply;
  } catch (...) {
    kill();
    throw;
  }
}

Reply WorkerProcess::receive() {
  ProcessLimits limits{0, setup_.settings.memory_bytes, [] { return interrupting_signal() != 0; }};
  const double timeout_s = setup_.settings.options.timeout_s;
  const Stopwatch waited;
  std::optional<ProcessEnd> end;
  while (!end && !channel_->is_broken() && !limits.cancelled()) {
    // Part of a message does not move the deadline.
    limits.seconds = timeout_s > 0 ? std::max(timeout_s - waited.seconds(), 1e-9) : 0;
    end = process_->wait(limits, channel_->descriptor());
    if (std::optional<Reply> reply = end ? std::nullopt : channel_->poll_reply()) {
      return std::move(*reply);
    }
  }
  if (channel_->is_garbled()) {
    throw WorkerLost(Status::crash, "the worker stopped making sense");
  }
  limits.seconds = exit_grace_s;
  const ProcessEnd how = process_->wait(limits).value();
  if (limits.cancelled()) {
    throw Interrupted();
  }
  if (!end && how.cause == ProcessEnd::Cause::timed_out) {
    throw WorkerLost(Status::crash, "the worker closed its channel");
  }
  throw lost(how);
}

WorkerLost WorkerProcess::lost(const ProcessEnd& end) {
  const std::string said = last_line(take_output());
  if (end.cause == ProcessEnd::Cause::timed_out) {
    return {Status::timeout,
            fmt::format("no answer in {:g} s (--timeout){}{}", setup_.settings.options.timeout_s,
                        said.empty() ? "" : ": ", said)};
  }
  // The out-of-memory killer may get there before our own limit does.
  const bool too_large = end.cause == ProcessEnd::Cause::out_of_memory ||
                         (end.cause == ProcessEnd::Cause::signalled && end.code == SIGKILL &&
                          end.peak_bytes > setup_.settings.memory_bytes / 2);
  return {too_large ? Status::out_of_memory : Status::crash,
          fmt::format("the worker {}{}{}", to_string(end), said.empty() ? "" : ": ", said)};
}

std::string WorkerProcess::take_output() {
  std::string output = process_->take_output();
  if (setup_.settings.verbose) {
    std::fwrite(output.data(), 1, output.size(), stderr);
  }
  return output;
}

void WorkerProcess::stop() {
  channel_.reset();
  if (process_) {
    const Stopwatch waited;
    const auto is_hurried = [&] {
      return interrupting_signal() != 0 && waited.seconds() > interrupted_exit_grace_s;
    };
    process_->wait({.seconds = exit_grace_s, .cancelled = is_hurried});
    take_output();
  }
  kill();
}

void WorkerProcess::kill() {
  process_.reset();
  channel_.reset();
}

}  // namespace gemmbench
