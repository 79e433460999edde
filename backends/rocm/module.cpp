#include "backends/rocm/rocm_backend.h"

const gb_backend* gemmbench_backend() {
  return gemmbench::export_backend("rocm", gemmbench::rocm::make_backend());
}
