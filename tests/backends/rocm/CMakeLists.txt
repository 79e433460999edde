gemmbench_test(rocm SOURCES discovery_test.cpp emulator_test.cpp hip_stream_test.cpp
               LINK gemmbench_rocm gemmbench_rocm_emulator)
add_dependencies(rocm_test gemmbench_backend_rocm)
