#include "backends/cuda/cubin.h"

#include <algorithm>
#include <array>
#include <stdexcept>

#include "backends/support/binary_file.h"

namespace gemmbench::cuda {
namespace {

constexpr size_t instruction_bytes = 16;
constexpr size_t max_parameters = 1 << 15;

// Records in the .nv.info sections.
constexpr uint8_t sized_record = 4;
constexpr uint8_t frame_size = 0x11;
constexpr uint8_t parameter_info = 0x17;
constexpr uint8_t register_count = 0x2f;
constexpr uint8_t wide_parameter_info = 0x45;

/// An instruction's low 12 bits are its operation and the kinds of its operands.
bool is_matrix_instruction(uint16_t low_bits) {
  constexpr std::array<uint16_t, 6> warp_wide = {0x236, 0x237, 0x23c, 0x23d, 0x23f, 0x27a};
  constexpr std::array<uint16_t, 8> group_wide = {0x9f0, 0xdf0, 0x9f1, 0xdf1,
                                                  0x9f2, 0xdf2, 0x9f3, 0xdf3};
  constexpr std::array<uint16_t, 2> tensor_memory = {0x5ea, 0x9ea};
  const auto in = [&](const auto& list) { return std::ranges::count(list, low_bits & 0xfff) > 0; };
  return in(warp_wide) || in(group_wide) || in(tensor_memory);
}

void count_instructions(std::string_view code, KernelImage& kernel) {
  constexpr uint16_t padding = 0x918;
  for (size_t at = 0; at + instruction_bytes <= code.size(); at += instruction_bytes) {
    const auto low_bits = read_record<uint16_t>(code, at);
    kernel.instructions += (low_bits & 0xfff) != padding ? 1 : 0;
    kernel.matrix_instructions += is_matrix_instruction(low_bits) ? 1 : 0;
  }
}

template <class Visit>
void for_each_record(std::string_view info, Visit visit) {
  for (size_t at = 0; at < info.size(); at += 4) {
    if (read_record<uint8_t>(info, at) == sized_record) {
      const auto size = read_record<uint16_t>(info, at + 2);
      visit(read_record<uint8_t>(info, at + 1), slice(info, at + 4, size));
      at += size;
    }
  }
}

void read_parameters(std::string_view info, KernelImage& kernel) {
  for_each_record(info, [&](uint8_t kind, std::string_view value) {
    if (kind == parameter_info || kind == wide_parameter_info) {
      const size_t index = read_record<uint16_t>(value, 4) % max_parameters;
      kernel.parameter_bytes.resize(std::max(kernel.parameter_bytes.size(), index + 1));
      kernel.parameter_bytes[index] = kind == parameter_info ? read_record<uint32_t>(value, 8) >> 18
                                                             : read_record<uint16_t>(value, 8);
    }
  });
}

}  // namespace

std::optional<std::map<std::string, KernelImage>> read_cubin(const std::string& file) {
  const std::string bytes = read_whole_file(file);
  if (!bytes.starts_with(ELFMAG)) {
    return std::nullopt;
  }
  if (read_record<Elf64_Ehdr>(bytes, 0).e_machine != EM_CUDA) {
    throw std::runtime_error("the binary is not for an NVIDIA GPU; with nvcc, pass -cubin");
  }
  const std::vector<ElfSection> all = elf_sections(bytes);
  std::map<std::string, ElfSection> sections;  // One that is absent reads as empty.
  for (const ElfSection& section : all) {
    sections[std::string(section.name)] = section;
  }
  std::map<std::string, KernelImage> kernels;
  constexpr std::string_view code = ".text.";
  for (const ElfSection& section : all) {
    if (section.name.starts_with(code)) {
      const std::string name(section.name.substr(code.size()));
      count_instructions(section.content(), kernels[name]);
      read_parameters(sections[".nv.info." + name].content(), kernels[name]);
      kernels[name].shared_bytes =
          static_cast<int64_t>(sections[".nv.shared." + name].header.sh_size);
    }
  }
  for_each_record(sections[".nv.info"].content(), [&](uint8_t kind, std::string_view value) {
    if (kind != register_count && kind != frame_size) {
      return;
    }
    const auto symbol = read_record<Elf64_Sym>(sections[".symtab"].content(),
                                               read_record<uint32_t>(value, 0) * sizeof(Elf64_Sym));
    const auto found =
        kernels.find(std::string(text_at(sections[".strtab"].content(), symbol.st_name)));
    if (found != kernels.end() && kind == register_count) {
      found->second.registers = read_record<uint32_t>(value, 4);
    } else if (found != kernels.end()) {
      found->second.stack_words = read_record<uint32_t>(value, 4) / 4;
    }
  });
  return kernels;
}

}  // namespace gemmbench::cuda
