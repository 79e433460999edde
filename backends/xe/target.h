#pragma once

#include <cstdint>
#include <string>
#include <string_view>

namespace gemmbench::xe {

/// What kernels must know of the device that they are compiled for.
struct Target {
  std::string name;
  int sub_group = 8;  ///< the smallest size, which DPAS needs
  bool has_dpas = false;
  bool has_f64 = false;
  int64_t local_bytes = 64 << 10;  ///< the most that a work-group can have
  /// For Intel's driver in its capture mode: the product, and slices x subslices x units. Empty
  /// where that has not been tried.
  std::string capture_product;
  std::string capture_units;

  /// What ocloc is told. Some of its releases know the newest devices by their long names only.
  std::string ocloc_name() const;

  /// A register holds one 32-bit value of each lane.
  int register_bytes() const { return 4 * sub_group; }
};

/// By any of its names; pvc if `name` is empty. Throws an InputError for an unknown one.
Target find_target(std::string_view name);

/// The target of a device, by its IP version or, if the driver gives none (0), its PCI id. One that
/// is not known is named by its PCI id.
Target identify_target(uint32_t ip_version, uint32_t pci_id);

}  // namespace gemmbench::xe
