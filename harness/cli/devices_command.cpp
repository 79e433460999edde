#include <fmt/format.h>

#include "harness/cli/commands.h"
#include "harness/cli/run_options.h"
#include "harness/gemm/errors.h"
#include "harness/run/installation.h"
#include "harness/run/supervisor.h"

namespace gemmbench {
namespace {

std::string default_id(const BackendState& state) {
  try {
    return choose_device(state, "").id;
  } catch (const InputError&) {
    return "";  // The device's own line says why.
  }
}

void print_devices(const BackendState& state) {
  const std::string chosen = default_id(state);
  for (const DeviceInfo& device : state.devices) {
    std::vector<std::string> facts = {std::string(to_string(device.mode)), device.target,
                                      device.driver_version};
    std::erase(facts, "");
    fmt::print("{:<9}{:<10}{} ({}){}\n", state.name, device.id, device.name, fmt::join(facts, ", "),
               device.id == chosen ? ", default" : "");
    if (!device.problem.empty()) {
      fmt::print("{:<19}not usable: {}\n", "", device.problem);
    }
  }
}

}  // namespace

int devices_command(CommandLine& line) {
  RunSettings settings;
  add_backend_options(line, settings);
  line.parse();
  if (settings.backends.empty()) {
    settings.backends = installed_backends();
  }
  for (const std::string& backend : settings.backends) {
    find_module(backend);
  }
  int status = exit_success;
  fmt::print("{:<9}{:<10}{}\n", "backend", "--device", "state");
  for (const std::string& backend : settings.backends) {
    try {
      print_devices(probe_backend(backend, settings));
    } catch (const InputError& error) {
      fmt::print("{:<19}{}\n", backend, error.what());
      status = exit_failure;
    }
  }
  return status;
}

}  // namespace gemmbench
