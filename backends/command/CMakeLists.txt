gemmbench_backend(
  command
  SOURCES command_program.cpp module.cpp request.cpp shared_files.cpp
  LINK gemmbench_support)
