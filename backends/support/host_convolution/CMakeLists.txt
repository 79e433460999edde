gemmbench_library(
  host_convolution
  SOURCES band_plan.cpp band_runner.cpp band_tables.cpp host_convolution.cpp stager.cpp
  LINK gemmbench_host_gemm)

# Each file in simd/ is compiled as the GEMM kernel's file of the same name is.
set(sets portable)
if(CMAKE_SYSTEM_PROCESSOR MATCHES "x86_64|AMD64")
  list(APPEND sets avx2 avx512 avx512_vnni avx512_bf16)
endif()
foreach(set IN LISTS sets)
  target_sources(gemmbench_host_convolution PRIVATE simd/${set}.cpp)
  get_source_file_property(flags ../host_gemm/simd/${set}.cpp DIRECTORY ../host_gemm
                           COMPILE_OPTIONS)
  set_source_files_properties(simd/${set}.cpp PROPERTIES COMPILE_OPTIONS "${flags}"
                                                         SKIP_PRECOMPILE_HEADERS ON)
endforeach()
