#pragma once

#include <sys/types.h>

#include <cstdint>

namespace gemmbench {

/// What can be allocated without swapping, within this process's control group.
int64_t available_memory_bytes();

/// The resident memory of a process and of all its descendants.
int64_t resident_bytes_of_tree(pid_t process);

}  // namespace gemmbench
