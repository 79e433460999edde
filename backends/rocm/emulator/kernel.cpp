#include "backends/rocm/emulator/kernel.h"

#include <fmt/format.h>

#include <cstring>
#include <set>

#include "harness/gemm/errors.h"

namespace gemmbench::rocm::emulator {
namespace {

constexpr uint32_t poison = ~0U;

bool bit(uint32_t word, int which) {
  return (word >> which & 1) != 0;
}

/// HSA's dispatch packet, from which kernels of version 4 read their block and grid.
struct Packet {
  uint16_t header = 0;
  uint16_t dimensions = 3;
  std::array<uint16_t, 4> block{};
  std::array<uint32_t, 3> threads{};
  std::array<uint32_t, 10> rest{};
};

/// Lets kernels touch a range for as long as it lives.
class Mapping {
 public:
  Mapping(Memory& memory, const void* start, size_t bytes) : memory_(memory), start_(start) {
    memory.map(start, bytes);
  }
  Mapping(const Mapping&) = delete;
  Mapping& operator=(const Mapping&) = delete;
  ~Mapping() { memory_.unmap(start_); }

 private:
  Memory& memory_;
  const void* start_;
};

uint64_t hidden_value(const std::string& kind, const Dispatch& dispatch) {
  if (kind.starts_with("hidden_block_count_")) {
    return dispatch.grid.at(kind.back() - 'x');
  }
  if (kind.starts_with("hidden_group_size_")) {
    return dispatch.block.at(kind.back() - 'x');
  }
  if (kind == "hidden_dynamic_lds_size") {
    return dispatch.dynamic_lds_bytes;
  }
  return kind == "hidden_grid_dims" ? 3 : 0;
}

}  // namespace

Kernel::Kernel(const CodeObject& code, const KernelInfo& info, const Assembly& assembly,
               const Target& target)
    : code_(code), info_(info), target_(target) {
  std::memcpy(&descriptor_, &code.image[info.descriptor], sizeof descriptor_);
  if ((bit(descriptor_.properties, 10) ? 32 : 64) != target.wave_size) {
    throw Unsupported(
        fmt::format("the emulator runs {} only with waves of {}", target.name, target.wave_size));
  }
  constexpr uint32_t nearest_with_subnormals = 0xf0;
  if ((descriptor_.modes >> 12 & 0xff) != nearest_with_subnormals) {
    throw Unsupported("the emulator only rounds to nearest, and does not flush subnormals");
  }
  decode_all(assembly.lines_of(info));
  std::set<int> used;
  for (const Instruction& instruction : instructions_) {
    for (const Operand& operand : instruction.operands) {
      for (int i = 0; operand.kind == Operand::Kind::vector && i < operand.count; ++i) {
        used.insert(operand.index + i);
      }
    }
  }
  used_registers_.assign(used.begin(), used.end());
}

void Kernel::decode_all(std::span<const AssemblyLine> lines) {
  std::map<uint64_t, size_t> index_at;
  std::map<size_t, uint64_t> branch_targets;
  for (const auto& [address, text] : lines) {
    index_at[address] = instructions_.size();
    for (Instruction& instruction : decode_line(text, target_)) {
      if (text.starts_with("s_branch") || text.starts_with("s_cbranch")) {
        branch_targets[instructions_.size()] =
            address + 4 + 4 * static_cast<int16_t>(instruction.operands[0].value);
      } else if (text.starts_with("s_getpc")) {
        instruction.settings[0] = static_cast<int64_t>(address + 4);
      }
      instructions_.push_back(instruction);
      texts_.push_back(text);
    }
  }
  for (const auto& [index, address] : branch_targets) {
    if (!index_at.contains(address)) {
      throw Unsupported("the emulator cannot follow a branch out of the kernel");
    }
    instructions_[index].settings[0] = static_cast<int64_t>(index_at[address]);
  }
  instructions_.push_back({[](Wave&, const Instruction&) { throw Fault("a wave ran on"); }});
  texts_.emplace_back("the end of the code");
}

void Kernel::set_arguments(Dispatch& dispatch, void** parameters) const {
  // Compilers widen the last scalar load.
  dispatch.arguments.resize(info_.parameter_bytes + 64);
  for (const Parameter& parameter : info_.parameters) {
    std::byte* place = &dispatch.arguments[parameter.offset];
    if (parameter.is_hidden()) {
      const uint64_t value = hidden_value(parameter.kind, dispatch);
      std::memcpy(place, &value, std::min<size_t>(parameter.bytes, sizeof value));
    } else {
      std::memcpy(place, *parameters++, parameter.bytes);
    }
  }
}

void Kernel::set_scalar_inputs(Wave& wave, const Start& start) const {
  constexpr uint32_t indexed_by_lane = 1U << 23;
  const auto arguments = reinterpret_cast<uint64_t>(start.dispatch.arguments.data());
  // In order: the scratch descriptor, the packet, the queue, the arguments, the dispatch's number,
  // the flat scratch base and the scratch size.
  const std::array<std::pair<uint64_t, int>, 7> inputs = {{{0, 4},
                                                           {start.packet, 2},
                                                           {0, 2},
                                                           {arguments, 2},
                                                           {0, 2},
                                                           {0, 2},
                                                           {info_.scratch_bytes, 1}}};
  int next = 0;
  for (int i = 0; i < std::ssize(inputs); ++i) {
    if (bit(descriptor_.properties, i)) {
      wave.set_scalar({.index = next, .count = inputs[i].second}, inputs[i].first);
      next += inputs[i].second;
    }
  }
  if (bit(descriptor_.properties, 0)) {
    wave.s[3] = indexed_by_lane;
  }
  next = static_cast<int>(descriptor_.inputs >> 1 & 31);
  for (int axis = 0; axis < 3; ++axis) {
    if (bit(descriptor_.inputs, 7 + axis)) {
      wave.s[next++] = start.workgroup[axis];
    }
  }
  if (bit(descriptor_.inputs, 0)) {
    wave.s[next] = 0;  // the wave's offset in scratch
  }
}

void Kernel::begin(Wave& wave, uint32_t first_thread, const Start& start) const {
  wave.next = 0;
  wave.state = Wave::State::running;
  for (const int index : used_registers_) {
    wave.v[index].fill(poison);
  }
  wave.scratch.assign(info_.scratch_bytes * wave.size, std::byte{0xff});
  wave.s.fill(poison);
  wave.s[null_register] = 0;
  set_scalar_inputs(wave, start);
  const auto [width, height, depth] = start.dispatch.block;
  const uint32_t count = std::min<uint32_t>(width * height * depth - first_thread, wave.size);
  wave.set_scalar({.index = exec, .count = 2}, ~uint64_t{0} >> (64 - count));
  for (uint32_t lane = 0; lane < count; ++lane) {
    const uint32_t thread = first_thread + lane;
    const std::array id = {thread % width, thread / width % height, thread / width / height};
    if (target_.name == "gfx908") {
      for (uint32_t axis = 0; axis <= std::min(descriptor_.inputs >> 11 & 3, 2U); ++axis) {
        wave.v[axis][lane] = id[axis];
      }
    } else {
      wave.v[0][lane] = id[0] | id[1] << 10 | id[2] << 20;
    }
  }
}

void Kernel::run_workgroup(std::span<Wave> waves, const Start& start) const {
  std::ranges::fill(waves[0].lds, std::byte{0xff});
  for (size_t i = 0; i < waves.size(); ++i) {
    begin(waves[i], i * target_.wave_size, start);
  }
  const auto has_ended = [](const Wave& wave) { return wave.state == Wave::State::ended; };
  while (!std::ranges::all_of(waves, has_ended)) {
    for (Wave& wave : waves) {
      wave.state = has_ended(wave) ? wave.state : Wave::State::running;
      try {
        while (wave.state == Wave::State::running) {
          const Instruction& instruction = instructions_[wave.next++];
          instruction.run(wave, instruction);
        }
      } catch (const Fault& fault) {
        throw Fault(fmt::format("{}, at '{}' in workgroup ({}) of {}", fault.what(),
                                texts_[wave.next - 1], fmt::join(start.workgroup, ", "),
                                info_.name));
      }
    }
  }
}

void Kernel::run(const Dispatch& dispatch, Memory& memory) const {
  const auto& [grid, block] = std::tie(dispatch.grid, dispatch.block);
  Packet packet;
  for (size_t axis = 0; axis < 3; ++axis) {
    packet.block[axis] = block[axis];
    packet.threads[axis] = block[axis] * grid[axis];
  }
  const Mapping packet_mapping(memory, &packet, sizeof packet);
  const Mapping argument_mapping(memory, dispatch.arguments.data(), dispatch.arguments.size());
  const Mapping image_mapping(memory, code_.image.data(), code_.image.size());
  std::vector<std::byte> lds(info_.lds_bytes + dispatch.dynamic_lds_bytes);
  // Clearing a megabyte of registers would cost more than most small launches.
  static std::vector<Wave> pool;
  const size_t count = (block[0] * block[1] * block[2] + target_.wave_size - 1) / target_.wave_size;
  pool.resize(std::max(pool.size(), count));
  const std::span waves(pool.data(), count);
  for (Wave& wave : waves) {
    wave.size = target_.wave_size;
    wave.memory = &memory;
    wave.image = reinterpret_cast<uint64_t>(code_.image.data());
    wave.lds = lds;
  }
  for (uint32_t z = 0; z < grid[2]; ++z) {
    for (uint32_t y = 0; y < grid[1]; ++y) {
      for (uint32_t x = 0; x < grid[0]; ++x) {
        run_workgroup(waves, {dispatch, reinterpret_cast<uint64_t>(&packet), {x, y, z}});
      }
    }
  }
}

}  // namespace gemmbench::rocm::emulator
