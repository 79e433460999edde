pkg_check_modules(XXHASH REQUIRED IMPORTED_TARGET libxxhash)

gemmbench_library(
  gemm
  SOURCES contract.cpp
          convolution.cpp
          convolution_fields.cpp
          format.cpp
          hash.cpp
          json_errors.cpp
          matrix_view.cpp
          packed_row.cpp
          planes.cpp
          problem.cpp
          result.cpp
          result_columns.cpp
          result_json.cpp
          text.cpp
          type.cpp
          workload.cpp
  LINK PkgConfig::XXHASH nlohmann_json::nlohmann_json)
