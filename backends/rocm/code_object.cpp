#include "backends/rocm/code_object.h"

#include <fmt/format.h>

#include <map>
#include <nlohmann/json.hpp>
#include <utility>

#include "backends/rocm/targets.h"
#include "backends/support/binary_file.h"
#include "harness/gemm/text.h"

namespace gemmbench::rocm {
namespace {

constexpr std::string_view bundle_magic = "__CLANG_OFFLOAD_BUNDLE__";
constexpr uint32_t metadata_note = 32;
constexpr uint64_t max_image_bytes = uint64_t{1} << 31;

[[noreturn]] void refuse(std::string_view why) {
  throw std::runtime_error(fmt::format("the binary is not a usable AMDGPU code object: {}", why));
}

/// Each member of a bundle by its name, which ends in its target.
std::map<std::string_view, std::string_view> members_of(std::string_view bundle) {
  uint64_t at = bundle_magic.size();
  const auto next = [&] { return read_record<uint64_t>(bundle, std::exchange(at, at + 8)); };
  std::map<std::string_view, std::string_view> members;
  for (uint64_t left = next(); left > 0; --left) {
    const uint64_t offset = next();
    const uint64_t size = next();
    const uint64_t name_size = next();
    members[slice(bundle, at, name_size)] = slice(bundle, offset, size);
    at += name_size;
  }
  return members;
}

/// "gfx942" of "amdgcn-amd-amdhsa--gfx942:xnack-".
std::string_view target_in(std::string_view triple) {
  return without_features(triple.substr(std::min(triple.find("gfx"), triple.size())));
}

std::string_view unbundled(std::string_view file, std::string_view target) {
  if (file.starts_with("CCOB")) {
    refuse("it is a compressed bundle; compile with --no-offload-compress");
  }
  if (!file.starts_with(bundle_magic)) {
    return file;
  }
  for (const auto& [name, member] : members_of(file)) {
    if (target_in(name) == target) {
      return member;
    }
  }
  refuse(fmt::format("its bundle has nothing for {}", target));
}

/// What we need of an ELF file.
struct Sections {
  nlohmann::json metadata;
  std::map<std::string_view, Elf64_Sym> symbols;
  std::string image;

  explicit Sections(std::string_view file) {
    std::string_view symbol_table;
    std::string_view symbol_names;
    for (const ElfSection& section : elf_sections(file)) {
      const Elf64_Shdr& header = section.header;
      if (header.sh_type == SHT_NOTE) {
        read_notes(section.content());
      } else if (header.sh_type == SHT_DYNSYM) {
        symbol_table = section.content();
      } else if (section.name == ".dynstr") {
        symbol_names = section.content();
      } else if ((header.sh_type == SHT_PROGBITS || header.sh_type == SHT_NOBITS) &&
                 (header.sh_flags & SHF_ALLOC) != 0) {
        place(section);
      }
    }
    for (uint64_t at = 0; at < symbol_table.size(); at += sizeof(Elf64_Sym)) {
      const auto entry = read_record<Elf64_Sym>(symbol_table, at);
      symbols[text_at(symbol_names, entry.st_name)] = entry;
    }
  }

  void read_notes(std::string_view notes) {
    const auto padded = [](uint64_t bytes) { return (bytes + 3) / 4 * 4; };
    for (uint64_t at = 0; at < notes.size();) {
      const auto note = read_record<Elf64_Nhdr>(notes, at);
      at += sizeof note + padded(note.n_namesz);
      if (note.n_type == metadata_note) {
        metadata = nlohmann::json::from_msgpack(slice(notes, at, note.n_descsz));
      }
      at += padded(note.n_descsz);
    }
  }

  void place(const ElfSection& section) {
    const Elf64_Shdr& header = section.header;
    if (std::max(header.sh_addr, header.sh_size) > max_image_bytes) {
      refuse("it is larger than 2 GiB");
    }
    image.resize(std::max(image.size(), header.sh_addr + header.sh_size));
    image.replace(header.sh_addr, section.content().size(), section.content());
  }

  const Elf64_Sym& symbol(const std::string& name) const {
    if (!symbols.contains(name)) {
      refuse(fmt::format("it does not export {}; is it linked?", name));
    }
    return symbols.at(name);
  }
};

KernelInfo read_kernel(const nlohmann::json& entry, const Sections& sections) {
  const auto count = [&](const char* key) { return entry.value(key, int64_t{0}); };
  const std::string name = entry.at(".name");
  const Elf64_Sym& code = sections.symbol(name);
  KernelInfo kernel{.name = name,
                    .parameter_bytes = count(".kernarg_segment_size"),
                    .registers = count(".vgpr_count"),
                    .spills = count(".vgpr_spill_count") + count(".sgpr_spill_count"),
                    .lds_bytes = count(".group_segment_fixed_size"),
                    .scratch_bytes = count(".private_segment_fixed_size"),
                    .max_threads = count(".max_flat_workgroup_size"),
                    .descriptor = sections.symbol(entry.at(".symbol")).st_value,
                    .code_begin = code.st_value,
                    .code_end = code.st_value + code.st_size};
  slice(sections.image, kernel.descriptor, 64);
  for (const nlohmann::json& argument : entry.value(".args", nlohmann::json::array())) {
    const Parameter parameter{argument.at(".value_kind"), argument.at(".offset"),
                              argument.at(".size")};
    if (parameter.offset < 0 || parameter.bytes < 0 ||
        parameter.bytes > kernel.parameter_bytes - parameter.offset) {
      refuse(fmt::format("a parameter of {} lies outside its segment", name));
    }
    kernel.parameters.push_back(parameter);
  }
  return kernel;
}

}  // namespace

CodeObject::CodeObject(std::string_view file, std::string_view bundled_target)
    : elf(unbundled(file, bundled_target)) {
  if (!elf.starts_with(ELFMAG) || read_record<Elf64_Ehdr>(elf, 0).e_machine != EM_AMDGPU) {
    refuse("it is not an ELF file for that machine");
  }
  try {
    Sections sections(elf);
    if (!sections.metadata.contains("amdhsa.target")) {
      refuse("it is damaged, or older than version 4");
    }
    target = target_in(sections.metadata.at("amdhsa.target").get<std::string>());
    for (const nlohmann::json& entry : sections.metadata.at("amdhsa.kernels")) {
      kernels.push_back(read_kernel(entry, sections));
    }
    image = std::move(sections.image);
  } catch (const nlohmann::json::exception& error) {
    refuse(fmt::format("its metadata is damaged ({})", error.what()));
  }
}

const KernelInfo& CodeObject::kernel(const std::string& name) const {
  std::vector<std::string> names;
  for (const KernelInfo& each : kernels) {
    if (each.name == name) {
      return each;
    }
    names.push_back(each.name);
  }
  throw std::runtime_error(unknown_name("entry point", name, names));
}

}  // namespace gemmbench::rocm
