#pragma once

#include <filesystem>
#include <string>
#include <vector>

// Where the program's parts are. All is relative to the executable, so an installation can move.
namespace gemmbench {

std::filesystem::path executable_path();
std::filesystem::path module_dir();
std::filesystem::path data_dir();

/// The user's own folder for what can be made again: $XDG_CACHE_HOME/gemmbench or
/// ~/.cache/gemmbench.
std::filesystem::path cache_dir();

/// The backends that were built.
std::vector<std::string> installed_backends();

/// The module for a name or path. Throws an InputError that suggests the nearest name.
std::filesystem::path find_module(const std::string& backend);

}  // namespace gemmbench
