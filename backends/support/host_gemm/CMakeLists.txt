gemmbench_library(
  host_gemm
  SOURCES band_multiplier.cpp blocking.cpp engine_choice.cpp host_gemm.cpp loader.cpp
          output_band.cpp packed_block.cpp task_cost.cpp task_runner.cpp value_tables.cpp
          wide_product.cpp
  LINK gemmbench_gemm)

gemmbench_hot_sources(SOURCES wide_product.cpp)

function(host_gemm_instruction_set name)
  target_sources(gemmbench_host_gemm PRIVATE simd/${name}.cpp)
  gemmbench_hot_sources(SOURCES simd/${name}.cpp FLAGS -ffp-contract=fast ${ARGN})
endfunction()

host_gemm_instruction_set(portable)
if(CMAKE_SYSTEM_PROCESSOR MATCHES "x86_64|AMD64")
  set(avx2 -mavx2 -mfma -mf16c)
  set(avx512 ${avx2} -mavx512f -mavx512bw -mavx512dq -mavx512vl)
  host_gemm_instruction_set(avx2 ${avx2})
  host_gemm_instruction_set(avx512 ${avx512})
  host_gemm_instruction_set(avx512_vnni ${avx512} -mavx512vnni)
  set(avx512_bf16 ${avx512} -mavx512vnni -mavx512bf16 -mavx512vbmi)
  host_gemm_instruction_set(avx512_bf16 ${avx512_bf16})
  host_gemm_instruction_set(amx ${avx512_bf16} -mprfchw)
endif()
