set(tables blind_faults.cpp convolution_faults.cpp faults.cpp field_faults.cpp pattern_faults.cpp
           seeded_faults.cpp)
gemmbench_library(selftest SOURCES ${tables} model_kernel.cpp random_problem.cpp right_kernels.cpp
                  LINK gemmbench_gemm)
# They are many small functions, each of which takes longer to optimise than it ever runs.
# Clang would refuse the precompiled header at another level.
set_source_files_properties(${tables} PROPERTIES COMPILE_OPTIONS ${GEMMBENCH_COLD})

# In a folder of its own, so that it is not listed among the backends.
gemmbench_backend(selftest FOLDER selftest SOURCES module.cpp LINK gemmbench_selftest)
