pkg_check_modules(RE2 REQUIRED IMPORTED_TARGET re2)
pkg_check_modules(TOML REQUIRED IMPORTED_TARGET tomlplusplus)

gemmbench_library(toml SOURCES parse_toml.cpp LINK gemmbench_gemm PkgConfig::RE2 PkgConfig::TOML)
