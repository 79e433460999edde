#include "backends/support/processor.h"

#include <fmt/format.h>
#include <omp.h>
#include <sched.h>
#include <sys/utsname.h>

#include <filesystem>
#include <fstream>
#include <set>
#include <vector>

#include "backends/support/sysfs.h"
#include "harness/gemm/text.h"

namespace gemmbench {
namespace {

/// For systems that hide the caches. Too much only makes a flush slower; too little spoils it.
constexpr int64_t assumed_cache_bytes = int64_t{64} << 20;

/// Linux numbers a processor's caches from the first level outwards.
std::filesystem::path last_cache_folder(int processor) {
  std::filesystem::path last;
  for (int index = 0;; ++index) {
    const auto folder =
        fmt::format("/sys/devices/system/cpu/cpu{}/cache/index{}", processor, index);
    if (sysfs::value(folder + "/size").empty()) {
      return last;
    }
    last = folder;
  }
}

}  // namespace

std::string processor_architecture() {
  utsname system{};
  uname(&system);
  return system.machine;
}

std::string processor_name() {
  std::ifstream cpuinfo("/proc/cpuinfo");
  for (std::string line; std::getline(cpuinfo, line);) {
    if (line.starts_with("model name")) {
      return std::string(trim(std::string_view(line).substr(line.find(':') + 1)));
    }
  }
  return processor_architecture();
}

void undo_openmp_binding() {
  cpu_set_t all{};
  for (int place = 0; place < omp_get_num_places(); ++place) {
    std::vector<int> processors(omp_get_place_num_procs(place));
    omp_get_place_proc_ids(place, processors.data());
    for (const int processor : processors) {
      CPU_SET(processor, &all);
    }
  }
  if (CPU_COUNT(&all) > 0) {
    sched_setaffinity(0, sizeof all, &all);
  }
}

int64_t last_level_cache_bytes() {
  cpu_set_t usable{};
  sched_getaffinity(0, sizeof usable, &usable);
  std::set<std::string> seen;
  int64_t total = 0;
  for (int processor = 0; processor < CPU_SETSIZE; ++processor) {
    const auto folder = CPU_ISSET(processor, &usable) ? last_cache_folder(processor) : "";
    if (!folder.empty() && seen.insert(sysfs::value(folder / "shared_cpu_list")).second) {
      total += parse_bytes(sysfs::value(folder / "size"), "the size of a cache");
    }
  }
  return total > 0 ? total : assumed_cache_bytes;
}

}  // namespace gemmbench
