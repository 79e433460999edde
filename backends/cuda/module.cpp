#include "backends/cuda/cuda_backend.h"

const gb_backend* gemmbench_backend() {
  return gemmbench::export_backend("cuda", gemmbench::cuda::make_backend());
}
