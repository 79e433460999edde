find_path(GEMMBENCH_HIP_INCLUDE_DIR hip/hip_runtime_api.h HINTS ENV ROCM_PATH /opt/rocm
          PATH_SUFFIXES include)
if(NOT GEMMBENCH_HIP_INCLUDE_DIR)
  gemmbench_backend_missing("HIP's headers (libamdhip64-dev)")
endif()

# Headers only: the library is opened at run time.
add_library(gemmbench_hip_headers INTERFACE)
target_include_directories(gemmbench_hip_headers SYSTEM INTERFACE ${GEMMBENCH_HIP_INCLUDE_DIR})
target_compile_definitions(gemmbench_hip_headers INTERFACE __HIP_PLATFORM_AMD__)

gemmbench_library(rocm_code SOURCES code_object.cpp toolchain.cpp
                  LINK gemmbench_support nlohmann_json::nlohmann_json)
gemmbench_library(
  rocm
  SOURCES compiling_device.cpp hip_device.cpp hip_library.cpp hip_stream.cpp rocblas_kernel.cpp
          matrix_peak.cpp rocm_backend.cpp
  LINK gemmbench_gpu gemmbench_hip_headers gemmbench_rocm_code)
gemmbench_backend(rocm SOURCES module.cpp LINK gemmbench_rocm)

add_subdirectory(emulator)
add_dependencies(gemmbench_backend_rocm hip_emulator)

file(GLOB kernels CONFIGURE_DEPENDS kernels/*)
gemmbench_data(rocm ${kernels})
