gemmbench_test(
  kernels
  SOURCES job_identity_test.cpp recipe_test.cpp tuning_test.cpp
  LINK gemmbench_kernels)
