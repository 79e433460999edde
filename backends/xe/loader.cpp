#include "backends/xe/loader.h"

namespace gemmbench::xe {
namespace {

/// ze_init_driver_type_desc_t, of version 1.10.
struct DriverTypes {
  uint32_t stype = 0x00020021;
  const void* next = nullptr;
  uint32_t flags = 1;  // GPUs
};
using InitDrivers = ze_result_t(uint32_t*, ze_driver_handle_t*, DriverTypes*);

}  // namespace

const Loader& loader() {
  static const Loader opened;
  return opened;
}

std::vector<ze_driver_handle_t> start_drivers() {
  // zeInit is deprecated. But an old loader lacks its successor, and a new loader fails that call,
  // or finds nothing, if the driver is old.
  if (auto* init_drivers = loader().library.find<InitDrivers>("zeInitDrivers")) {
    DriverTypes types;
    uint32_t count = 0;
    if (init_drivers(&count, nullptr, &types) == ZE_RESULT_SUCCESS && count > 0) {
      std::vector<ze_driver_handle_t> drivers(count);
      check(init_drivers(&count, drivers.data(), &types), "zeInitDrivers");
      return drivers;
    }
  }
  XE_CALL(zeInit, ZE_INIT_FLAG_GPU_ONLY);
  return enumerate(ze_driver_handle_t{}, [](uint32_t* count, ze_driver_handle_t* drivers) {
    XE_CALL(zeDriverGet, count, drivers);
  });
}

}  // namespace gemmbench::xe
