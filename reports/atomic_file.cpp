#include "reports/atomic_file.h"

#include <fcntl.h>
#include <fmt/format.h>
#include <sys/stat.h>
#include <unistd.h>

#include <cerrno>
#include <random>
#include <system_error>

#include "harness/gemm/errors.h"

namespace gemmbench {
namespace {

namespace fs = std::filesystem;

int checked(int result) {
  if (result < 0) {
    throw std::system_error(errno, std::generic_category());
  }
  return result;
}

class OpenFile {
 public:
  OpenFile(const fs::path& path, int flags)
      : descriptor_(checked(open(path.c_str(), flags | O_CLOEXEC, 0666))) {}
  OpenFile(const OpenFile&) = delete;
  OpenFile& operator=(const OpenFile&) = delete;
  ~OpenFile() { close(descriptor_); }

  void write_all(std::string_view content) const {
    while (!content.empty()) {
      const ssize_t written = write(descriptor_, content.data(), content.size());
      if (written >= 0) {
        content.remove_prefix(written);
      } else if (errno != EINTR) {
        checked(-1);
      }
    }
  }

  void sync() const { checked(fsync(descriptor_)); }

 private:
  int descriptor_;
};

/// A new file beside `target`, which is removed unless it takes the target's place.
class Draft {
 public:
  explicit Draft(const fs::path& target)
      : target_(target),
        path_(target.parent_path() / fmt::format(".gemmbench-{:08x}.tmp", std::random_device()())),
        file_(path_, O_WRONLY | O_CREAT | O_EXCL) {}
  Draft(const Draft&) = delete;
  Draft& operator=(const Draft&) = delete;
  ~Draft() { unlink(path_.c_str()); }

  void write(std::string_view content) const {
    if (fs::exists(target_)) {
      std::error_code ignored;  // Some file systems have no permissions.
      fs::permissions(path_, fs::status(target_).permissions(), ignored);
    }
    file_.write_all(content);
    file_.sync();
  }

  void publish() const {
    fs::rename(path_, target_);
    // Not every file system can sync a folder, and the file is whole either way.
    const int folder = open(target_.parent_path().c_str(), O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    if (folder >= 0) {
      fsync(folder);
      close(folder);
    }
  }

 private:
  fs::path target_;
  fs::path path_;
  OpenFile file_;
};

/// Where a chain of links ends, whether or not that file exists. fs::exists has refused loops.
fs::path follow_links(fs::path file) {
  while (fs::is_symlink(file)) {
    file = file.parent_path() / fs::read_symlink(file);
  }
  return fs::absolute(file);
}

/// Whether `file` is a pipe or a device. Throws if it exists and cannot be written.
bool is_stream(const fs::path& file) {
  if (!fs::exists(file)) {
    return false;
  }
  if (fs::is_directory(file)) {
    throw std::system_error(std::make_error_code(std::errc::is_a_directory));
  }
  checked(access(file.c_str(), W_OK));
  return !fs::is_regular_file(file);
}

[[noreturn]] void refuse(const fs::path& file, const std::system_error& error) {
  const bool no_folder = error.code() == std::errc::no_such_file_or_directory;
  throw InputError(fmt::format("cannot write {}: {}", file.string(),
                               no_folder ? "its folder does not exist" : error.code().message()));
}

}  // namespace

void check_replaceable(const fs::path& file) {
  try {
    if (!is_stream(file)) {
      // One byte needs a block, so a disk that is full already shows now.
      Draft(follow_links(file)).write("\n");
    }
  } catch (const std::system_error& error) {
    refuse(file, error);
  }
}

void replace_file(const fs::path& file, std::string_view content) {
  try {
    if (is_stream(file)) {
      OpenFile(file, O_WRONLY).write_all(content);
      return;
    }
    const Draft draft(follow_links(file));
    draft.write(content);
    draft.publish();
  } catch (const std::system_error& error) {
    refuse(file, error);
  }
}

}  // namespace gemmbench
