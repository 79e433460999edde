#pragma once

#include <functional>
#include <memory>
#include <optional>
#include <stdexcept>

#include "backends/support/child_process.h"
#include "harness/run/protocol.h"

namespace gemmbench {

/// A worker crashed, hung, grew too large or reported that it cannot go on.
struct WorkerLost : std::runtime_error {
  WorkerLost(Status why, const std::string& message) : std::runtime_error(message), status(why) {}
  Status status;
};

/// The supervisor's end of a worker, which starts when it is first needed and again after it is
/// lost.
class WorkerProcess {
 public:
  using StageCallback = std::function<void(const Reply&)>;

  explicit WorkerProcess(Setup setup) : setup_(std::move(setup)) {}
  WorkerProcess(const WorkerProcess&) = delete;
  WorkerProcess& operator=(const WorkerProcess&) = delete;
  ~WorkerProcess();

  const Setup& setup() const { return setup_; }

  /// Starts a fresh worker, and returns its answer to the setup.
  Reply start();

  /// Sends a request and waits for the reply that ends it; the deadline starts again at each stage.
  /// Throws WorkerLost, InputError or Interrupted.
  Reply ask(const Request& request, const StageCallback& on_stage = {});

  /// Lets the worker close its device and exit. `kill` is for one that cannot be trusted to.
  void stop();
  void kill();

 private:
  Reply receive();
  std::string take_output();
  WorkerLost lost(const ProcessEnd& end);

  Setup setup_;
  std::unique_ptr<ChildProcess> process_;
  std::optional<Channel> channel_;
};

}  // namespace gemmbench
