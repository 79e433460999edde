#include "backends/xe/binary.h"

#include <cstring>
#include <stdexcept>

#include "backends/support/binary_file.h"

namespace gemmbench::xe {
namespace {

constexpr std::string_view spirv_magic = "\x03\x02\x23\x07";
constexpr std::string_view archive_magic = "!<arch>\n";

// Section types, the same in a zebin and in the ELF wrapper of the older format.
constexpr uint32_t llvm_section = 0xff000003;
constexpr uint32_t spirv_section = 0xff000009;

void read_sections(Binary& binary) {
  const std::string_view bytes = binary.native;
  for (const auto& [name, section, header_offset] : elf_sections(bytes)) {
    if (section.sh_type == SHT_NOBITS) {
      continue;
    }
    const std::string_view content = slice(bytes, section.sh_offset, section.sh_size);
    constexpr std::string_view code_prefix = ".text.";
    if (name.starts_with(code_prefix)) {
      binary.code[std::string(name.substr(code_prefix.size()))] = content;
    } else if (name == ".ze_info") {
      binary.metadata = text_at(content, 0);
    } else if (name == ".misc.buildOptions") {
      binary.build_options = text_at(content, 0);
    } else if (section.sh_type == spirv_section) {
      binary.spirv = content;
    }
    if (section.sh_type == spirv_section || section.sh_type == llvm_section) {
      // A type of 0 marks the section as unused.
      std::memset(&binary.native[header_offset + offsetof(Elf64_Shdr, sh_type)], 0,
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
  return Binary(read_whole_file(file));
}

}  // namespace gemmbench::xe
