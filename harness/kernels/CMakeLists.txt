pkg_check_modules(MUPARSER REQUIRED IMPORTED_TARGET muparser)
pkg_check_modules(TOML REQUIRED IMPORTED_TARGET tomlplusplus)
pkg_check_modules(XXHASH REQUIRED IMPORTED_TARGET libxxhash)

gemmbench_library(
  kernels
  SOURCES compiler.cpp
          expression.cpp
          kernel_name.cpp
          problem_variables.cpp
          recipe.cpp
          recipe_plan.cpp
          recipe_reader.cpp
  LINK gemmbench_support PkgConfig::MUPARSER PkgConfig::TOML PkgConfig::XXHASH)
