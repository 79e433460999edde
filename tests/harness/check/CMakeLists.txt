gemmbench_test(
  check
  SOURCES codec_test.cpp faults_test.cpp right_kernels_test.cpp
  LINK gemmbench_selftest gemmbench_verification)

# The fills are compiled for AVX-512, AVX2 and plain x86-64, and a machine runs only one of them.
find_program(GEMMBENCH_QEMU qemu-x86_64)
if(GEMMBENCH_QEMU AND CMAKE_SYSTEM_PROCESSOR STREQUAL x86_64 AND CMAKE_BUILD_TYPE STREQUAL Release)
  foreach(cpu IN ITEMS Haswell Nehalem)
    add_test(NAME check_on.${cpu} COMMAND ${GEMMBENCH_QEMU} -cpu ${cpu} $<TARGET_FILE:check_test>
                                          --gtest_filter=-*Full.*)
    set_tests_properties(check_on.${cpu} PROPERTIES LABELS full TIMEOUT 3600)
  endforeach()
endif()
