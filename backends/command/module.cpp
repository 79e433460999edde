#include <algorithm>

#include "backends/command/command_program.h"
#include "backends/support/processor.h"

namespace gemmbench::command {
namespace {

/// Has no kernel of its own: a recipe's command does the work, on whatever hardware it likes.
class CommandDevice : public Device {
 public:
  explicit CommandDevice(double timeout_s) : timeout_s_(timeout_s) {}

  std::vector<std::string> kernels(const Problem& /*problem*/) override { return {}; }
  std::vector<std::string> convolution_kernels(const Problem& /*problem*/) override { return {}; }

  Plan plan(const Problem& /*problem*/, const Problem* /*stands_for*/, Plan draft,
            Facts& /*facts*/) override {
    if (!draft.settings.contains("run.command.0")) {
      throw Unsupported("the command backend needs a recipe with a [run] command");
    }
    if (!draft.launches.empty() || draft.prepacked_bytes > 0 ||
        draft.workspaces != Plan().workspaces) {
      throw Unsupported("a command makes its own launches, workspaces and prepacked operands");
    }
    return draft;
  }

  std::unique_ptr<Program> load(const Problem& problem, const Plan& plan,
                                Facts& /*facts*/) override {
    return start_command(problem, plan, files_, timeout_s_);
  }

  void* allocate(int64_t bytes) override { return files_.allocate(bytes); }
  void release(void* address) override { files_.release(address); }

 private:
  double timeout_s_;
  SharedFiles files_;
};

class CommandBackend : public Backend {
 public:
  std::vector<DeviceInfo> devices(const BackendOptions& options) override {
    const std::string target = options.target.empty() ? processor_architecture() : options.target;
    return {{.id = "0",
             .name = "command on " + processor_name(),
             .target = target,
             .host_memory = true,
             .cache_bytes = last_level_cache_bytes()},
            {.id = "none", .name = "no device", .target = target, .mode = Mode::compile_only}};
  }

  std::unique_ptr<Device> open(const BackendOptions& options, const std::string& /*id*/) override {
    return std::make_unique<CommandDevice>(options.timeout_s);
  }
};

}  // namespace
}  // namespace gemmbench::command

const gb_backend* gemmbench_backend() {
  return gemmbench::export_backend("command",
                                   std::make_unique<gemmbench::command::CommandBackend>());
}
