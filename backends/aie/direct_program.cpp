#include "backends/aie/direct_program.h"

#include <algorithm>
#include <utility>

#include "backends/aie/array_program.h"
#include "backends/support/stopwatch.h"

namespace gemmbench::aie {
namespace {

class DirectProgram : public ArrayProgram {
 public:
  explicit DirectProgram(std::unique_ptr<Executor> executor) : executor_(std::move(executor)) {}

  RunTimes run(const Addresses& addresses) override {
    const Stopwatch copying_in;
    // C goes in too, with the check's poison and any padding that the kernel must leave alone.
    for (const Role role : {Role::a, Role::b, Role::c}) {
      const std::span<std::byte> buffer = executor_->buffer(role);
      std::copy_n(static_cast<const std::byte*>(addresses[static_cast<Slot>(role)]), buffer.size(),
                  buffer.data());
    }
    const double copy_s = copying_in.seconds();
    RunTimes times = executor_->run();
    const Stopwatch copying_out;
    std::ranges::copy(executor_->buffer(Role::c), static_cast<std::byte*>(addresses[Slot::c]));
    times.pack_s = copy_s + copying_out.seconds();
    return times;
  }

 private:
  double time_of(const RunTimes& times) const override { return times.launch_s; }

  std::unique_ptr<Executor> executor_;
};

}  // namespace

std::unique_ptr<Program> make_direct_program(std::unique_ptr<Executor> executor) {
  return std::make_unique<DirectProgram>(std::move(executor));
}

}  // namespace gemmbench::aie
