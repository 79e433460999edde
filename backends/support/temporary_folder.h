#pragma once

#include <fcntl.h>
#include <sys/file.h>
#include <sys/stat.h>

#include <cerrno>
#include <cstdlib>
#include <filesystem>
#include <string>
#include <system_error>

#include "backends/support/file_descriptor.h"

namespace gemmbench {

/// A fresh folder that only this user can enter, removed with its owner. It is locked meanwhile, by
/// which `remove_abandoned` tells it from one whose owner was killed.
class TemporaryFolder {
 public:
  explicit TemporaryFolder(
      const std::filesystem::path& parent = std::filesystem::temp_directory_path()) {
    // Another run may take it for abandoned in the instant before it is locked.
    while (!std::filesystem::exists(path_)) {
      std::string name = std::filesystem::absolute(parent / prefix) += "XXXXXX";
      if (mkdtemp(name.data()) == nullptr) {
        throw std::system_error(errno, std::generic_category(),
                                "cannot make a folder in " + parent.string());
      }
      path_ = name;
      lock_ = open_folder(path_);
      flock(lock_.get(), LOCK_EX);
    }
  }
  TemporaryFolder(const TemporaryFolder&) = delete;
  TemporaryFolder& operator=(const TemporaryFolder&) = delete;
  ~TemporaryFolder() {
    std::error_code ignored;
    std::filesystem::remove_all(path_, ignored);
  }

  const std::filesystem::path& path() const { return path_; }
  std::filesystem::path operator/(const std::string& name) const { return path_ / name; }

  /// Removes what this user's killed processes have left in the system's temporary folder.
  static void remove_abandoned() {
    namespace fs = std::filesystem;
    std::error_code error;
    for (fs::directory_iterator entry(fs::temp_directory_path(error), error);
         entry != fs::directory_iterator(); entry.increment(error)) {
      if (!entry->path().filename().string().starts_with(prefix)) {
        continue;
      }
      const FileDescriptor folder = open_folder(entry->path());
      struct stat status{};
      if (fstat(folder.get(), &status) == 0 && status.st_uid == geteuid() &&
          flock(folder.get(), LOCK_EX | LOCK_NB) == 0) {
        fs::remove_all(entry->path(), error);
      }
    }
  }

 private:
  static constexpr const char* prefix = "gemmbench-scratch.";

  static FileDescriptor open_folder(const std::filesystem::path& path) {
    return FileDescriptor(open(path.c_str(), O_RDONLY | O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC));
  }

  std::filesystem::path path_;
  FileDescriptor lock_;
};

}  // namespace gemmbench
