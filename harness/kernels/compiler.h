#pragma once

#include <cstdint>
#include <filesystem>
#include <map>
#include <optional>
#include <string>

#include "backends/api/plan.h"
#include "backends/support/child_process.h"
#include "harness/gemm/result.h"

namespace gemmbench {

/// What "{binary}" is called in a job's folder.
constexpr const char* binary_name = "kernel.bin";

/// What came of a compile job, and what it cost.
struct Artefact {
  Status status = Status::compiled;
  std::string message;  ///< the first diagnostic of a failure
  std::string log;      ///< all that the compiler printed
  std::string binary;   ///< its path
  std::string source;   ///< "compile", "prebuilt", "cache" or "bundle"
  std::string hash;
  std::string compiler_version;
  std::optional<int64_t> binary_bytes;
  std::optional<double> wall_s;
  std::optional<double> cpu_s;
  std::optional<int64_t> peak_bytes;
  std::optional<int64_t> ir_lines;
  std::optional<int64_t> ir_bytes;
  /// The NAME=NUMBER lines that the compiler left in figures.txt.
  std::map<std::string, double> figures;
};

/// Runs a job in `folder`, which it creates and leaves. IR is counted even if the compiler fails.
Artefact compile(const CompileJob& job, const std::filesystem::path& folder,
                 const ProcessLimits& limits);

/// The command that prints the version of a job's compiler; empty for a prebuilt binary.
std::vector<std::string> version_command(const CompileJob& job);
/// The line of that command's output that gives the version; empty if it fails.
std::string compiler_version(const std::vector<std::string>& command, const ProcessLimits& limits);

/// The `hash_text` of its content.
std::string hash_file(const std::filesystem::path& file);

/// Throws a system_error.
void write_file(const std::filesystem::path& file, std::string_view content);

}  // namespace gemmbench
