pkg_check_modules(MUPARSER REQUIRED IMPORTED_TARGET muparser)
pkg_check_modules(RE2 REQUIRED IMPORTED_TARGET re2)
pkg_check_modules(XXHASH REQUIRED IMPORTED_TARGET libxxhash)

gemmbench_library(
  kernels
  SOURCES binary_cache.cpp
          binary_source.cpp
          budget.cpp
          bundle.cpp
          compiler.cpp
          expression.cpp
          job_identity.cpp
          kernel_name.cpp
          problem_variables.cpp
          recipe.cpp
          recipe_plan.cpp
          recipe_reader.cpp
          tuning.cpp
  LINK gemmbench_support nlohmann_json::nlohmann_json PkgConfig::MUPARSER PkgConfig::RE2
       gemmbench_toml PkgConfig::XXHASH)
# These spend their time in compiling nlohmann/json, not in running it.
set_source_files_properties(bundle.cpp tuning.cpp PROPERTIES COMPILE_OPTIONS ${GEMMBENCH_COLD})
