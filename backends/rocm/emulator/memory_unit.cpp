#include <cstring>
#include <map>

#include "backends/rocm/emulator/bit_fields.h"
#include "backends/rocm/emulator/instruction.h"
#include "harness/gemm/errors.h"

// Every vector access is decoded to the same operands: data, then up to three parts of an address.
namespace gemmbench::rocm::emulator {
namespace {

using Kind = Operand::Kind;

/// Where each active lane's bytes are. Null stands for bytes outside a buffer descriptor's range,
/// which read as zero and are not written.
using Places = std::array<std::byte*, 64>;

enum Space : int64_t { global, lds, scratch, buffer };
enum SettingIndex { space_setting, offset_setting, second_offset_setting };

std::byte* within(std::span<std::byte> memory, u64 address, size_t bytes, const char* fault) {
  if (address + bytes > memory.size()) {
    throw Fault(fault);
  }
  return &memory[address];
}

std::byte* in_scratch(Wave& wave, int lane, u32 address, size_t bytes) {
  const size_t size = wave.scratch.size() / wave.size;
  return within(std::span(wave.scratch).subspan(lane * size, size), address, bytes,
                "access outside the thread's scratch memory");
}

/// The descriptor is a base of 48 bits, a stride, a size and flags. Indexing by lane marks scratch.
std::byte* in_buffer(Wave& wave, const Instruction& in, int lane, u32 offset, size_t bytes) {
  const u32* descriptor = &wave.s[in.operands[2].index];
  const auto scalar_offset = static_cast<u32>(wave.scalar(in.operands[3]));
  if ((descriptor[3] >> 23 & 1) != 0) {
    return in_scratch(wave, lane, offset + scalar_offset / wave.size, bytes);
  }
  const u64 base = descriptor[0] | u64{descriptor[1] & 0xffff} << 32;
  return offset + bytes > descriptor[2] ? nullptr
                                        : wave.memory->at(base + scalar_offset + offset, bytes);
}

void locate(Wave& wave, const Instruction& in, i64 offset, size_t bytes, Places& places) {
  static constexpr Lanes zeros{};
  const Operand& address = in.operands[1];
  const Lanes& low = address.kind == Kind::vector ? wave.v[address.index] : zeros;
  const Lanes& high = address.count == 2 ? wave.v[address.index + 1] : zeros;
  const u64 base =
      (in.settings[space_setting] == buffer ? 0 : wave.scalar(in.operands[2])) + offset;
  const auto fill = [&](const auto& place) {
    wave.for_each_active([&](int lane) { places[lane] = place(lane); });
  };
  switch (in.settings[space_setting]) {
    case global:
      return fill([&](int lane) {
        return wave.memory->at(base + (low[lane] | u64{high[lane]} << 32), bytes);
      });
    case lds:
      return fill([&](int lane) {
        return within(wave.lds, static_cast<u32>(base + low[lane]), bytes,
                      "access outside the workgroup's LDS");
      });
    case scratch:
      return fill([&](int lane) { return in_scratch(wave, lane, base + low[lane], bytes); });
    default:
      return fill([&](int lane) { return in_buffer(wave, in, lane, base + low[lane], bytes); });
  }
}

template <int dwords>
void gather(Wave& wave, const Places& places, int first_register) {
  wave.for_each_active([&](int lane) {
    for (int i = 0; i < dwords; ++i) {
      u32 value = 0;
      if (places[lane] != nullptr) {
        std::memcpy(&value, places[lane] + 4 * i, 4);
      }
      wave.v[first_register + i][lane] = value;
    }
  });
}

template <int dwords>
void load(Wave& wave, const Instruction& in) {
  Places places;
  locate(wave, in, in.settings[offset_setting], 4 * dwords, places);
  gather<dwords>(wave, places, in.operands[0].index);
}

template <class T>
void load_narrow(Wave& wave, const Instruction& in) {
  Places places;
  locate(wave, in, in.settings[offset_setting], sizeof(T), places);
  Lanes values;
  wave.for_each_active([&](int lane) {
    T value = 0;
    if (places[lane] != nullptr) {
      std::memcpy(&value, places[lane], sizeof(T));
    }
    values[lane] = static_cast<u32>(value);  // NOLINT(bugprone-signed-char-misuse): it sign-extends
  });
  wave.write(in.operands[0], 0, values);
}

template <int bytes>
void scatter(Wave& wave, const Instruction& in, const Operand& data, i64 offset) {
  Places places;
  locate(wave, in, offset, bytes, places);
  wave.for_each_active([&](int lane) {
    for (int i = 0; i < (bytes + 3) / 4 && places[lane] != nullptr; ++i) {
      const u32 value = wave.v[data.index + i][lane] >> data.shift;
      std::memcpy(places[lane] + 4 * i, &value, std::min(bytes, 4));
    }
  });
}

template <int bytes>
void store(Wave& wave, const Instruction& in) {
  scatter<bytes>(wave, in, in.operands[0], in.settings[offset_setting]);
}

template <int dwords>
void load_two(Wave& wave, const Instruction& in) {
  Places first;
  Places second;
  locate(wave, in, in.settings[offset_setting], 4 * dwords, first);
  locate(wave, in, in.settings[second_offset_setting], 4 * dwords, second);
  gather<dwords>(wave, first, in.operands[0].index);
  gather<dwords>(wave, second, in.operands[0].index + dwords);
}

/// The second value is the fourth operand.
template <int bytes>
void store_two(Wave& wave, const Instruction& in) {
  scatter<bytes>(wave, in, in.operands[0], in.settings[offset_setting]);
  scatter<bytes>(wave, in, in.operands[3], in.settings[second_offset_setting]);
}

template <class T>
void add_atomically(Wave& wave, const Instruction& in) {
  Places places;
  locate(wave, in, in.settings[offset_setting], sizeof(T), places);
  wave.for_each_active([&](int lane) {
    if (T sum; places[lane] != nullptr) {
      std::memcpy(&sum, places[lane], sizeof(T));
      sum += std::bit_cast<T>(wave.v[in.operands[0].index][lane]);
      std::memcpy(places[lane], &sum, sizeof(T));
    }
  });
}

void permute_backward(Wave& wave, const Instruction& in) {
  Lanes values{};
  wave.for_each_active([&](int lane) {
    const u32 from =
        (wave.v[in.operands[1].index][lane] + in.settings[offset_setting]) / 4 % wave.size;
    values[lane] = (wave.active() >> from & 1) != 0 ? wave.v[in.operands[2].index][from] : 0;
  });
  wave.write(in.operands[0], 0, values);
}

void load_scalars(Wave& wave, const Instruction& in) {
  const Operand& result = in.operands[0];
  const u64 address =
      wave.scalar(in.operands[1]) + wave.scalar(in.operands[2]) + in.settings[offset_setting];
  std::memcpy(&wave.s[result.index], wave.memory->at(address & ~u64{3}, 4 * result.count),
              4 * result.count);
}

/// By what follows the address space in a name, without "_d16" and "_hi".
const std::map<std::string_view, Handler>& accesses() {
  // clang-format off
  static const std::map<std::string_view, Handler> table = {
      {"load_ubyte", load_narrow<uint8_t>}, {"load_u8", load_narrow<uint8_t>},
      {"load_sbyte", load_narrow<int8_t>},  {"load_i8", load_narrow<int8_t>},
      {"load_ushort", load_narrow<u16>},    {"load_u16", load_narrow<u16>},
      {"load_short", load_narrow<u16>},     {"load_b16", load_narrow<u16>},
      {"load_sshort", load_narrow<i16>},    {"load_i16", load_narrow<i16>},
      {"load_dword", load<1>},              {"load_b32", load<1>},
      {"load_dwordx2", load<2>},            {"load_b64", load<2>},
      {"load_dwordx3", load<3>},            {"load_b96", load<3>},
      {"load_dwordx4", load<4>},            {"load_b128", load<4>},
      {"store_byte", store<1>},             {"store_b8", store<1>},
      {"store_short", store<2>},            {"store_b16", store<2>},
      {"store_dword", store<4>},            {"store_b32", store<4>},
      {"store_dwordx2", store<8>},          {"store_b64", store<8>},
      {"store_dwordx3", store<12>},         {"store_b96", store<12>},
      {"store_dwordx4", store<16>},         {"store_b128", store<16>},
      {"load2_b32", load_two<1>},           {"load2_b64", load_two<2>},
      {"store2_b32", store_two<4>},         {"store2_b64", store_two<8>},
      {"atomic_add", add_atomically<u32>},  {"atomic_add_u32", add_atomically<u32>},
      {"atomic_add_f32", add_atomically<float>}};
  // clang-format on
  return table;
}

bool take_out(std::string& name, std::string_view piece) {
  const size_t at = name.find(piece);
  if (at != std::string::npos) {
    name.erase(at, piece.size());
  }
  return at != std::string::npos;
}

std::optional<Instruction> decode_access(Statement& statement, Space space, std::string access) {
  const bool is_half = take_out(access, "_d16");
  const bool is_high = take_out(access, "_hi");
  const int stride = take_out(access, "st64") ? 64 : 1;
  if (!accesses().contains(access)) {
    return std::nullopt;
  }
  std::vector<Operand>& operands = statement.operands;
  if (access.starts_with("atomic") && operands.size() != (space == buffer ? 4 : 3)) {
    throw Unsupported("atomics that return a value");
  }
  if (!access.starts_with("load") && space != buffer) {
    std::swap(operands.at(0), operands.at(1));
  }
  if (access.starts_with("store2")) {
    operands.insert(operands.begin() + 2, Operand());
  }
  if (is_half) {
    operands.at(0).shift = is_high ? 16 : 0;
    operands[0].width = 16;
    operands[0].preserve = true;
  }
  statement.take_flag("offen");
  Instruction instruction = with_operands(accesses().at(access), statement);
  instruction.settings = {space, statement.take_number("offset")};
  if (access.find("2_") != std::string::npos) {
    const int unit = stride * (access.ends_with("64") ? 8 : 4);
    instruction.settings = {space, unit * statement.take_number("offset0"),
                            unit * statement.take_number("offset1")};
  }
  return instruction;
}

}  // namespace

std::optional<Instruction> decode_memory(Statement& statement, const Target& /*target*/) {
  const std::string& name = statement.name;
  if (name.starts_with("s_load_") || name == "ds_bpermute_b32") {
    Instruction instruction =
        with_operands(name[0] == 's' ? load_scalars : permute_backward, statement);
    instruction.settings[offset_setting] = statement.take_number("offset");
    return instruction;
  }
  // A flat address can only be global here: the registers that give the other apertures are
  // unknown.
  static const std::map<std::string, Space> spaces = {
      {"global", global}, {"flat", global}, {"ds", lds}, {"scratch", scratch}, {"buffer", buffer}};
  const size_t end = name.find('_');
  const auto space = spaces.find(name.substr(0, end));
  return space == spaces.end() ? std::nullopt
                               : decode_access(statement, space->second, name.substr(end + 1));
}

}  // namespace gemmbench::rocm::emulator
