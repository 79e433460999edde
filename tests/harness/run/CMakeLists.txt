gemmbench_test(
  run
  SOURCES case_runner_test.cpp child_process_test.cpp module_test.cpp shape_search_test.cpp stand_in_test.cpp
          supervisor_test.cpp timing_test.cpp
  LINK gemmbench_run)
