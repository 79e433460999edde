gemmbench_test(
  gemm
  SOURCES format_test.cpp matrix_view_test.cpp problem_test.cpp result_test.cpp text_test.cpp
          type_test.cpp workload_test.cpp
  LINK gemmbench_gemm)
