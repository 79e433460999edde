gemmbench_test(
  aie
  SOURCES array_model_test.cpp device_test.cpp host_program_test.cpp planner_test.cpp
          verification_test.cpp
  LINK gemmbench_aie gemmbench_verification)
add_subdirectory(stand_in_driver)
