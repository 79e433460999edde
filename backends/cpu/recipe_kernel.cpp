#include <ffi.h>
#include <fmt/format.h>

#include <cstring>

#include "backends/cpu/kernel.h"
#include "backends/support/host_program.h"
#include "backends/support/shared_library.h"

namespace gemmbench::cpu {
namespace {

constexpr std::array<int64_t, 3> single = {1, 1, 1};
constexpr size_t max_arguments = 64;

ffi_type* c_type(const Argument& argument) {
  if (argument.kind == Argument::Kind::buffer) {
    return &ffi_type_pointer;
  }
  const bool is_real = argument.values.size() > 1;
  if (argument.bytes == sizeof(int64_t)) {
    return is_real ? &ffi_type_double : &ffi_type_sint64;
  }
  return is_real ? &ffi_type_float : &ffi_type_sint32;
}

/// One entry of a shared object. It is called for each cell of its grid, with the recipe's
/// arguments and then the cell's x, y and z, which a function that needs none leaves undeclared.
class Call {
 public:
  Call(const Launch& launch, const SharedLibrary& library)
      : launch_(launch), entry_(library.require<void()>(launch.entry.c_str())) {
    std::ranges::transform(launch.arguments, std::back_inserter(types_), c_type);
    types_.insert(types_.end(), launch.grid.size(), &ffi_type_sint32);
    if (ffi_prep_cif(&interface_, FFI_DEFAULT_ABI, types_.size(), &ffi_type_void, types_.data()) !=
        FFI_OK) {
      throw std::runtime_error("libffi cannot call " + launch.entry);
    }
  }

  bool prepares() const { return launch_.prepares; }

  void run(const Addresses& addresses, int threads) {
    const int64_t cells = launch_.grid[0] * launch_.grid[1] * launch_.grid[2];
    if (cells == 1) {
      run_cell(addresses, 0);  // outside a parallel region, so that it can start threads itself
      return;
    }
#pragma omp parallel for schedule(guided) num_threads(threads)
    for (int64_t cell = 0; cell < cells; ++cell) {
      run_cell(addresses, cell);
    }
  }

 private:
  void run_cell(const Addresses& addresses, int64_t cell) {
    // The host is little-endian, so a narrow value starts where its word does.
    std::array<int64_t, max_arguments + 3> words;   // NOLINT(*-member-init): filled as far as used
    std::array<void*, max_arguments + 3> pointers;  // NOLINT(*-member-init)
    size_t count = 0;
    const auto push = [&](int64_t word) {
      words[count] = word;
      pointers[count] = &words[count];
      ++count;
    };
    for (const Argument& argument : launch_.arguments) {
      const bool is_buffer = argument.kind == Argument::Kind::buffer;
      push(argument.values[0] +
           (is_buffer ? reinterpret_cast<intptr_t>(addresses[argument.slot]) : 0));
    }
    for (const int64_t side : launch_.grid) {
      push(cell % side);
      cell /= side;
    }
    ffi_call(&interface_, entry_, nullptr, pointers.data());
  }

  Launch launch_;
  void (*entry_)();
  std::vector<ffi_type*> types_;
  ffi_cif interface_{.abi = FFI_DEFAULT_ABI};  ///< points into `types_`
};

class RecipeProgram : public HostProgram {
 public:
  RecipeProgram(const Plan& plan, int threads) : workspaces_(plan.workspaces), threads_(threads) {
    const SharedLibrary library({plan.jobs.at(0).binary});
    for (const Launch& launch : plan.launches) {
      calls_.push_back(std::make_unique<Call>(launch, library));
    }
  }

  void prepare(const Addresses& addresses) override { run_calls(addresses, true); }

  void run(const Addresses& addresses) override {
    for (size_t i = 0; i < workspaces_.size(); ++i) {
      if (workspaces_[i].zeroed && workspaces_[i].bytes > 0) {
        std::memset(addresses.workspace(i), 0, workspaces_[i].bytes);
      }
    }
    run_calls(addresses, false);
  }

 private:
  void run_calls(const Addresses& addresses, bool preparing) {
    for (const std::unique_ptr<Call>& call : calls_) {
      if (call->prepares() == preparing) {
        call->run(addresses, threads_);
      }
    }
  }

  std::array<Workspace, max_workspaces> workspaces_;
  int threads_;
  std::vector<std::unique_ptr<Call>> calls_;
};

void require_callable(const Launch& launch) {
  if (launch.block != single || launch.cluster != single || launch.shared_bytes != 0) {
    throw Unsupported("a cpu launch has a grid, but no block, cluster or shared_bytes");
  }
  double cells = 1;
  for (const int64_t side : launch.grid) {
    cells *= static_cast<double>(side);
  }
  if (cells > INT32_MAX || launch.arguments.size() > max_arguments) {
    throw Unsupported(fmt::format("a cpu launch has at most {} cells and {} arguments", INT32_MAX,
                                  max_arguments));
  }
  for (const Argument& argument : launch.arguments) {
    if (argument.kind == Argument::Kind::tensor_map || argument.bytes < sizeof(int32_t)) {
      throw Unsupported("a cpu launch takes buffers, and scalars of 32 or 64 bits");
    }
  }
}

class RecipeKernel : public Kernel {
 public:
  explicit RecipeKernel(int threads) : threads_(threads) {}

  void plan(const Problem& /*problem*/, Plan& plan, Facts& /*facts*/) override {
    if (!plan.settings.empty()) {
      throw Unsupported("the cpu backend takes no [run] or [settings]; see the command backend");
    }
    std::ranges::for_each(plan.launches, require_callable);
  }

  std::unique_ptr<Program> load(const Problem& /*problem*/, const Plan& plan) override {
    return std::make_unique<RecipeProgram>(plan, threads_);
  }

 private:
  int threads_;
};

}  // namespace

std::unique_ptr<Kernel> make_recipe_kernel(const BackendOptions& options) {
  return std::make_unique<RecipeKernel>(options.threads);
}

}  // namespace gemmbench::cpu
