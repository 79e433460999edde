#pragma once

#include <filesystem>
#include <string>
#include <vector>

namespace gemmbench::testing {

/// A file in the folder of reference data, which may be absent: see SKIP_WITHOUT_SHARED_DATA.
std::filesystem::path shared_path(const std::string& relative);
std::filesystem::path source_path(const std::string& relative);
std::filesystem::path build_path(const std::string& relative);

std::string read_text(const std::filesystem::path& file);
void write_text(const std::filesystem::path& file, const std::string& text);

/// The cells of a comma-separated file without quotes, header included.
std::vector<std::vector<std::string>> read_plain_csv(const std::filesystem::path& file);

/// A fresh folder, removed with its owner.
class Scratch {
 public:
  Scratch();
  Scratch(const Scratch&) = delete;
  Scratch& operator=(const Scratch&) = delete;
  ~Scratch();

  const std::filesystem::path& path() const { return path_; }
  std::filesystem::path operator/(const std::string& name) const { return path_ / name; }

 private:
  std::filesystem::path path_;
};

}  // namespace gemmbench::testing

#define SKIP_WITHOUT_SHARED_DATA()                                           \
  if (!std::filesystem::exists(::gemmbench::testing::shared_path("data"))) { \
    GTEST_SKIP() << "no reference data: set GEMMBENCH_SHARED_DIR in CMake";  \
  }
