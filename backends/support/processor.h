#pragma once

#include <cstdint>
#include <string>

namespace gemmbench {

/// The model name, or the architecture where Linux gives none.
std::string processor_name();

/// Such as "x86_64".
std::string processor_architecture();

/// The sum over the distinct last-level caches of the processors that this process may use.
int64_t last_level_cache_bytes();

/// Under OMP_PROC_BIND, OpenMP pins the first thread to one processor before main, and every child
/// process would inherit that. This gives the calling thread all of OpenMP's processors back.
void undo_openmp_binding();

}  // namespace gemmbench
