find_path(LEVEL_ZERO_INCLUDE_DIR level_zero/ze_ddi.h)
find_path(OPENCL_INCLUDE_DIR CL/cl.h)
find_package(yaml-cpp REQUIRED)
if(NOT LEVEL_ZERO_INCLUDE_DIR OR NOT OPENCL_INCLUDE_DIR)
  gemmbench_backend_missing("the Level Zero and OpenCL headers (libze-dev, opencl-c-headers)")
endif()

gemmbench_library(
  xe
  SOURCES binary.cpp
          code_figures.cpp
          compiling_device.cpp
          context.cpp
          driven_device.cpp
          emulation.cpp
          gpu.cpp
          launch_program.cpp
          loaded_module.cpp
          loader.cpp
          status.cpp
          target.cpp
          xe_backend.cpp
  LINK gemmbench_gpu yaml-cpp)
target_include_directories(gemmbench_xe SYSTEM PUBLIC ${LEVEL_ZERO_INCLUDE_DIR})
gemmbench_backend(xe SOURCES module.cpp LINK gemmbench_xe)

# A Level Zero driver, which the loader opens in the emulated device's worker.
add_library(ze_gemmbench_cpu MODULE emulator/command_calls.cpp emulator/device_calls.cpp
                                    emulator/empty_tables.cpp emulator/module_calls.cpp
                                    emulator/opencl.cpp)
gemmbench_use_base(ze_gemmbench_cpu)
target_link_libraries(ze_gemmbench_cpu PRIVATE gemmbench_support)
target_include_directories(ze_gemmbench_cpu SYSTEM PRIVATE ${LEVEL_ZERO_INCLUDE_DIR}
                                                           ${OPENCL_INCLUDE_DIR})
set_target_properties(
  ze_gemmbench_cpu
  PROPERTIES DEFINE_SYMBOL ""
             LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/${GEMMBENCH_MODULE_DIR}/xe)
install(TARGETS ze_gemmbench_cpu LIBRARY DESTINATION ${GEMMBENCH_MODULE_DIR}/xe)
add_dependencies(gemmbench_backend_xe ze_gemmbench_cpu)

gemmbench_data(xe kernels/compile.sh kernels/dpas.toml kernels/fragments.h kernels/mx.toml
               kernels/operands.h kernels/small_m.cl kernels/small_m.toml kernels/tiled.cl
               emulator/builtins.cl)
install(PROGRAMS kernels/compile.sh DESTINATION ${GEMMBENCH_DATA_DIR}/xe)
