#pragma once

#include <filesystem>
#include <optional>
#include <string>

#include "harness/kernels/compiler.h"

namespace gemmbench {

/// Binaries of earlier runs, one file for each key. Any number of runs may share it: an entry
/// appears whole or not at all, and one that is damaged counts as absent.
class BinaryCache {
 public:
  explicit BinaryCache(std::filesystem::path root) : root_(std::move(root)) {}

  /// Copies the binary into `folder`, if there is one.
  std::optional<Artefact> find(const std::string& key, const std::filesystem::path& folder) const;
  /// A cache that cannot be written only costs later runs a compile.
  void add(const std::string& key, const Artefact& artefact) const;

 private:
  std::filesystem::path root_;
};

}  // namespace gemmbench
