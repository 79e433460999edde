#include "backends/support/binary_file.h"

#include <cerrno>
#include <fstream>
#include <sstream>
#include <stdexcept>
#include <system_error>

namespace gemmbench {

std::string read_whole_file(const std::filesystem::path& file) {
  const std::ifstream in(file, std::ios::binary);
  if (!in) {
    throw std::system_error(errno, std::generic_category(), "cannot read " + file.string());
  }
  return (std::ostringstream() << in.rdbuf()).str();
}

std::string_view slice(std::string_view bytes, uint64_t offset, uint64_t size) {
  if (offset > bytes.size() || size > bytes.size() - offset) {
    throw std::runtime_error("the binary is cut short or damaged");
  }
  return bytes.substr(offset, size);
}

std::string_view text_at(std::string_view bytes, uint64_t offset) {
  const std::string_view rest = slice(bytes, offset, bytes.size() - offset);
  return rest.substr(0, rest.find('\0'));
}

std::vector<ElfSection> elf_sections(std::string_view file) {
  const auto header = read_record<Elf64_Ehdr>(file, 0);
  if (header.e_ident[EI_CLASS] != ELFCLASS64) {
    throw std::runtime_error("the binary is for 32-bit addresses");
  }
  const auto place = [&](uint64_t index) { return header.e_shoff + index * header.e_shentsize; };
  const auto strings = read_record<Elf64_Shdr>(file, place(header.e_shstrndx));
  const std::string_view names = slice(file, strings.sh_offset, strings.sh_size);
  std::vector<ElfSection> sections;
  for (uint64_t index = 0; index < header.e_shnum; ++index) {
    if (const auto section = read_record<Elf64_Shdr>(file, place(index));
        section.sh_type != SHT_NULL) {
      sections.push_back({file, text_at(names, section.sh_name), section, place(index)});
    }
  }
  return sections;
}

}  // namespace gemmbench
