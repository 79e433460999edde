#pragma once

#include <filesystem>
#include <map>
#include <string>
#include <string_view>

namespace gemmbench::xe {

/// What a compiler made: SPIR-V, native code, or native code with its SPIR-V inside.
struct Binary {
  /// Throws a runtime_error if the bytes are neither SPIR-V nor an ELF file or archive, or are cut
  /// short.
  explicit Binary(std::string bytes);

  std::string spirv;
  /// With any IR hidden. A driver that found IR in a binary for another device would compile it
  /// afresh and call that a load.
  std::string native;

  // These three are of a zebin, and are empty for the older formats.
  std::map<std::string, std::string> code;  ///< by kernel
  std::string metadata;                     ///< YAML
  std::string build_options;

  /// Whether the SPIR-V multiplies matrices.
  bool asks_for_dpas() const;
};

Binary read_binary(const std::filesystem::path& file);

}  // namespace gemmbench::xe
