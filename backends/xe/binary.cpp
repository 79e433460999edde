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

/// Intel's compilers take a module that ends early for one without kernels, or exit.
void require_whole(std::string_view spirv) {
  constexpr size_t header_bytes = 20;
  constexpr uint32_t op_function = 54;
  constexpr uint32_t op_function_end = 56;
  bool after_function = false;
  for (size_t at = header_bytes; at < spirv.size();) {
    const auto first_word = read_record<uint32_t>(spirv, at);
    const size_t bytes = size_t{4} * (first_word >> 16);
    if (bytes == 0 || bytes > spirv.size() - at) {
      after_function = false;
      break;
    }
    const uint32_t op = first_word & 0xffff;
    after_function = op == op_function_end || (after_function && op != op_function);
    at += bytes;
  }
  if (!after_function) {
    throw std::runtime_error("the SPIR-V is cut short or damaged, or holds no function");
  }
}

void read_sections(Binary& binary) {
  for (const ElfSection& each : elf_sections(binary.native)) {
    const auto& [file, name, section, header_offset] = each;
    const std::string_view content = each.content();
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
    require_whole(bytes);
    spirv = std::move(bytes);
    return;
  }
  native = std::move(bytes);
  if (native.starts_with(ELFMAG)) {
    read_sections(*this);
    // The older format's wrapper has a type in the range that ELF leaves to processors.
    if (metadata.empty() && read_record<Elf64_Ehdr>(native, 0).e_type < ET_LOPROC) {
      throw std::runtime_error("the binary is an ELF file, but holds no Xe kernel");
    }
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
