add_subdirectory(host_gemm)
