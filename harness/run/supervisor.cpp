#include "harness/run/supervisor.h"

#include <fmt/format.h>

#include <algorithm>
#include <filesystem>

#include "backends/support/host_memory.h"
#include "harness/gemm/text.h"
#include "harness/kernels/tuning.h"
#include "harness/run/installation.h"
#include "harness/run/kernel_choices.h"
#include "harness/run/worker_process.h"

namespace gemmbench {
namespace {

Setup setup_for(const std::string& backend, RunSettings settings) {
  if (settings.options.target.find(',') != std::string::npos) {
    throw InputError(fmt::format("a run has one --target, not {}; only bundle takes several",
                                 settings.options.target));
  }
  const std::filesystem::path module = find_module(backend);
  settings.options.module_dir = module.parent_path();
  settings.options.data_dir = data_dir();
  if (settings.memory_bytes == 0) {
    settings.memory_bytes = available_memory_bytes();
  }
  return {module, std::move(settings)};
}

Reply start_or_refuse(WorkerProcess& worker, const std::string& backend) {
  try {
    return worker.start();
  } catch (const WorkerLost& error) {
    throw InputError(fmt::format("backend {}: {}", backend, error.what()));
  } catch (const InputError& error) {
    throw InputError(fmt::format("backend {}: {}", backend, error.what()));
  }
}

const DeviceInfo* default_device(const std::vector<DeviceInfo>& devices) {
  const auto rank = [](const DeviceInfo& device) {
    // Hardware that does not work comes before any emulator, so that it is reported.
    const bool broken = !device.problem.empty();
    return std::tuple(broken && device.mode != Mode::hardware, device.mode, broken);
  };
  return devices.empty() ? nullptr : &*std::ranges::min_element(devices, {}, rank);
}

void record_loss(const WorkerLost& loss, Result& result) {
  if (result.status == Status::wrong) {
    // The verdict was in, and the worker was lost while looking for the cause.
    result.diagnosis +=
        fmt::format("{}a later launch: {}", result.diagnosis.empty() ? "" : "\n", loss.what());
    return;
  }
  result.status = loss.status;
  result.message = loss.what();
}

}  // namespace

BackendState probe_backend(const std::string& backend, const RunSettings& settings) {
  WorkerProcess worker(setup_for(backend, settings));
  Reply reply = start_or_refuse(worker, backend);
  return {std::move(reply.text), std::move(reply.devices)};
}

DeviceInfo choose_device(const BackendState& backend, const std::string& wanted) {
  const DeviceInfo* device = default_device(backend.devices);
  if (!wanted.empty() || device == nullptr) {
    const auto found = std::ranges::find(backend.devices, to_lower(wanted), &DeviceInfo::id);
    if (found == backend.devices.end()) {
      std::vector<std::string> ids(backend.devices.size());
      std::ranges::transform(backend.devices, ids.begin(), &DeviceInfo::id);
      throw InputError(fmt::format("backend {} has no device '{}'; it has: {}", backend.name,
                                   wanted, fmt::join(ids, ", ")));
    }
    device = &*found;
  }
  if (!device->problem.empty()) {
    throw InputError(
        fmt::format("backend {}, device {}: {}", backend.name, device->id, device->problem));
  }
  return *device;
}

Supervisor::Supervisor(RunSettings settings) : settings_(std::move(settings)) {
  for (const std::string& backend : settings_.backends) {
    const BackendState state = probe_backend(backend, settings_);
    Setup setup = setup_for(backend, settings_);
    setup.device = choose_device(state, settings_.device);
    names_.push_back(state.name);
    start_or_refuse(*workers_.emplace_back(std::make_unique<WorkerProcess>(std::move(setup))),
                    backend);
  }
}

Supervisor::~Supervisor() = default;

std::vector<Case> Supervisor::plan_one(size_t backend, const Workload& workload,
                                       std::vector<std::string>& offered) {
  const DeviceInfo& device = workers_[backend]->setup().device.value();
  Case blank{.result = {.workload = workload,
                        .backend = names_[backend],
                        .device = device.name,
                        .target = device.target,
                        .mode = device.mode,
                        .driver_version = device.driver_version}};
  // It is part of the series, which a case must stay in when it fails before it is timed.
  blank.result.cache = settings_.cold_cache ? "cold" : "warm";
  if (settings_.tuning) {
    blank.preferred = settings_.tuning->preferred(
        blank.result, {settings_.options.prepack, settings_.kernels.empty()});
  }
  try {
    Reply reply = workers_[backend]->ask({.kind = Request::Kind::plan, .subject = blank});
    for (const std::string& kernel : reply.offered_kernels) {
      if (std::ranges::count(offered, kernel) == 0) {
        offered.push_back(kernel);
      }
    }
    return std::move(reply.cases);
  } catch (const WorkerLost& loss) {
    record_loss(loss, blank.result);
    blank.settled = true;
    return {blank};
  }
}

std::vector<Case> Supervisor::plan(std::span<const Workload> workloads) {
  check_recipes(settings_.kernels, names_);
  std::vector<Case> cases;
  std::vector<std::string> offered;
  for (size_t backend = 0; backend < workers_.size(); ++backend) {
    for (const Workload& workload : workloads) {
      for (Case& planned : plan_one(backend, workload, offered)) {
        planned.backend = backend;
        cases.push_back(std::move(planned));
      }
    }
  }
  check_kernel_names(settings_.kernels, offered);
  check_binary_sources(settings_, offered);
  return cases;
}

Result Supervisor::execute(const Case& planned, const std::function<void(Stage)>& on_stage) {
  if (planned.settled) {
    return planned.result;
  }
  // An idle worker would hold on to its operands' memory.
  for (size_t other = 0; other < planned.backend; ++other) {
    workers_[other]->stop();
  }
  WorkerProcess& worker = *workers_[planned.backend];
  Result result = planned.result;
  try {
    const auto note_stage = [&](const Reply& reply) {
      result = reply.cases.at(0).result;
      if (on_stage) {
        on_stage(result.stage);
      }
    };
    result =
        worker.ask({.kind = Request::Kind::run, .subject = planned}, note_stage).cases.at(0).result;
  } catch (const WorkerLost& loss) {
    record_loss(loss, result);
  } catch (const InputError& error) {
    record_loss({Status::load_error, error.what()}, result);
  }
  // A kernel that has gone wrong may have damaged the worker's memory or the device's context.
  if (result.status == Status::timeout ||
      (is_failure(result.status) && result.stage >= Stage::check)) {
    worker.kill();
  }
  return result;
}

}  // namespace gemmbench
