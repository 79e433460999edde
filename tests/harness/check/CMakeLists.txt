gemmbench_test(
  check
  SOURCES codec_test.cpp faults_test.cpp right_kernels_test.cpp
  LINK gemmbench_selftest gemmbench_verification)
