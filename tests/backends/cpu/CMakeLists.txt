gemmbench_test(
  cpu
  SOURCES blas_mapping_test.cpp cpu_backend_test.cpp host_case.cpp
          reference_convolution_test.cpp reference_kernel_test.cpp
  LINK gemmbench_cpu)
