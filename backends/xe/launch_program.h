#pragma once

#include <memory>
#include <vector>

#include "backends/api/backend.h"
#include "backends/xe/loaded_module.h"

namespace gemmbench::xe {

/// One for each job of a plan.
using Modules = std::vector<std::shared_ptr<const LoadedModule>>;

/// The launches of a plan, after the zeroing of its workspaces, timed from the start of the first
/// to the end of the last. Constructing it finds the kernels, and throws if a launch does not fit
/// its kernel.
class LaunchProgram : public Program {
 public:
  LaunchProgram(Context& context, Plan plan, Modules modules);

  void prepare(const Addresses& addresses) override;
  void launch(std::span<const Addresses> sets, std::span<double> seconds, Facts& facts) override;

 private:
  /// Appends one command, which signals the event if there is one.
  using Step = std::function<void(ze_command_list_handle_t, const Addresses&, ze_event_handle_t)>;

  void add_launch(const Launch& launch);
  void make_events(size_t count);
  ze_event_handle_t event(size_t set, size_t step) const;
  void launch_batch(std::span<const Addresses> sets, std::span<double> seconds);

  Context& context_;
  Plan plan_;
  Modules modules_;
  std::vector<Owned<ze_kernel_handle_t>> kernels_;
  std::vector<Step> preparing_;
  std::vector<Step> timed_;
  Owned<ze_event_pool_handle_t> pool_;
  std::vector<Owned<ze_event_handle_t>> events_;
};

}  // namespace gemmbench::xe
