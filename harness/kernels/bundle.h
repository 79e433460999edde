#pragma once

#include <filesystem>
#include <map>
#include <string>
#include <vector>

#include "harness/kernels/compiler.h"
#include "harness/kernels/tuning.h"

namespace gemmbench {

struct StoredBinary {
  std::string backend;
  std::string target;
  std::string kernel;  ///< without its configuration
  std::string key;     ///< of its compile job
  /// The hash of each source, by its path from the recipe's folder.
  std::map<std::string, std::string> sources;
  Artefact recorded;  ///< what compiling it cost
  std::string content;
};

/// Compiled binaries in one file: a line with the version and a hash of the rest, a line of JSON,
/// and the binaries. It holds no command. An entry of the on-disk cache is a bundle of one.
struct Bundle {
  std::vector<StoredBinary> binaries;
  Tuning choices;  ///< the kernel that each problem was compiled with
};

std::string serialize(const Bundle& bundle);

/// Adds a file's content to `bundle`. Throws an InputError that names a damaged or later file.
void read_bundle(const std::filesystem::path& file, Bundle& bundle);

StoredBinary store(const Artefact& artefact, std::string key);

/// Writes the binary into `folder`. The artefact has the sizes that describe the binary, and none
/// of the costs of a compile, since none ran.
Artefact restore(const StoredBinary& stored, const std::filesystem::path& folder,
                 const std::string& source);

}  // namespace gemmbench
