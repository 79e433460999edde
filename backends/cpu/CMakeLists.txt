gemmbench_library(
  cpu
  SOURCES cblas_kernel.cpp cpu_backend.cpp onednn_kernel.cpp onednn_library.cpp
          reference_kernel.cpp roofline.cpp tuned_kernel.cpp
  LINK gemmbench_support gemmbench_host_gemm)
gemmbench_backend(cpu SOURCES module.cpp LINK gemmbench_cpu)
