gemmbench_test(
  check
  SOURCES codec_test.cpp faults_test.cpp model_kernel.cpp random_problem.cpp right_kernels_test.cpp
  LINK gemmbench_verification)
gemmbench_hot_sources(SOURCES model_kernel.cpp)
