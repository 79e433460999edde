find_package(CLI11 REQUIRED)

add_executable(
  gemmbench
  binary_options.cpp
  bundle_command.cpp
  command_line.cpp
  compare_command.cpp
  config_sweep.cpp
  conv_command.cpp
  dashboard_command.cpp
  destinations.cpp
  devices_command.cpp
  history_command.cpp
  history_source.cpp
  main.cpp
  progress_estimate.cpp
  report_command.cpp
  rerun.cpp
  run_command.cpp
  run_info.cpp
  run_job.cpp
  run_journal.cpp
  run_options.cpp
  selection_options.cpp
  selftest_command.cpp
  serve_command.cpp
  shapes_command.cpp
  shard.cpp
  sweep_lines.cpp)
gemmbench_use_base(gemmbench)
target_link_libraries(gemmbench PRIVATE gemmbench_expect gemmbench_exporter gemmbench_output
                                        gemmbench_run gemmbench_selftest gemmbench_shapes gemmbench_sweep
                                        CLI11::CLI11)
file(CONFIGURE OUTPUT ${CMAKE_CURRENT_BINARY_DIR}/version.cpp
     CONTENT "namespace gemmbench { extern const char* const version = \"${PROJECT_VERSION}\"; }\n")
target_sources(gemmbench PRIVATE ${CMAKE_CURRENT_BINARY_DIR}/version.cpp)
# CLI11 is large and runs once.
set_source_files_properties(command_line.cpp PROPERTIES COMPILE_OPTIONS ${GEMMBENCH_COLD})
add_dependencies(product gemmbench)
install(TARGETS gemmbench RUNTIME DESTINATION bin)
