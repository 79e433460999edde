#pragma once

#include <algorithm>
#include <filesystem>
#include <fstream>
#include <string>
#include <vector>

// What Linux says of the hardware. A file or folder that is absent reads as empty.
namespace gemmbench::sysfs {

inline std::string value(const std::filesystem::path& file) {
  std::string line;
  std::getline(std::ifstream(file), line);
  return line;
}

/// In the order of their names.
inline std::vector<std::filesystem::path> entries(const std::filesystem::path& folder) {
  std::error_code absent;
  std::vector<std::filesystem::path> all(std::filesystem::directory_iterator(folder, absent), {});
  std::ranges::sort(all);
  return all;
}

}  // namespace gemmbench::sysfs
