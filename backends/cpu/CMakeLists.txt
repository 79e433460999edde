pkg_check_modules(FFI REQUIRED IMPORTED_TARGET libffi)

gemmbench_library(
  cpu
  SOURCES cblas_kernel.cpp cpu_backend.cpp
          disassembly.cpp onednn_convolution.cpp onednn_kernel.cpp
          onednn_library.cpp recipe_kernel.cpp reference_convolution.cpp reference_kernel.cpp
          roofline.cpp tuned_kernel.cpp
  LINK gemmbench_support gemmbench_host_convolution gemmbench_host_gemm PkgConfig::FFI)
gemmbench_backend(cpu SOURCES module.cpp LINK gemmbench_cpu)
