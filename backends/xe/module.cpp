#include "backends/xe/xe_backend.h"

const gb_backend* gemmbench_backend() {
  return gemmbench::export_backend("xe", gemmbench::xe::make_backend());
}
