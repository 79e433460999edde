// Takes the place of the C library's calls, so that the NPU's paths lead into STAND_IN_ROOT and its
// descriptor to the stand-in. The library's headers are left out, as they declare these otherwise.

#include <dlfcn.h>

#include <cerrno>
#include <cstdint>
#include <cstdlib>
#include <cstring>
#include <string_view>
#include <vector>

#include "tests/backends/aie/stand_in_driver/driver.h"

namespace {

namespace stand_in = gemmbench::stand_in;

/// A path, moved into the stand-in's folder if it is one of the NPU's.
class Path {
 public:
  explicit Path(std::string_view path) {
    if (path.starts_with("/sys/bus") || path.starts_with("/sys/class/accel") ||
        path.starts_with("/sys/devices/pci") || path.starts_with("/dev/accel")) {
      const std::string_view root = std::getenv("STAND_IN_ROOT");
      text_.assign(root.begin(), root.end());
    }
    text_.insert(text_.end(), path.begin(), path.end());
    text_.push_back('\0');
  }

  const char* get() const { return text_.data(); }

 private:
  std::vector<char> text_;
};

template <typename Result, typename... Arguments>
Result call_real(const char* name, Arguments... arguments) {
  return reinterpret_cast<Result (*)(Arguments...)>(dlsym(RTLD_NEXT, name))(arguments...);
}

int fail(int code) {
  errno = code;
  return -1;
}

}  // namespace

// Each has a name of its own here, and the library's in the symbol table.
#define REPLACES(name) __asm__(name) __attribute__((visibility("default")))

int open_file(const char* path, int flags, unsigned mode) REPLACES("open");
int open_below(int folder, const char* path, int flags, unsigned mode) REPLACES("openat");
void* open_stream(const char* path, const char* mode) REPLACES("fopen");
void* open_large_stream(const char* path, const char* mode) REPLACES("fopen64");
void* open_folder(const char* path) REPLACES("opendir");
int file_status(const char* path, void* status) REPLACES("stat");
int link_status(const char* path, void* status) REPLACES("lstat");
int64_t read_link(const char* path, char* target, size_t size) REPLACES("readlink");
char* resolve(const char* path, char* resolved) REPLACES("realpath");
int control(int descriptor, unsigned long request, void* argument) REPLACES("ioctl");
void* map(void* address, size_t size, int protection, int flags, int descriptor, int64_t offset)
    REPLACES("mmap");

int open_file(const char* path, int flags, unsigned mode) {
  if (std::string_view(path).starts_with("/dev/accel/")) {
    return stand_in::has_fault("permission") ? fail(EACCES) : stand_in::open_device();
  }
  return call_real<int>("open", Path(path).get(), flags, mode);
}

int open_below(int folder, const char* path, int flags, unsigned mode) {
  return call_real<int>("openat", folder, Path(path).get(), flags, mode);
}

void* open_stream(const char* path, const char* mode) {
  return open_large_stream(path, mode);
}

void* open_large_stream(const char* path, const char* mode) {
  return call_real<void*>("fopen64", Path(path).get(), mode);
}

void* open_folder(const char* path) {
  return call_real<void*>("opendir", Path(path).get());
}

int file_status(const char* path, void* status) {
  return call_real<int>("stat", Path(path).get(), status);
}

int link_status(const char* path, void* status) {
  return call_real<int>("lstat", Path(path).get(), status);
}

int64_t read_link(const char* path, char* target, size_t size) {
  return call_real<int64_t>("readlink", Path(path).get(), target, size);
}

char* resolve(const char* path, char* resolved) {
  char* found = call_real<char*>("realpath", Path(path).get(), resolved);
  const std::string_view root = std::getenv("STAND_IN_ROOT");
  if (found != nullptr && std::string_view(found).starts_with(root)) {
    std::memmove(found, found + root.size(), std::strlen(found) - root.size() + 1);
  }
  return found;
}

int control(int descriptor, unsigned long request, void* argument) {
  if (!stand_in::is_device(descriptor)) {
    return call_real<int>("ioctl", descriptor, request, argument);
  }
  const int error = stand_in::answer(request, argument);
  return error == 0 ? 0 : fail(error);
}

/// The tests must not depend on the real memlock limit, so nothing is locked.
void* map(void* address, size_t size, int protection, int flags, int descriptor, int64_t offset) {
  constexpr int locked = 0x2000;
  if ((flags & locked) != 0 && stand_in::has_fault("memlock")) {
    return reinterpret_cast<void*>(static_cast<intptr_t>(fail(EAGAIN)));
  }
  return call_real<void*>("mmap", address, size, protection, flags & ~locked, descriptor, offset);
}
