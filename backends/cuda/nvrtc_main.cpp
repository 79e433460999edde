// NVRTC as a command, so that it runs under the limits of every compiler:
//
//     gemmbench-nvrtc [NVRTC's options] SOURCE -o CUBIN
//
// It also leaves the PTX in CUBIN.ptx.
#include <dlfcn.h>
#include <fmt/format.h>
#include <nvrtc.h>

#include <filesystem>
#include <fstream>
#include <span>
#include <vector>

#include "backends/cuda/toolkit.h"
#include "backends/support/binary_file.h"

namespace gemmbench::cuda {
namespace {

struct Nvrtc {
  SharedLibrary library = open_toolkit_library("nvrtc");
  GEMMBENCH_SYMBOL(nvrtcVersion);
  GEMMBENCH_SYMBOL(nvrtcGetErrorString);
  GEMMBENCH_SYMBOL(nvrtcCreateProgram);
  GEMMBENCH_SYMBOL(nvrtcCompileProgram);
  GEMMBENCH_SYMBOL(nvrtcGetProgramLogSize);
  GEMMBENCH_SYMBOL(nvrtcGetProgramLog);
  GEMMBENCH_SYMBOL(nvrtcGetPTXSize);
  GEMMBENCH_SYMBOL(nvrtcGetPTX);
  GEMMBENCH_SYMBOL(nvrtcGetCUBINSize);
  GEMMBENCH_SYMBOL(nvrtcGetCUBIN);

  void check(nvrtcResult result) const {
    if (result != NVRTC_SUCCESS) {
      throw std::runtime_error(nvrtcGetErrorString(result));
    }
  }

  std::pair<int, int> version() const {
    std::pair<int, int> parts;
    check(nvrtcVersion(&parts.first, &parts.second));
    return parts;
  }

  std::string fetch(nvrtcProgram program, decltype(::nvrtcGetPTXSize)* get_size,
                    decltype(::nvrtcGetPTX)* get) const {
    size_t size = 0;
    check(get_size(program, &size));
    std::string bytes(size, '\0');
    check(get(program, bytes.data()));
    return bytes;
  }
};

struct Request {
  std::string source;
  std::string output;
  std::vector<const char*> options;
};

Request parse(std::span<char*> words) {
  Request request;
  for (size_t i = 0; i < words.size(); ++i) {
    const std::string_view word = words[i];
    if (word == "-o" && i + 1 < words.size()) {
      request.output = words[++i];
    } else if (word.starts_with('-')) {
      request.options.push_back(words[i]);
    } else if (request.source.empty()) {
      request.source = word;
    } else {
      throw std::runtime_error(
          fmt::format("both {} and {} are sources; join an option to its value, as in -Ifolder",
                      request.source, word));
    }
  }
  if (request.source.empty() || request.output.empty()) {
    throw std::runtime_error("usage: gemmbench-nvrtc [OPTION...] SOURCE -o CUBIN");
  }
  return request;
}

void write(const std::string& file, std::string_view bytes) {
  if (!(std::ofstream(file, std::ios::binary) << bytes << std::flush)) {
    throw std::system_error(errno, std::generic_category(), "cannot write " + file);
  }
}

/// NVRTC opens a second library by name alone, which fails in a toolkit off the loader's path.
void load_builtins_beside(const Nvrtc& nvrtc) {
  Dl_info own{};
  if (dladdr(reinterpret_cast<void*>(nvrtc.nvrtcVersion), &own) != 0) {
    const auto [major, minor] = nvrtc.version();
    const std::string name = fmt::format("libnvrtc-builtins.so.{}.{}", major, minor);
    dlopen(std::filesystem::path(own.dli_fname).replace_filename(name).c_str(), RTLD_LAZY);
  }
}

void compile(const Nvrtc& nvrtc, Request request) {
  const std::string text = read_whole_file(request.source);
  if (nvrtc.version() >= std::pair(12, 9)) {
    // Compile times must be cold, and finding the cache starts the driver.
    request.options.push_back("--no-cache");
  }
  nvrtcProgram program = nullptr;  // The process ends with it.
  nvrtc.check(nvrtc.nvrtcCreateProgram(&program, text.c_str(), request.source.c_str(), 0, nullptr,
                                       nullptr));
  const nvrtcResult result = nvrtc.nvrtcCompileProgram(
      program, static_cast<int>(request.options.size()), request.options.data());
  const std::string log =
      nvrtc.fetch(program, nvrtc.nvrtcGetProgramLogSize, nvrtc.nvrtcGetProgramLog);
  std::fputs(log.c_str(), stderr);
  nvrtc.check(result);
  const std::string ptx = nvrtc.fetch(program, nvrtc.nvrtcGetPTXSize, nvrtc.nvrtcGetPTX);
  write(request.output + ".ptx", ptx.substr(0, ptx.find('\0')));
  write(request.output, nvrtc.fetch(program, nvrtc.nvrtcGetCUBINSize, nvrtc.nvrtcGetCUBIN));
}

void run(std::span<char*> words) {
  const Nvrtc nvrtc;
  if (words.size() == 1 && std::string_view(words[0]) == "--version") {
    fmt::print("NVRTC {}.{}\n", nvrtc.version().first, nvrtc.version().second);
  } else {
    load_builtins_beside(nvrtc);
    compile(nvrtc, parse(words));
  }
}

}  // namespace
}  // namespace gemmbench::cuda

int main(int count, char** words) {
  try {
    gemmbench::cuda::run(std::span(words, count).subspan(1));
    return 0;
  } catch (const std::exception& error) {
    std::fprintf(stderr, "gemmbench-nvrtc: error: %s\n", error.what());
    return 1;
  }
}
