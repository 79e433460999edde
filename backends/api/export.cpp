// The module's side of the boundary: each C call, passed on to the C++ backend.

#include <new>

#include "backends/api/backend.h"
#include "backends/api/marshal.h"

namespace gemmbench {
namespace {

std::unique_ptr<Backend>& the_backend() {
  static std::unique_ptr<Backend> backend;
  return backend;
}

Device& device_at(void* handle) {
  return *static_cast<Device*>(handle);
}
Program& program_at(void* handle) {
  return *static_cast<Program*>(handle);
}

gb_status status_of(const std::exception& error) {
  if (dynamic_cast<const Unsupported*>(&error) != nullptr) {
    return GB_UNSUPPORTED;
  }
  if (dynamic_cast<const OutOfMemory*>(&error) != nullptr ||
      dynamic_cast<const std::bad_alloc*>(&error) != nullptr) {
    return GB_OUT_OF_MEMORY;
  }
  if (dynamic_cast<const TimedOut*>(&error) != nullptr) {
    return GB_TIMED_OUT;
  }
  return dynamic_cast<const InputError*>(&error) != nullptr ? GB_BAD_INPUT : GB_FAILED;
}

template <class Body>
gb_status answer(const gb_reply* reply, Body body) {
  Facts facts;
  gb_status status = GB_OK;
  try {
    body(facts);
  } catch (const std::exception& error) {
    reply->message(reply->context, error.what());
    status = status_of(error);
  }
  for (const auto& [column, value] : facts.entries) {
    if (const auto* number = std::get_if<double>(&value)) {
      reply->number(reply->context, column.c_str(), *number);
    } else {
      reply->text(reply->context, column.c_str(), std::get<std::string>(value).c_str());
    }
  }
  return status;
}

void export_discovery(gb_backend& table) {
  table.devices = [](const gb_options* options, const gb_reply* reply) {
    return answer(reply, [&](Facts&) {
      for (const DeviceInfo& device : the_backend()->devices(from_c(options))) {
        reply->device(reply->context, Marshal().to_c(device));
      }
    });
  };
  table.open = [](const gb_options* options, const char* id, void** device, const gb_reply* reply) {
    return answer(reply,
                  [&](Facts&) { *device = the_backend()->open(from_c(options), id).release(); });
  };
  table.close = [](void* device) { delete &device_at(device); };
  table.ceiling = [](void* device, const gb_problem* problem, double* flops_per_s,
                     double* bytes_per_s, const gb_reply* reply) {
    return answer(reply, [&](Facts&) {
      const Ceiling ceiling = device_at(device).ceiling(from_c(problem));
      *flops_per_s = ceiling.flops_per_s;
      *bytes_per_s = ceiling.bytes_per_s;
    });
  };
}

void export_planning(gb_backend& table) {
  table.kernels = [](void* device, const gb_problem* problem, const gb_reply* reply) {
    return answer(reply, [&](Facts&) {
      for (const std::string& kernel : device_at(device).kernels(from_c(problem))) {
        reply->kernel(reply->context, kernel.c_str());
      }
    });
  };
  table.convolution_kernels = [](void* device, const gb_problem* problem, const gb_reply* reply) {
    return answer(reply, [&](Facts&) {
      for (const std::string& kernel : device_at(device).convolution_kernels(from_c(problem))) {
        reply->kernel(reply->context, kernel.c_str());
      }
    });
  };
  table.plan = [](void* device, const gb_problem* problem, const gb_problem* stands_for,
                  const gb_plan* draft, const gb_reply* reply) {
    return answer(reply, [&](Facts& facts) {
      const Problem full = from_c(stands_for != nullptr ? stands_for : problem);
      const Plan plan = device_at(device).plan(
          from_c(problem), stands_for != nullptr ? &full : nullptr, from_c(draft), facts);
      reply->plan(reply->context, Marshal().to_c(plan));
    });
  };
  table.inspect = [](void* device, const gb_plan* plan, const gb_reply* reply) {
    return answer(reply, [&](Facts& facts) { device_at(device).inspect(from_c(plan), facts); });
  };
}

void export_memory(gb_backend& table) {
  table.allocate = [](void* device, int64_t bytes, void** address, const gb_reply* reply) {
    return answer(reply, [&](Facts&) { *address = device_at(device).allocate(bytes); });
  };
  table.release = [](void* device, void* address) { device_at(device).release(address); };
  table.copy = [](void* device, void* to, const void* from, int64_t bytes, int to_device,
                  const gb_reply* reply) {
    return answer(reply, [&](Facts&) { device_at(device).copy(to, from, bytes, to_device != 0); });
  };
}

void export_programs(gb_backend& table) {
  table.load = [](void* device, const gb_problem* problem, const gb_plan* plan, void** program,
                  const gb_reply* reply) {
    return answer(reply, [&](Facts& facts) {
      *program = device_at(device).load(from_c(problem), from_c(plan), facts).release();
    });
  };
  table.unload = [](void* program) { delete &program_at(program); };
  table.prepare = [](void* program, const gb_addresses* addresses, const gb_reply* reply) {
    return answer(reply,
                  [&](Facts&) { program_at(program).prepare({std::to_array(addresses->slots)}); });
  };
  table.launch = [](void* program, const gb_addresses* sets, size_t count, double* seconds,
                    const gb_reply* reply) {
    return answer(reply, [&](Facts& facts) {
      std::vector<Addresses> addresses;
      for (const gb_addresses& set : std::span(sets, count)) {
        addresses.push_back({std::to_array(set.slots)});
      }
      program_at(program).launch(addresses, {seconds, count}, facts);
    });
  };
}

}  // namespace

const gb_backend* export_backend(const char* name, std::unique_ptr<Backend> backend) {
  static gb_backend table;
  the_backend() = std::move(backend);
  table = {.size = sizeof(gb_backend), .abi_version = GB_ABI_VERSION, .name = name};
  export_discovery(table);
  export_planning(table);
  export_memory(table);
  export_programs(table);
  return &table;
}

}  // namespace gemmbench
