#pragma once

#include <fmt/format.h>
#include <level_zero/ze_ddi.h>

#include <stdexcept>

// How this driver's functions are put in the loader's tables. They leave null pointers and bad
// flags to the loader's validation layer, which is always on.
namespace gemmbench::xe::emulator {

struct DriverError : std::runtime_error {
  DriverError(ze_result_t its_result, const std::string& what)
      : std::runtime_error(what), result(its_result) {}

  ze_result_t result;
};

/// A function that throws, as one that returns a result.
template <auto Function, class... Arguments>
ze_result_t entry_point(Arguments... arguments) {
  try {
    if constexpr (std::is_void_v<decltype(Function(arguments...))>) {
      Function(arguments...);
      return ZE_RESULT_SUCCESS;
    } else {
      return Function(arguments...);
    }
  } catch (const DriverError& error) {
    fmt::print(stderr, "xe emulator: {}\n", error.what());
    return error.result;
  } catch (const std::exception& error) {
    fmt::print(stderr, "xe emulator: {}\n", error.what());
    return ZE_RESULT_ERROR_UNKNOWN;
  }
}

/// For a call that has nothing to do here.
template <class... Arguments>
ze_result_t succeed(Arguments... /*arguments*/) {
  return ZE_RESULT_SUCCESS;
}

template <class Handle>
ze_result_t destroy(Handle* handle) {
  delete handle;
  return ZE_RESULT_SUCCESS;
}

}  // namespace gemmbench::xe::emulator
