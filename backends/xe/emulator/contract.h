#pragma once

#include <string_view>

// What the backend and the emulator's driver agree on. They meet only through the loader.
namespace gemmbench::xe::emulator {

constexpr std::string_view library_name = "libze_gemmbench_cpu.so";
constexpr std::string_view device_name = "gemmbench CPU emulator";

/// Environment variables: the paths of the OpenCL runtime and of builtins.cl.
constexpr const char* runtime_variable = "GEMMBENCH_XE_OPENCL_LIBRARY";
constexpr const char* builtins_variable = "GEMMBENCH_XE_BUILTINS";

}  // namespace gemmbench::xe::emulator
