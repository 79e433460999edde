#pragma once

#include <string>
#include <string_view>
#include <utility>

namespace gemmbench::aie {

/// XRT's message, followed by what to do if it is one of the known failures. Its error codes are
/// the same for unrelated causes, so the text has to serve.
inline std::string with_advice(std::string message) {
  constexpr std::pair<std::string_view, std::string_view> known[] = {
      {"mmap(",
       "the NPU's buffers are locked in memory: raise the memlock limit (ulimit -l unlimited, or "
       "memlock in /etc/security/limits.conf)"},
      {"CREATE_HWCTX",
       "no hardware context is free, or the binary needs more columns than this NPU has: close "
       "other users of the NPU (xrt-smi examine --report aie-partitions lists them)"},
      {"Permission denied", "join the group that owns the device, usually render"},
      {"No such device",
       "XRT does not see the NPU: install its NPU plug-in (libxrt-npu2, or xrt-plugin-amdxdna)"},
  };
  for (const auto& [symptom, advice] : known) {
    if (message.find(symptom) != std::string::npos) {
      return message.append("; ").append(advice);
    }
  }
  return message;
}

}  // namespace gemmbench::aie
