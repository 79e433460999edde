// The host's calls to XRT, in the order that mlir-aie's and IREE's own hosts make them.

#include <fmt/format.h>
#include <xrt/xrt_bo.h>
#include <xrt/xrt_device.h>
#include <xrt/xrt_kernel.h>

#include <algorithm>
#include <chrono>
#include <map>
#include <stdexcept>
#include <utility>
#include <vector>

#include "backends/aie/npu.h"
#include "backends/aie/xrt/advice.h"
#include "backends/support/stopwatch.h"
#include "harness/gemm/errors.h"

#if __has_include(<xrt/xrt_hw_context.h>)
#include <xrt/xrt_hw_context.h>
#define GEMMBENCH_XRT_HAS_CONTEXTS
#endif

namespace gemmbench::aie {
namespace {

/// Tells the firmware that the instructions are a transaction stream.
constexpr uint64_t run_transaction = 3;
constexpr int opcode_argument = 0;
constexpr int instructions_argument = 1;
constexpr int word_count_argument = 2;
constexpr int first_buffer_argument = 3;

std::string xrt_version() {
  return fmt::format("XRT {}.{}", XRT_MAJOR(XRT_VERSION_CODE), XRT_MINOR(XRT_VERSION_CODE));
}

#ifdef GEMMBENCH_XRT_HAS_CONTEXTS
using Context = xrt::hw_context;

xrt::device open_device(const std::string& pci_address) {
  return xrt::device(pci_address);
}

std::shared_ptr<Context> make_context(xrt::device& device, const xrt::xclbin& xclbin) {
  return std::make_shared<Context>(device, device.register_xclbin(xclbin));
}

xrt::kernel open_kernel(const Context& context, const std::string& name) {
  return {context, name};
}
#else
struct Context {};

[[noreturn]] void refuse_old_xrt() {
  throw std::runtime_error(xrt_version() +
                           " is too old to drive an NPU; install a current XRT with its NPU "
                           "plug-in, and build again");
}

xrt::device open_device(const std::string& /*pci_address*/) {
  refuse_old_xrt();
}

std::shared_ptr<Context> make_context(xrt::device& /*device*/, const xrt::xclbin& /*xclbin*/) {
  refuse_old_xrt();
}

xrt::kernel open_kernel(const Context& /*context*/, const std::string& /*name*/) {
  refuse_old_xrt();
}
#endif

/// Calls XRT, and adds advice to the failures that are known.
template <typename Call>
auto advised(const Call& call) {
  try {
    return call();
  } catch (const TimedOut&) {
    throw;
  } catch (const std::exception& error) {
    throw std::runtime_error(with_advice(error.what()));
  }
}

template <typename Item>
std::vector<std::string> names_of(const std::vector<Item>& items) {
  std::vector<std::string> names(items.size());
  std::ranges::transform(items, names.begin(), &Item::get_name);
  return names;
}

/// XRT checks little of a call against the kernel, so an older design would get a pointer for a
/// number.
std::string choose_kernel(const xrt::xclbin& xclbin, const std::string& entry) {
  const std::vector<std::string> kernels = names_of(xclbin.get_kernels());
  if (entry.empty() ? kernels.size() != 1 : std::ranges::count(kernels, entry) == 0) {
    throw std::runtime_error(fmt::format(
        "the xclbin's kernels are ({}); name one in the setting entry", fmt::join(kernels, ", ")));
  }
  std::string name = entry.empty() ? kernels[0] : entry;
  const std::vector<std::string> arguments = names_of(xclbin.get_kernel(name).get_args());
  if (arguments.size() < first_buffer_argument + 3 || arguments[opcode_argument] != "opcode" ||
      arguments[instructions_argument] != "instr" || arguments[word_count_argument] != "ninstr") {
    throw std::runtime_error(fmt::format(
        "kernel {} takes ({}), not (opcode, instr, ninstr) and three buffers; build it again with "
        "a current mlir-aie or IREE",
        name, fmt::join(arguments, ", ")));
  }
  return name;
}

class XrtExecutor : public Executor {
 public:
  XrtExecutor(const xrt::device& device, std::shared_ptr<Context> context, const std::string& name,
              const std::vector<uint32_t>& words, const std::array<int64_t, 3>& buffer_bytes,
              std::chrono::milliseconds deadline)
      : context_(std::move(context)),
        kernel_(open_kernel(*context_, name)),
        instructions_(device, std::span(words).size_bytes(), XCL_BO_FLAGS_CACHEABLE,
                      kernel_.group_id(instructions_argument)),
        run_(kernel_),
        deadline_(deadline) {
    std::ranges::copy(words, instructions_.map<uint32_t*>());
    instructions_.sync(XCL_BO_SYNC_BO_TO_DEVICE);
    run_.set_arg(opcode_argument, run_transaction);
    run_.set_arg(instructions_argument, instructions_);
    run_.set_arg(word_count_argument, static_cast<uint32_t>(words.size()));
    for (size_t role = 0; role < operands_.size(); ++role) {
      const int argument = first_buffer_argument + static_cast<int>(role);
      operands_[role] =
          xrt::bo(device, buffer_bytes[role], XRT_BO_FLAGS_HOST_ONLY, kernel_.group_id(argument));
      mapped_[role] = {operands_[role].map<std::byte*>(), static_cast<size_t>(buffer_bytes[role])};
      run_.set_arg(argument, operands_[role]);
    }
  }

