find_package(SQLite3 REQUIRED)
find_package(SQLiteCpp REQUIRED)
pkg_check_modules(ZSTD REQUIRED IMPORTED_TARGET libzstd)

gemmbench_library(
  history
  SOURCES comparison.cpp
          detector.cpp
          findings.cpp
          history.cpp
          measures.cpp
          review.cpp
          schema.cpp
  LINK gemmbench_reports SQLiteCpp SQLite::SQLite3 PkgConfig::ZSTD)
