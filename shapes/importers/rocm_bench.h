#pragma once

#include <optional>
#include <string_view>

#include "shapes/importers/flags.h"
#include "shapes/importers/tally.h"

namespace gemmbench {

/// Commands of rocblas-bench, hipblas-bench and hipblaslt-bench, which the libraries also log.
std::optional<std::string_view> find_rocm_command(std::string_view line);
std::string rocm_command_essence(std::string_view call);
void read_rocm_command(std::string_view call, Reading& reading);

/// Their profiles, which are also their --yaml input: "- { rocblas_function: ..., M: 128, ... }".
std::optional<std::string_view> find_rocm_profile(std::string_view line);
void read_rocm_profile(std::string_view call, Reading& reading);

/// The flags and keys of all of them, and one call's keys from YAML in any style.
const FlagTable& rocm_flags();
void read_rocm_keys(const Flags& flags, Reading& reading);

}  // namespace gemmbench
