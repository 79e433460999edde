#include "backends/support/host_memory.h"

#include <unistd.h>

#include <algorithm>
#include <filesystem>
#include <fstream>
#include <optional>
#include <string>

namespace gemmbench {
namespace {

namespace fs = std::filesystem;

/// The number after the word `key` in a file, or its first word if `key` is empty.
std::optional<int64_t> read_number(const fs::path& file, std::string_view key = "") {
  std::ifstream in(file);
  for (std::string word; !key.empty() && in >> word && word != key;) {
  }
  int64_t number = 0;
  return in >> number ? std::optional(number) : std::nullopt;
}

}  // namespace

int64_t available_memory_bytes() {
  int64_t available = read_number("/proc/meminfo", "MemAvailable:")
                          .value_or(sysconf(_SC_PHYS_PAGES) * sysconf(_SC_PAGESIZE) / 1024) *
                      1024;
  std::ifstream groups("/proc/self/cgroup");
  for (std::string line; std::getline(groups, line);) {
    if (!line.starts_with("0::/")) {
      continue;
    }
    // A limit on any enclosing group binds too. Cached files give way, so only `anon` counts as
    // used.
    for (fs::path group = line.substr(3);; group = group.parent_path()) {
      const fs::path folder = "/sys/fs/cgroup" / group.relative_path();
      if (const auto limit = read_number(folder / "memory.max")) {
        available =
            std::min(available, *limit - read_number(folder / "memory.stat", "anon").value_or(0));
      }
      if (!group.has_relative_path()) {
        break;
      }
    }
  }
  return available;
}

namespace {

/// What a descendant shares is, as a rule, its ancestor's operands, which must count only once.
int64_t resident_bytes_from(pid_t process, bool counts_shared) {
  const fs::path folder = fs::path("/proc") / std::to_string(process);
  int64_t kibibytes = read_number(folder / "status", "VmRSS:").value_or(0);
  if (!counts_shared) {
    kibibytes -= read_number(folder / "status", "RssShmem:").value_or(0);
  }
  int64_t total = 1024 * std::max<int64_t>(kibibytes, 0);
  std::error_code gone;
  for (fs::directory_iterator thread(folder / "task", gone);
       !gone && thread != fs::directory_iterator(); thread.increment(gone)) {
    std::ifstream children(thread->path() / "children");
    for (pid_t child = 0; children >> child;) {
      total += resident_bytes_from(child, false);
    }
  }
  return total;
}

}  // namespace

int64_t resident_bytes_of_tree(pid_t process) {
  return resident_bytes_from(process, true);
}

}  // namespace gemmbench
