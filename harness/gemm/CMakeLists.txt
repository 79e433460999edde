gemmbench_library(
  gemm
  SOURCES contract.cpp
          convolution.cpp
          convolution_fields.cpp
          format.cpp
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
  LINK nlohmann_json::nlohmann_json)
