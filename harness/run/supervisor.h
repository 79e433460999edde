#pragma once

#include <functional>
#include <memory>
#include <span>
#include <string>
#include <vector>

#include "harness/run/case.h"
#include "harness/run/settings.h"

namespace gemmbench {

class WorkerProcess;

struct BackendState {
  std::string name;
  std::vector<DeviceInfo> devices;
};

/// Asks a backend for its devices, in a worker. Throws an InputError if it cannot say.
BackendState probe_backend(const std::string& backend, const RunSettings& settings);

/// The device that --device selects. By default that is the hardware, and an emulator or compiling
/// alone only where there is none. Throws an InputError if the device cannot be used.
DeviceInfo choose_device(const BackendState& backend, const std::string& wanted);

/// Runs cases in workers, one for each backend, so that a crash or hang costs one case. Every call
/// may throw Interrupted.
class Supervisor {
 public:
  /// Opens each backend's device. Throws an InputError if one does not open.
  explicit Supervisor(RunSettings settings);
  ~Supervisor();

  /// The cases for every workload, backend by backend. Throws an InputError for an unknown kernel.
  std::vector<Case> plan(std::span<const Workload> workloads);

  /// The final result of a case whose jobs have been compiled. `on_stage` is told as each begins.
  Result execute(const Case& planned, const std::function<void(Stage)>& on_stage = {});

 private:
  std::vector<Case> plan_one(size_t backend, const Workload& workload,
                             std::vector<std::string>& offered);

  RunSettings settings_;
  std::vector<std::string> names_;
  std::vector<std::unique_ptr<WorkerProcess>> workers_;
};

}  // namespace gemmbench
