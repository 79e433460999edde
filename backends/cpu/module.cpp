#include "backends/cpu/cpu_backend.h"

const gb_backend* gemmbench_backend() {
  return gemmbench::export_backend("cpu", gemmbench::cpu::make_backend());
}
