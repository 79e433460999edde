#include "backends/xe/emulator/opencl.h"

#include <algorithm>
#include <cstring>
#include <fstream>

#include "backends/support/shared_library.h"
#include "backends/xe/emulator/contract.h"
#include "backends/xe/emulator/entry_point.h"
#include "harness/gemm/text.h"

namespace gemmbench::xe::emulator {
namespace {

using ProgramHandle = std::shared_ptr<_cl_program>;

void check(cl_int status, const char* call, ze_result_t result = ZE_RESULT_ERROR_UNKNOWN) {
  if (status != CL_SUCCESS) {
    throw DriverError(result, fmt::format("{} failed with {}", call, status));
  }
}

struct Runtime {
  Runtime() {
    cl_platform_id platform = nullptr;
    check(clGetPlatformIDs(1, &platform, nullptr), "clGetPlatformIDs");
    check(clGetDeviceIDs(platform, CL_DEVICE_TYPE_CPU, 1, &device, nullptr), "clGetDeviceIDs");
    cl_int status = CL_SUCCESS;
    context = clCreateContext(nullptr, 1, &device, nullptr, nullptr, &status);
    check(status, "clCreateContext");
    queue = clCreateCommandQueueWithProperties(context, device, nullptr, &status);
    check(status, "clCreateCommandQueueWithProperties");
  }

  SharedLibrary library{{environment_variable(runtime_variable)}};
  GEMMBENCH_SYMBOL(clBuildProgram);
  GEMMBENCH_SYMBOL(clCompileProgram);
  GEMMBENCH_SYMBOL(clCreateCommandQueueWithProperties);
  GEMMBENCH_SYMBOL(clCreateContext);
  GEMMBENCH_SYMBOL(clCreateKernel);
  GEMMBENCH_SYMBOL(clCreateProgramWithIL);
  GEMMBENCH_SYMBOL(clCreateProgramWithSource);
  GEMMBENCH_SYMBOL(clEnqueueNDRangeKernel);
  GEMMBENCH_SYMBOL(clFinish);
  GEMMBENCH_SYMBOL(clGetDeviceIDs);
  GEMMBENCH_SYMBOL(clGetKernelInfo);
  GEMMBENCH_SYMBOL(clGetKernelWorkGroupInfo);
  GEMMBENCH_SYMBOL(clGetPlatformIDs);
  GEMMBENCH_SYMBOL(clGetProgramBuildInfo);
  GEMMBENCH_SYMBOL(clGetProgramInfo);
  GEMMBENCH_SYMBOL(clLinkProgram);
  GEMMBENCH_SYMBOL(clReleaseKernel);
  GEMMBENCH_SYMBOL(clReleaseProgram);
  GEMMBENCH_SYMBOL(clSetKernelArg);
  GEMMBENCH_SYMBOL(clSetKernelArgSVMPointer);

