#pragma once

#include <vector>

#include "backends/api/backend.h"
#include "backends/support/gpu/launch_timer.h"

namespace gemmbench::gpu {

/// A program whose work goes to the device's stream. A library's kernel only says how to queue it.
class StreamProgram : public Program {
 public:
  explicit StreamProgram(LaunchTimer& timer) : timer_(timer) {}

  void launch(std::span<const Addresses> sets, std::span<double> seconds, Facts& facts) override {
    timer_.time([&](size_t i) { enqueue(sets[i]); }, seconds, facts);
  }

 protected:
  virtual void enqueue(const Addresses& addresses) = 0;
  LaunchTimer& timer() const { return timer_; }

 private:
  LaunchTimer& timer_;
};

/// The launches of a plan, after the zeroing of its workspaces. Constructing it loads the binaries.
class PlanProgram : public StreamProgram {
 public:
  PlanProgram(LaunchTimer& timer, Plan plan);

  void prepare(const Addresses& addresses) override;

 protected:
  void enqueue(const Addresses& addresses) override;

 private:
  void enqueue_launches(const Addresses& addresses, bool preparing);

  Plan plan_;
  std::vector<std::string> overlapping_;  ///< the entries that the recipe names as `overlap`
  std::vector<Handle> modules_;
  std::vector<void*> functions_;
};

}  // namespace gemmbench::gpu
