gemmbench_library(
  support
  SOURCES binary_file.cpp blas_mapping.cpp child_process.cpp host_memory.cpp listing.cpp
          processor.cpp shared_library.cpp
  LINK gemmbench_api)
add_subdirectory(host_gemm)
add_subdirectory(host_convolution)
add_subdirectory(gpu)
