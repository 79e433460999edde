pkg_check_modules(xxhash REQUIRED IMPORTED_TARGET GLOBAL libxxhash)

set(vector_sources codec.cpp exact_fill.cpp exact_judge.cpp normal_fill.cpp reference.cpp
                   sample_judge.cpp convolution/exact_convolution.cpp
                   convolution/partial_convolution.cpp convolution/sampled_convolution.cpp)
gemmbench_library(
  check
  SOURCES ${vector_sources}
          convolution/geometry_faults.cpp
          convolution/plane_operands.cpp
          diagnosis.cpp
          dump.cpp
          edge_values.cpp
          editor.cpp
          exact_plan.cpp
          exact_sizes.cpp
          findings.cpp
          guards.cpp
          lost_products.cpp
          ranges.cpp
          sample.cpp
          sampled_fills.cpp
          seal.cpp
          strips.cpp
          wrong_factors.cpp
  LINK gemmbench_gemm PkgConfig::xxhash)
# Comparisons of floats become vector selects only where they need not trap.
gemmbench_hot_sources(SOURCES ${vector_sources} FLAGS -fno-trapping-math)

# Some builds of xxHash choose their vector width at run time.
include(CheckLibraryExists)
include(CheckIncludeFile)
check_library_exists(xxhash XXH3_64bits_dispatch "" XXHASH_HAS_DISPATCH)
check_include_file(xxh_x86dispatch.h XXHASH_HAS_DISPATCH_HEADER)
if(XXHASH_HAS_DISPATCH AND XXHASH_HAS_DISPATCH_HEADER)
  set_source_files_properties(seal.cpp PROPERTIES COMPILE_DEFINITIONS GEMMBENCH_XXHASH_DISPATCH)
endif()

gemmbench_library(verification SOURCES ../run/kept_answers.cpp ../run/verification.cpp LINK gemmbench_check)
