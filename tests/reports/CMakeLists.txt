find_package(pugixml REQUIRED)

gemmbench_test(
  reports
  SOURCES output_test.cpp results_file_test.cpp summary_test.cpp terminal_test.cpp writers_test.cpp
  LINK gemmbench_output pugixml::pugixml)

gemmbench_test(history SOURCES detector_test.cpp review_test.cpp LINK gemmbench_history)
