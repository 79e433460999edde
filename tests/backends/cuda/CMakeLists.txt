gemmbench_test(cuda SOURCES timing_test.cpp LINK gemmbench_cuda)
