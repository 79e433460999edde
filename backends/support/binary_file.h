#pragma once

#include <elf.h>

#include <cstdint>
#include <filesystem>
#include <string>
#include <string_view>
#include <vector>

// Reading what a compiler wrote. No offset in such a file is trusted: each call throws a
// runtime_error if it leads outside.
namespace gemmbench {

std::string read_whole_file(const std::filesystem::path& file);

std::string_view slice(std::string_view bytes, uint64_t offset, uint64_t size);

template <class Record>
Record read_record(std::string_view bytes, uint64_t offset) {
  Record record;
  slice(bytes, offset, sizeof record).copy(reinterpret_cast<char*>(&record), sizeof record);
  return record;
}

/// The text from `offset` up to a null byte, or to the end.
std::string_view text_at(std::string_view bytes, uint64_t offset);

struct ElfSection {
  std::string_view file;
  std::string_view name;
  Elf64_Shdr header{};
  uint64_t header_offset = 0;

  /// Empty for a section that takes no room in the file.
  std::string_view content() const {
    return header.sh_type == SHT_NOBITS ? "" : slice(file, header.sh_offset, header.sh_size);
  }
};

/// Those of a 64-bit ELF file that are in use. They are views of `file`.
std::vector<ElfSection> elf_sections(std::string_view file);

}  // namespace gemmbench
