#include "backends/aie/aie_backend.h"

const gb_backend* gemmbench_backend() {
  return gemmbench::export_backend("aie", gemmbench::aie::make_backend());
}
