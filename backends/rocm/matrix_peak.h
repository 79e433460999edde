#pragma once

#include "backends/rocm/hip_library.h"

namespace gemmbench::rocm {

/// The most that a GPU's matrix cores can do, by AMD's figures for its architecture.
class MatrixPeak {
 public:
  MatrixPeak(const HipLibrary& hip, int ordinal, DeviceInfo info);

  /// Gives `peak_flops_per_cycle` and `clock_mhz`; nothing for an emulator or an unknown target.
  void record(Format format, Facts& facts) const;

 private:
  DeviceInfo info_;
  int clock_khz_ = 0;
};

}  // namespace gemmbench::rocm
