gemmbench_library(host_gemm SOURCES host_gemm.cpp LINK gemmbench_gemm)