  std::span<std::byte> buffer(Role role) override { return mapped_[static_cast<size_t>(role)]; }

  RunTimes run() override {
    return advised([&] { return sync_and_launch(); });
  }

 private:
  RunTimes sync_and_launch() {
    auto& [a, b, c] = operands_;
    // The NPU does not snoop the caches, so the check's poison in C could land on the result.
    c.sync(XCL_BO_SYNC_BO_TO_DEVICE);

    const Stopwatch whole;
    a.sync(XCL_BO_SYNC_BO_TO_DEVICE);
    b.sync(XCL_BO_SYNC_BO_TO_DEVICE);
    const Stopwatch launch;
    run_.start();
    const ert_cmd_state state = wait();
    const double launch_s = launch.seconds();
    require_completed(state);
    c.sync(XCL_BO_SYNC_BO_FROM_DEVICE);
    return {.sync_s = whole.seconds() - launch_s, .launch_s = launch_s};
  }

  ert_cmd_state wait() const {
    try {
      return run_.wait(deadline_);
    } catch (const std::runtime_error& error) {
      // XRT 2.25 throws this when the driver's wait is over and the command is not.
      if (std::string_view(error.what()).ends_with("unexpected command state")) {
        return ERT_CMD_STATE_TIMEOUT;
      }
      throw;
    }
  }

  void require_completed(ert_cmd_state state) const {
    if (state == ERT_CMD_STATE_TIMEOUT) {
      throw TimedOut(fmt::format(
          "a launch did not end within {:g} s, or the driver's watchdog ended it; the array hangs "
          "if the instructions are not those of the xclbin",
          std::chrono::duration<double>(deadline_).count()));
    }
    if (state != ERT_CMD_STATE_COMPLETED) {
      throw std::runtime_error(fmt::format(
          "a launch ended in ERT state {}; see dmesg, and check that the binary is for this NPU",
          static_cast<int>(state)));
    }
  }

  std::shared_ptr<Context> context_;
  xrt::kernel kernel_;
  xrt::bo instructions_;
  std::array<xrt::bo, 3> operands_;
  std::array<std::span<std::byte>, 3> mapped_;
  xrt::run run_;
  std::chrono::milliseconds deadline_;
};

/// Well past the driver's watchdog, and short of the stage's own deadline, so that this one can say
/// what happened. XRT takes 0 for no deadline.
std::chrono::milliseconds launch_deadline(double timeout_s) {
  constexpr double longest_s = 5 * watchdog_s;
  const double seconds = timeout_s > 0 ? std::min(timeout_s / 2, longest_s) : longest_s;
  return std::chrono::ceil<std::chrono::milliseconds>(std::chrono::duration<double>(seconds));
}

class XrtNpu : public Npu {
 public:
  XrtNpu(const std::string& pci_address, double timeout_s)
      : device_(open_device(pci_address)), deadline_(launch_deadline(timeout_s)) {}

  std::string runtime_version() const override { return xrt_version(); }

  std::unique_ptr<Executor> load(const Image& image, const std::string& entry,
                                 const std::array<int64_t, 3>& buffer_bytes) override {
    return advised([&] {
      const xrt::xclbin xclbin(image.xclbin);
      const std::string name = choose_kernel(xclbin, entry);
      return std::make_unique<XrtExecutor>(device_, context_for(xclbin), name, image.instructions,
                                           buffer_bytes, deadline_);
    });
  }

 private:
  /// The driver has as few as six contexts, and switching between them reconfigures the array.
  std::shared_ptr<Context> context_for(const xrt::xclbin& xclbin) {
    std::weak_ptr<Context>& known = contexts_[xclbin.get_uuid().to_string()];
    std::shared_ptr<Context> context = known.lock();
    if (!context) {
      known = context = make_context(device_, xclbin);
    }
    return context;
  }

  xrt::device device_;
  std::chrono::milliseconds deadline_;
  std::map<std::string, std::weak_ptr<Context>> contexts_;
};

}  // namespace

Npu* gemmbench_open_npu(const char* pci_address, double timeout_s) {
  return advised([&] { return std::make_unique<XrtNpu>(pci_address, timeout_s); }).release();
}

}  // namespace gemmbench::aie
