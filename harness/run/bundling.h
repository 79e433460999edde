#pragma once

#include <filesystem>
#include <span>
#include <vector>

#include "harness/kernels/bundle.h"
#include "harness/run/case.h"

// Between a run's cases and a bundle's binaries.
namespace gemmbench {

/// The sources of one of a case's jobs that are the kernel's own. Those of the toolchain rightly
/// differ between machines.
std::vector<std::filesystem::path> own_sources(const Case& planned, size_t job);

/// Adds the binary of one of a case's jobs, unless the bundle has it already.
void add_to_bundle(const Case& planned, size_t job, const Artefact& artefact, Bundle& bundle);

/// Throws an InputError unless the bundle serves a backend of the run, and each that it serves on
/// the run's target.
void require_target(const Bundle& bundle, std::span<const Case> cases);

bool serves_backend(const Bundle& bundle, const std::string& backend);

/// Writes the binary of one of a case's jobs into `folder`. It is a compile error if the bundle has
/// none, or if a source that is on this machine differs from the one that was compiled.
Artefact take_from_bundle(const Bundle& bundle, const Case& planned, size_t job,
                          const std::filesystem::path& folder);

}  // namespace gemmbench
