gemmbench_library(
  rocm_emulator
  SOURCES instruction.cpp
          integer_operations.cpp
          kernel.cpp
          matrix_unit.cpp
          memory_unit.cpp
          real_operations.cpp
          rewrite.cpp
          scalar_unit.cpp
          statement.cpp
          vector_unit.cpp
          wave.cpp
  LINK gemmbench_rocm_code)

# The backend asks the processor for these instructions before it opens the emulator.
set(flags -ffp-contract=off -fno-math-errno -fno-trapping-math)
if(CMAKE_SYSTEM_PROCESSOR MATCHES "x86_64|AMD64")
  list(APPEND flags -mavx2 -mfma)
endif()
gemmbench_hot_sources(SOURCES integer_operations.cpp matrix_unit.cpp real_operations.cpp wave.cpp
                      FLAGS ${flags})

# In a folder of its own, or it would be taken for a backend.
add_library(hip_emulator MODULE hip_interface.cpp)
gemmbench_use_base(hip_emulator)
target_link_libraries(hip_emulator PRIVATE gemmbench_hip_headers gemmbench_rocm_emulator)
# Its calls must not go to a real libamdhip64 that is already loaded.
target_link_options(hip_emulator PRIVATE -Wl,-Bsymbolic)
set_target_properties(
  hip_emulator PROPERTIES DEFINE_SYMBOL "" LIBRARY_OUTPUT_DIRECTORY
                                           ${PROJECT_BINARY_DIR}/${GEMMBENCH_MODULE_DIR}/rocm)
install(TARGETS hip_emulator LIBRARY DESTINATION ${GEMMBENCH_MODULE_DIR}/rocm)
