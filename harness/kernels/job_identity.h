#pragma once

#include <filesystem>
#include <set>
#include <string>

#include "backends/api/plan.h"

namespace gemmbench {

/// A hash of all that a job says.
std::string job_hash(const CompileJob& job);

/// The same without the compiler's name and the folders of absolute paths, so that it holds on
/// another machine.
std::string portable_job_hash(CompileJob job);

/// The files that a compile reads, as far as can be told without running it: those that its command
/// names, the headers and modules beside them, and all that these include.
std::set<std::filesystem::path> find_sources(const CompileJob& job);

/// A hash of the job, the content of its sources, and its compiler's version and executable.
std::string cache_key(const CompileJob& job, const std::string& compiler_version);

}  // namespace gemmbench
