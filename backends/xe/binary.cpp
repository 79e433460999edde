#include "backends/xe/binary.h"

#include <elf.h>
#include <fmt/format.h>

#include <cstring>
#include <fstream>
#include <sstream>

namespace gemmbench::xe {
namespace {

constexpr std::string_view spirv_magic = "\x03\x02\x23\x07";
constexpr std::string_view archive_magic = "!<arch>\n";

// Section types, the same in a zebin and in the ELF wrapper of the older format.
constexpr uint32_t llvm_section = 0xff000003;
constexpr uint32_t spirv_section = 0xff000009;

std::string_view slice(std::string_view bytes, uint64_t offset, uint64_t size) {
  if (offset > bytes.size() || size > bytes.size() - offset) {
    throw std::runtime_error("the binary is cut short");
  }
  return bytes.substr(offset, size);
}

template <class Record>
Record read_record(std::string_view bytes, uint64_t offset) {
  Record record;
  slice(bytes, offset, sizeof record).copy(reinterpret_cast<char*>(&record), sizeof record);
  return record;
}

std::string_view until_null(std::string_view text) {
  return text.substr(0, text.find('\0'));
}

void read_sections(Binary& binary) {
  const std::string_view bytes = binary.native;
  const auto header = read_record<Elf64_Ehdr>(bytes, 0);
  if (header.e_ident[EI_CLASS] != ELFCLASS64) {
    throw std::runtime_error("the binary is for 32-bit addresses");
  }
  const auto place = [&](uint64_t index) { return header.e_shoff + index * header.e_shentsize; };
  const auto strings = read_record<Elf64_Shdr>(bytes, place(header.e_shstrndx));
  const std::string_view names = slice(bytes, strings.sh_offset, strings.sh_size);
  for (uint64_t index = 0; index < header.e_shnum; ++index) {
    const auto section = read_record<Elf64_Shdr>(bytes, place(index));
    if (section.sh_type == SHT_NOBITS || section.sh_type == SHT_NULL) {
      continue;
    }
    const std::string_view name =
        until_null(slice(names, section.sh_name, names.size() - section.sh_name));
    const std::string_view content = slice(bytes, section.sh_offset, section.sh_size);
    constexpr std::string_view code_prefix = ".text.";
    if (name.starts_with(code_prefix)) {
      binary.code[std::string(name.substr(code_prefix.size()))] = content;
    } else if (name == ".ze_info") {
      binary.metadata = until_null(content);
    } else if (name == ".misc.buildOptions") {
      binary.build_options = until_null(content);
    } else if (section.sh_type == spirv_section) {
      binary.spirv = content;
    }
    if (section.sh_type == spirv_section || section.sh_type == llvm_section) {
      // A type of 0 marks the section as unused.
      std::memset(&binary.native[place(index) + offsetof(Elf64_Shdr, sh_type)], 0,
                  sizeof section.sh_type);
    }
  }
}

}  // namespace

Binary::Binary(std::string bytes) {
  if (bytes.starts_with(spirv_magic)) {
    spirv = std::move(bytes);
    return;
  }
  native = std::move(bytes);
  if (native.starts_with(ELFMAG)) {
    read_sections(*this);
  } else if (!native.starts_with(archive_magic)) {
    throw std::runtime_error("the binary is neither SPIR-V nor a native Xe binary");
  }
}

bool Binary::asks_for_dpas() const {
  // It is an imported function or, from newer front ends, an instruction of an extension.
  return spirv.find("_matrix_mad_k") != std::string::npos ||
         spirv.find("SPV_INTEL_subgroup_matrix_multiply_accumulate") != std::string::npos;
}

Binary read_binary(const std::filesystem::path& file) {
  const std::ifstream in(file, std::ios::binary);
  if (!in) {
    throw std::runtime_error(fmt::format("cannot read {}", file.string()));
  }
  std::ostringstream bytes;
  bytes << in.rdbuf();
  return Binary(std::move(bytes).str());
}

}  // namespace gemmbench::xe
