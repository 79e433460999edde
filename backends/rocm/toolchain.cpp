#include "backends/rocm/toolchain.h"

#include <fmt/format.h>
#include <unistd.h>

#include <charconv>
#include <filesystem>

#include "backends/support/listing.h"
#include "backends/support/shared_library.h"
#include "harness/gemm/errors.h"
#include "harness/gemm/text.h"

namespace gemmbench::rocm {
namespace {

namespace fs = std::filesystem;

bool is_on_path(const std::string& name) {
  return std::ranges::any_of(split(environment_variable("PATH"), ':'), [&](const fs::path& folder) {
    return access((folder / name).c_str(), X_OK) == 0;
  });
}

/// The release that we test with comes first, then ROCm's own, then any other.
std::string find_llvm_program(const std::string& name, const char* variable) {
  if (std::string chosen = environment_variable(variable); !chosen.empty()) {
    return chosen;
  }
  std::vector<std::string> candidates = {name + "-22"};
  for (const std::string& root : rocm_roots()) {
    candidates.push_back(fmt::format("{}/llvm/bin/{}", root, name));
  }
  for (const char* suffix : {"-24", "-23", "-21", "-20", "-19", ""}) {
    candidates.push_back(name + suffix);
  }
  const auto found = std::ranges::find_if(candidates, is_on_path);
  return found == candidates.end() ? "" : *found;
}

/// An instruction is a line like "\ts_endpgm    // 000000001900: BF810000".
std::vector<AssemblyLine> parse_listing(const std::string& listing) {
  std::vector<AssemblyLine> lines;
  for (const std::string& line : split(listing, '\n')) {
    if (const size_t comment = line.find("// "); comment != std::string::npos) {
      AssemblyLine& added =
          lines.emplace_back(AssemblyLine{0, std::string(trim(line.substr(0, comment)))});
      std::from_chars(&line[comment + 3], line.data() + line.size(), added.address, 16);
    }
  }
  return lines;
}

}  // namespace

std::vector<std::string> rocm_roots() {
  const std::string chosen = environment_variable("ROCM_PATH");
  return chosen.empty() ? std::vector<std::string>{"/opt/rocm"}
                        : std::vector<std::string>{chosen, "/opt/rocm"};
}

const std::string& find_clang() {
  static const std::string found = find_llvm_program("clang", "GEMMBENCH_HIP_CLANG");
  // Without one, each compile fails with a message that names what to install.
  static const std::string wanted = "clang-22";
  return found.empty() ? wanted : found;
}

const std::string& find_objdump() {
  static const std::string found = find_llvm_program("llvm-objdump", "GEMMBENCH_HIP_OBJDUMP");
  return found;
}

std::span<const AssemblyLine> Assembly::lines_of(const KernelInfo& kernel) const {
  const auto at = [&](uint64_t address) {
    return std::ranges::lower_bound(lines, address, {}, &AssemblyLine::address);
  };
  // Hand-written assembly often gives its symbol no size.
  return {at(kernel.code_begin),
          kernel.code_end > kernel.code_begin ? at(kernel.code_end) : lines.end()};
}

Assembly disassemble(const CodeObject& code) {
  if (find_objdump().empty()) {
    throw Unsupported("reading the code needs llvm-objdump: install llvm-22");
  }
  Assembly assembly{listing_of(code.elf, "kernel.hsaco", {find_objdump(), "-d"}, 0)};
  assembly.lines = parse_listing(assembly.listing);
  return assembly;
}

}  // namespace gemmbench::rocm
