gemmbench_library(api SOURCES device.cpp export.cpp marshal.cpp LINK gemmbench_gemm)
