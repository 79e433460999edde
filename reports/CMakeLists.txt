find_library(CSV_LIBRARY csv REQUIRED)
find_package(pugixml REQUIRED)
pkg_check_modules(PROMETHEUS_CORE REQUIRED IMPORTED_TARGET prometheus-cpp-core)
pkg_check_modules(RE2 REQUIRED IMPORTED_TARGET re2)

gemmbench_library(
  reports
  SOURCES atomic_file.cpp
          csv.cpp
          gauge.cpp
          job.cpp
          junit.cpp
          markdown.cpp
          merge.cpp
          printable.cpp
          prometheus.cpp
          results_file.cpp
          series.cpp
          summary.cpp
          terminal.cpp
          terminal_columns.cpp
  LINK gemmbench_gemm nlohmann_json::nlohmann_json pugixml::pugixml PkgConfig::PROMETHEUS_CORE
       PkgConfig::RE2 ${CSV_LIBRARY})

add_subdirectory(history)
add_subdirectory(exporter)
add_subdirectory(dashboard)

gemmbench_library(output SOURCES output.cpp LINK gemmbench_dashboard)
