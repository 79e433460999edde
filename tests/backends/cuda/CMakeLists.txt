gemmbench_test(cuda SOURCES rated_peak_test.cpp timing_test.cpp LINK gemmbench_cuda)
