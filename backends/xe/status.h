#pragma once

#include <level_zero/ze_api.h>

#include <string>
#include <string_view>

namespace gemmbench::xe {

/// "ZE_RESULT_ERROR_INVALID_KERNEL_NAME (0x78000011)", for codes newer than our headers too.
std::string to_string(ze_result_t result);

/// Unless `result` is success, throws an OutOfMemory or a runtime_error that names the call and the
/// code, followed by `detail`.
void check(ze_result_t result, std::string_view call, std::string_view detail = "");

}  // namespace gemmbench::xe
