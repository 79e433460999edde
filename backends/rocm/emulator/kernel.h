#pragma once

#include <array>
#include <vector>

#include "backends/rocm/emulator/instruction.h"
#include "backends/rocm/toolchain.h"

namespace gemmbench::rocm::emulator {

struct Dispatch {
  std::array<uint32_t, 3> grid;
  std::array<uint32_t, 3> block;
  uint32_t dynamic_lds_bytes = 0;
  std::vector<std::byte> arguments;
};

/// A kernel, decoded. Workgroups run one after another, and each wave up to its next barrier.
/// Registers, LDS and scratch start out as NaN, so that using them before they are set shows.
class Kernel {
 public:
  /// `code` must outlive it. Throws Unsupported for anything that the emulator does not model.
  Kernel(const CodeObject& code, const KernelInfo& info, const Assembly& assembly,
         const Target& target);

  const KernelInfo& info() const { return info_; }

  /// Copies the value that each of `parameters` points to, and adds the hidden ones.
  void set_arguments(Dispatch& dispatch, void** parameters) const;

  /// Throws a Fault that names the instruction and the workgroup.
  void run(const Dispatch& dispatch, Memory& memory) const;

 private:
  /// The fields that we need of the 64 bytes that tell the hardware how to start a wave.
  struct Descriptor {
    std::array<uint32_t, 12> sizes_and_entry;
    uint32_t modes;
    uint32_t inputs;
    uint16_t properties;
  };

  struct Start {
    const Dispatch& dispatch;
    uint64_t packet;
    std::array<uint32_t, 3> workgroup;
  };

  void decode_all(std::span<const AssemblyLine> lines);
  void set_scalar_inputs(Wave& wave, const Start& start) const;
  void begin(Wave& wave, uint32_t first_thread, const Start& start) const;
  void run_workgroup(std::span<Wave> waves, const Start& start) const;

  const CodeObject& code_;
  const KernelInfo& info_;
  const Target& target_;
  Descriptor descriptor_{};
  std::vector<Instruction> instructions_;
  std::vector<std::string> texts_;
  std::vector<int> used_registers_;
};

}  // namespace gemmbench::rocm::emulator
