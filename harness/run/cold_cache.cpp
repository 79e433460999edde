#include "harness/run/cold_cache.h"

#include <cstdint>
#include <vector>

#if defined(__x86_64__)
#include <cpuid.h>
#endif

namespace gemmbench {
namespace {

constexpr size_t line_bytes = 64;

template <class Flush>
void for_each_line(std::span<const std::byte> memory, Flush flush) {
  const auto begin = reinterpret_cast<uintptr_t>(memory.data());
  for (uintptr_t line = begin / line_bytes * line_bytes; line < begin + memory.size();
       line += line_bytes) {
    flush(line);
  }
}

}  // namespace

#if defined(__x86_64__)

void evict_from_caches(std::span<const std::byte> memory) {
  static const bool unordered_flush = [] {
    unsigned int a = 0;
    unsigned int b = 0;
    unsigned int c = 0;
    unsigned int d = 0;
    return __get_cpuid_count(7, 0, &a, &b, &c, &d) != 0 && (b & bit_CLFLUSHOPT) != 0;
  }();
  if (unordered_flush) {
    for_each_line(memory, [](uintptr_t line) {
      asm volatile("clflushopt (%0)" ::"r"(line) : "memory");
    });
  } else {
    for_each_line(memory, [](uintptr_t line) {
      asm volatile("clflush (%0)" ::"r"(line) : "memory");
    });
  }
  asm volatile("mfence" ::: "memory");
}

#elif defined(__aarch64__)

void evict_from_caches(std::span<const std::byte> memory) {
  for_each_line(memory, [](uintptr_t line) {
    asm volatile("dc civac, %0" ::"r"(line) : "memory");
  });
  asm volatile("dsb ish" ::: "memory");
}

#else

// With no instruction for it, other data must push the operands out.
void evict_from_caches(std::span<const std::byte> /*memory*/) {
  static std::vector<std::byte> other(size_t{128} << 20);
  for_each_line(other, [](uintptr_t line) { *reinterpret_cast<volatile char*>(line) = 1; });
}

#endif

}  // namespace gemmbench
