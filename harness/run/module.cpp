#include "harness/run/module.h"

#include <fmt/format.h>

#include "backends/api/marshal.h"
#include "backends/support/shared_library.h"

namespace gemmbench {
namespace {

/// All that a module said during one call.
struct Answer {
  std::string message = "the backend gave no reason";
  Facts facts;
  std::vector<DeviceInfo> devices;
  std::vector<std::string> kernels;
  std::optional<Plan> plan;
};

Answer& answer_at(void* context) {
  return *static_cast<Answer*>(context);
}

gb_reply reply_into(Answer& answer) {
  return {
      .size = sizeof(gb_reply),
      .context = &answer,
      .message = [](void* to, const char* text) { answer_at(to).message = text; },
      .number = [](void* to, const char* column,
                   double value) { answer_at(to).facts.number(column, value); },
      .text = [](void* to, const char* column,
                 const char* value) { answer_at(to).facts.text(column, value); },
      .device =
          [](void* to, const gb_device_info* device) {
            answer_at(to).devices.push_back(from_c(device));
          },
      .kernel = [](void* to, const char* name) { answer_at(to).kernels.emplace_back(name); },
      .plan = [](void* to, const gb_plan* plan) { answer_at(to).plan = from_c(plan); },
  };
}

/// Calls `function` with a reply as its last argument, and turns its status into an exception.
template <class Function, class... Arguments>
Answer call(Facts* facts, Function function, Arguments... arguments) {
  if (function == nullptr) {
    throw std::runtime_error("the backend lacks a call that this case needs");
  }
  Answer answer;
  const gb_reply reply = reply_into(answer);
  const gb_status status = function(arguments..., &reply);
  if (facts != nullptr) {
    facts->entries.insert(facts->entries.end(), answer.facts.entries.begin(),
                          answer.facts.entries.end());
  }
  switch (status) {
    case GB_OK:
      return answer;
    case GB_UNSUPPORTED:
      throw Unsupported(answer.message);
    case GB_OUT_OF_MEMORY:
      throw OutOfMemory(answer.message);
    case GB_TIMED_OUT:
      throw TimedOut(answer.message);
    case GB_BAD_INPUT:
      throw InputError(answer.message);
    default:
      throw std::runtime_error(answer.message);
  }
}

gb_addresses to_c(const Addresses& addresses) {
  gb_addresses set{};
  std::ranges::copy(addresses.slots, set.slots);
  return set;
}

using Handle = std::unique_ptr<void, void (*)(void*)>;

Handle own(void* handle, void (*destroy)(void*)) {
  return {handle, destroy != nullptr ? destroy : [](void*) {}};
}

class ModuleProgram : public Program {
 public:
  ModuleProgram(const gb_backend& table, void* handle)
      : table_(table), handle_(own(handle, table.unload)) {}

  void prepare(const Addresses& addresses) override {
    const gb_addresses set = to_c(addresses);
    call(nullptr, table_.prepare, handle_.get(), &set);
  }

  void launch(std::span<const Addresses> sets, std::span<double> seconds, Facts& facts) override {
    std::vector<gb_addresses> converted(sets.size());
    std::ranges::transform(sets, converted.begin(), to_c);
    call(&facts, table_.launch, handle_.get(), converted.data(), converted.size(), seconds.data());
  }

 private:
  const gb_backend& table_;
  Handle handle_;
};

class ModuleDevice : public Device {
 public:
  ModuleDevice(const gb_backend& table, void* handle)
      : table_(table), handle_(own(handle, table.close)) {}

  std::vector<std::string> kernels(const Problem& problem) override {
    return call(nullptr, table_.kernels, handle_.get(), Marshal().to_c(problem)).kernels;
  }

  std::vector<std::string> convolution_kernels(const Problem& problem) override {
    if (table_.convolution_kernels == nullptr) {
      return Device::convolution_kernels(problem);
    }
    return call(nullptr, table_.convolution_kernels, handle_.get(), Marshal().to_c(problem))
        .kernels;
  }

  Plan plan(const Problem& problem, const Problem* stands_for, Plan draft, Facts& facts) override {
    Marshal marshal;
    const Answer answer =
        call(&facts, table_.plan, handle_.get(), marshal.to_c(problem),
             stands_for != nullptr ? marshal.to_c(*stands_for) : nullptr, marshal.to_c(draft));
    return answer.plan.value_or(draft);
  }

  void inspect(const Plan& plan, Facts& facts) override {
    if (table_.inspect != nullptr) {
      call(&facts, table_.inspect, handle_.get(), Marshal().to_c(plan));
    }
  }

  std::unique_ptr<Program> load(const Problem& problem, const Plan& plan, Facts& facts) override {
    Marshal marshal;
    void* program = nullptr;
    call(&facts, table_.load, handle_.get(), marshal.to_c(problem), marshal.to_c(plan), &program);
    return std::make_unique<ModuleProgram>(table_, program);
  }

  void* allocate(int64_t bytes) override {
    if (!has_memory_calls()) {
      return Device::allocate(bytes);
    }
    void* address = nullptr;
    call(nullptr, table_.allocate, handle_.get(), bytes, &address);
    return address;
  }

  void release(void* address) override {
    if (has_memory_calls()) {
      table_.release(handle_.get(), address);
    } else {
      Device::release(address);
    }
  }

  void copy(void* to, const void* from, int64_t bytes, bool to_device) override {
    call(nullptr, table_.copy, handle_.get(), to, from, bytes, to_device ? 1 : 0);
  }

  Ceiling ceiling(const Problem& problem) override {
    Ceiling measured;
    if (table_.ceiling != nullptr) {
      call(nullptr, table_.ceiling, handle_.get(), Marshal().to_c(problem), &measured.flops_per_s,
           &measured.bytes_per_s);
    }
    return measured;
  }

 private:
  bool has_memory_calls() const { return table_.allocate != nullptr && table_.release != nullptr; }

  const gb_backend table_;
  Handle handle_;
};

const gb_backend* table_in(const std::filesystem::path& file) {
  try {
    return SharedLibrary({file}).require<decltype(gemmbench_backend)>("gemmbench_backend")();
  } catch (const std::runtime_error& error) {
    throw InputError(fmt::format("not a gemmbench module: {}", error.what()));
  }
}

}  // namespace

Module::Module(const std::filesystem::path& file) : Module(table_in(file)) {}

Module::Module(const gb_backend* table)
    : table_(table != nullptr ? sized_copy(table) : gb_backend{}) {
  if (table_.abi_version != GB_ABI_VERSION) {
    throw InputError(fmt::format("the module has interface version {}, not {}; rebuild it",
                                 table_.abi_version, GB_ABI_VERSION));
  }
  if (table_.name == nullptr) {
    throw InputError("the module has no name");
  }
}

std::vector<DeviceInfo> Module::devices(const BackendOptions& options) {
  return call(nullptr, table_.devices, Marshal().to_c(options)).devices;
}

std::unique_ptr<Device> Module::open(const BackendOptions& options, const std::string& id) {
  void* device = nullptr;
  call(nullptr, table_.open, Marshal().to_c(options), id.c_str(), &device);
  return std::make_unique<ModuleDevice>(table_, device);
}

}  // namespace gemmbench
