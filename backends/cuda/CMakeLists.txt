# Only the toolkit's headers are needed to build: its libraries are opened at run time.
find_program(GEMMBENCH_NVCC nvcc HINTS ENV CUDA_HOME PATHS /usr/local/cuda PATH_SUFFIXES bin)
if(GEMMBENCH_NVCC)
  file(REAL_PATH ${GEMMBENCH_NVCC} nvcc)
  cmake_path(SET beside_nvcc NORMALIZE ${nvcc}/../..)
endif()
find_path(GEMMBENCH_CUDA_INCLUDE cuda.h HINTS ENV CUDA_HOME ${beside_nvcc}
          PATHS /usr/local/cuda ${PROJECT_SOURCE_DIR}/build/cuda-toolkit/wheels/nvidia/cu13
          PATH_SUFFIXES include)
foreach(header cuda.h nvrtc.h cublasLt.h)
  if(NOT EXISTS ${GEMMBENCH_CUDA_INCLUDE}/${header})
    gemmbench_backend_missing("${header} of the CUDA toolkit, 12.0 or newer (set CUDA_HOME)")
  endif()
endforeach()
file(STRINGS ${GEMMBENCH_CUDA_INCLUDE}/cuda.h version REGEX "^#define CUDA_VERSION ")
string(REGEX MATCH "[0-9]+" version "${version}")
if(version LESS 12000)
  gemmbench_backend_missing("the CUDA toolkit 12.0 or newer, not that in ${GEMMBENCH_CUDA_INCLUDE}")
endif()
cmake_path(GET GEMMBENCH_CUDA_INCLUDE PARENT_PATH toolkit)

gemmbench_library(cuda_toolkit SOURCES toolkit.cpp LINK gemmbench_support)
target_include_directories(gemmbench_cuda_toolkit SYSTEM PUBLIC ${GEMMBENCH_CUDA_INCLUDE})
set_source_files_properties(toolkit.cpp PROPERTIES COMPILE_DEFINITIONS "TOOLKIT_DIR=\"${toolkit}\"")

gemmbench_library(
  cuda
  SOURCES clock_monitor.cpp compiling_device.cpp cubin.cpp cublaslt_kernel.cpp cuda_backend.cpp
          cuda_runtime.cpp driver.cpp gpu_device.cpp library_kernel.cpp rated_peak.cpp
  LINK gemmbench_cuda_toolkit gemmbench_gpu)
find_path(GEMMBENCH_CUDNN_INCLUDE cudnn_graph.h HINTS ${GEMMBENCH_CUDA_INCLUDE} ENV CUDNN_HOME
          PATH_SUFFIXES include)
if(GEMMBENCH_CUDNN_INCLUDE)
  target_sources(gemmbench_cuda PRIVATE cudnn_kernel.cpp)
  target_include_directories(gemmbench_cuda SYSTEM PRIVATE ${GEMMBENCH_CUDNN_INCLUDE})
  set_source_files_properties(gpu_device.cpp PROPERTIES COMPILE_DEFINITIONS GEMMBENCH_HAS_CUDNN)
else()
  message(STATUS "No cudnn kernel: it needs the headers of cuDNN 9 (set CUDNN_HOME)")
endif()
gemmbench_backend(cuda SOURCES module.cpp LINK gemmbench_cuda)

add_executable(gemmbench-nvrtc nvrtc_main.cpp)
gemmbench_use_base(gemmbench-nvrtc)
target_link_libraries(gemmbench-nvrtc PRIVATE gemmbench_cuda_toolkit)
set_target_properties(gemmbench-nvrtc
                      PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/${GEMMBENCH_MODULE_DIR})
install(TARGETS gemmbench-nvrtc RUNTIME DESTINATION ${GEMMBENCH_MODULE_DIR})
add_dependencies(product gemmbench-nvrtc)

file(GLOB kernel_files CONFIGURE_DEPENDS kernels/*)
gemmbench_data(cuda ${kernel_files})
