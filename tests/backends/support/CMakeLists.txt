gemmbench_test(host_gemm SOURCES host_gemm_test.cpp amx_model.cpp
               LINK gemmbench_host_gemm gemmbench_verification)
gemmbench_hot_sources(SOURCES amx_model.cpp)

# A weak function in one of these objects could replace its namesake in all the others.
add_test(NAME host_gemm.InstructionSetsShareNoCode
         COMMAND ${CMAKE_COMMAND} -DNM=${CMAKE_NM} "-DOBJECTS=$<TARGET_OBJECTS:gemmbench_host_gemm>;$<TARGET_OBJECTS:gemmbench_host_convolution>"
                 -P ${CMAKE_CURRENT_SOURCE_DIR}/shared_code.cmake)