  // Like the library, these last as long as the process.
  cl_device_id device = nullptr;
  cl_context context = nullptr;
  cl_command_queue queue = nullptr;
};

const Runtime& cl() {
  static const Runtime runtime;
  return runtime;
}

template <class Query>
std::string query_text(Query query) {
  size_t size = 0;
  query(0, nullptr, &size);
  std::string text(size + 1, '\0');
  query(size, text.data(), nullptr);
  return text.substr(0, text.find('\0'));
}

ProgramHandle own(cl_program program, cl_int status, const char* call) {
  if (program == nullptr) {
    check(status, call, ZE_RESULT_ERROR_MODULE_BUILD_FAILURE);
  }
  return {program, cl().clReleaseProgram};
}

void require_built(const ProgramHandle& program, cl_int status) {
  if (status != CL_SUCCESS) {
    const std::string log = query_text([&](size_t size, void* text, size_t* needed) {
      cl().clGetProgramBuildInfo(program.get(), cl().device, CL_PROGRAM_BUILD_LOG, size, text,
                                 needed);
    });
    throw DriverError(
        ZE_RESULT_ERROR_MODULE_BUILD_FAILURE,
        fmt::format("the CPU runtime cannot build this SPIR-V ({})\n{}", status, log));
  }
}

void compile(const ProgramHandle& program, const char* options) {
  require_built(program, cl().clCompileProgram(program.get(), 0, nullptr, options, 0, nullptr,
                                               nullptr, nullptr, nullptr));
}

ProgramHandle compile_builtins() {
  std::string source;
  std::getline(std::ifstream(environment_variable(builtins_variable)), source, '\0');
  const char* text = source.c_str();
  cl_int status = CL_SUCCESS;
  cl_program made = cl().clCreateProgramWithSource(cl().context, 1, &text, nullptr, &status);
  ProgramHandle program = own(made, status, "clCreateProgramWithSource");
  compile(program, "-cl-std=CL2.0");
  return program;
}

ProgramHandle link_with_builtins(const ProgramHandle& program) {
  // Never released: the runtime may be gone by the time that static objects are destroyed.
  static const auto* builtins = new ProgramHandle(compile_builtins());
  compile(program, "");
  const std::array parts = {program.get(), builtins->get()};
  cl_int status = CL_SUCCESS;
  cl_program made = cl().clLinkProgram(cl().context, 0, nullptr, "", parts.size(), parts.data(),
                                       nullptr, nullptr, &status);
  ProgramHandle linked = own(made, status, "clLinkProgram");
  require_built(linked, status);
  return linked;
}

}  // namespace

void start_opencl() {
  cl();
}

CpuProgram::CpuProgram(std::string_view spirv) {
  cl_int status = CL_SUCCESS;
  cl_program made = cl().clCreateProgramWithIL(cl().context, spirv.data(), spirv.size(), &status);
  program_ = own(made, status, "clCreateProgramWithIL");
  if (spirv.find("_matrix_mad_k") != std::string::npos ||
      spirv.find("__builtin_IB_") != std::string::npos) {
    program_ = link_with_builtins(program_);
  } else {
    require_built(program_, cl().clBuildProgram(handle(), 0, nullptr, "", nullptr, nullptr));
  }
  names_ = split(query_text([&](size_t size, void* text, size_t* needed) {
                   cl().clGetProgramInfo(handle(), CL_PROGRAM_KERNEL_NAMES, size, text, needed);
                 }),
                 ';');
  std::erase(names_, "");
}

CpuKernel::CpuKernel(const CpuProgram& program, const std::string& name) {
  cl_int status = CL_SUCCESS;
  cl_kernel kernel = cl().clCreateKernel(program.handle(), name.c_str(), &status);
  check(status, "clCreateKernel", ZE_RESULT_ERROR_INVALID_KERNEL_NAME);
  kernel_ = {kernel, cl().clReleaseKernel};
  cl_uint count = 0;
  check(cl().clGetKernelInfo(kernel, CL_KERNEL_NUM_ARGS, sizeof count, &count, nullptr),
        "clGetKernelInfo");
  for (cl_uint i = 0; i < count; ++i) {
    // The runtime has no description of the arguments of SPIR-V, but refuses this for a scalar.
    is_pointer_.push_back(cl().clSetKernelArgSVMPointer(kernel, i, nullptr) == CL_SUCCESS);
  }
}

std::array<size_t, 3> CpuKernel::required_group_size() const {
  std::array<size_t, 3> size{};
  check(cl().clGetKernelWorkGroupInfo(kernel_.get(), cl().device, CL_KERNEL_COMPILE_WORK_GROUP_SIZE,
                                      sizeof size, size.data(), nullptr),
        "clGetKernelWorkGroupInfo");
  return size;
}

void CpuKernel::set_argument(size_t index, const ArgumentValue& argument) const {
  constexpr ze_result_t misfit = ZE_RESULT_ERROR_INVALID_KERNEL_ARGUMENT_SIZE;
  const std::string& value = argument.value;
  if (!is_pointer_.at(index) || value.empty()) {
    check(cl().clSetKernelArg(kernel_.get(), index, argument.bytes,
                              value.empty() ? nullptr : value.data()),
          "clSetKernelArg", misfit);
    return;
  }
  void* address = nullptr;
  if (argument.bytes != sizeof address) {
    throw DriverError(misfit, "the argument is a pointer");
  }
  std::memcpy(static_cast<void*>(&address), value.data(), value.size());
  if (address == nullptr) {
    throw DriverError(ZE_RESULT_ERROR_INVALID_ARGUMENT, "a null pointer is given as no value");
  }
  check(cl().clSetKernelArgSVMPointer(kernel_.get(), index, address), "clSetKernelArgSVMPointer");
}

void CpuKernel::run(const KernelRun& run) const {
  for (size_t i = 0; i < run.arguments.size(); ++i) {
    set_argument(i, run.arguments[i]);
  }
  std::array<size_t, 3> items{};
  std::ranges::transform(run.groups, run.group_size, items.begin(), std::multiplies());
  check(cl().clEnqueueNDRangeKernel(cl().queue, kernel_.get(), items.size(), nullptr, items.data(),
                                    run.group_size.data(), 0, nullptr, nullptr),
        "clEnqueueNDRangeKernel");
  check(cl().clFinish(cl().queue), "clFinish");
}

}  // namespace gemmbench::xe::emulator
