# Compiler settings and the layout of the build tree, which is that of an installation.

include(GNUInstallDirs)

set(CMAKE_CXX_STANDARD 20)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_CXX_EXTENSIONS OFF)
set(CMAKE_POSITION_INDEPENDENT_CODE ON)
# Programs are compiled like libraries, or they could not share the precompiled headers.
set(CMAKE_CXX_COMPILE_OPTIONS_PIE -fPIC)
set(CMAKE_CXX_VISIBILITY_PRESET hidden)
set(CMAKE_VISIBILITY_INLINES_HIDDEN ON)
# Hot loops ask for -O3 file by file, through gemmbench_hot_sources.
set(CMAKE_CXX_FLAGS_RELEASE "-O2 -DNDEBUG")
# For files that are slow to compile and rarely run. Clang could not use the precompiled header.
set(GEMMBENCH_COLD $<$<CXX_COMPILER_ID:GNU>:-O1>)

# Designated initialisers leave out members on purpose.
add_compile_options(-Wall -Wextra -Wshadow -Wno-missing-field-initializers)
if(GEMMBENCH_WERROR)
  add_compile_options(-Werror)
endif()
if(CMAKE_CXX_COMPILER_ID STREQUAL "GNU" AND CMAKE_CXX_COMPILER_VERSION VERSION_LESS 13)
  # g++ 12 gives these for correct uses of std::string, std::optional and its own intrinsics.
  add_compile_options(-Wno-restrict -Wno-maybe-uninitialized -Wno-uninitialized)
endif()
include_directories(${PROJECT_SOURCE_DIR})

set(GEMMBENCH_MODULE_DIR lib/gemmbench)
set(GEMMBENCH_DATA_DIR share/gemmbench)
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/bin)

find_package(fmt REQUIRED)
find_package(nlohmann_json REQUIRED)
find_package(OpenMP REQUIRED COMPONENTS CXX)
find_package(PkgConfig REQUIRED)

# Parsing these takes longer than compiling most files, so all targets share one precompiled copy.
set(GEMMBENCH_STANDARD_HEADERS
    <algorithm> <array> <chrono> <cmath> <complex> <filesystem> <fstream> <functional> <map>
    <memory> <numeric> <optional> <span> <string> <unordered_map> <variant> <vector>
    <fmt/format.h>)
file(CONFIGURE OUTPUT ${PROJECT_BINARY_DIR}/empty.cpp CONTENT "")
add_library(gemmbench_base STATIC ${PROJECT_BINARY_DIR}/empty.cpp)
target_link_libraries(gemmbench_base PUBLIC fmt::fmt OpenMP::OpenMP_CXX ${CMAKE_DL_LIBS})
target_precompile_headers(gemmbench_base PRIVATE ${GEMMBENCH_STANDARD_HEADERS})

function(gemmbench_use_base target)
  target_link_libraries(${target} PUBLIC gemmbench_base)
  target_precompile_headers(${target} REUSE_FROM gemmbench_base)
endfunction()

# gemmbench_library(NAME SOURCES file... [LINK target...]) makes the static library gemmbench_NAME.
function(gemmbench_library name)
  cmake_parse_arguments(PARSE_ARGV 1 arg "" "" "SOURCES;LINK")
  add_library(gemmbench_${name} STATIC ${arg_SOURCES})
  gemmbench_use_base(gemmbench_${name})
  target_link_libraries(gemmbench_${name} PUBLIC ${arg_LINK})
endfunction()

# gemmbench_hot_sources(SOURCES file... [FLAGS flag...]) compiles files with -O3 and, for code that
# is chosen at run time, an instruction set.
function(gemmbench_hot_sources)
  cmake_parse_arguments(PARSE_ARGV 0 arg "" "" "SOURCES;FLAGS")
  set(flags $<$<CONFIG:Release>:-O3> ${arg_FLAGS})
  set_source_files_properties(${arg_SOURCES} PROPERTIES COMPILE_OPTIONS "${flags}"
                                                        SKIP_PRECOMPILE_HEADERS ON)
endfunction()

# gemmbench_data(FOLDER file...) ships files in share/gemmbench/FOLDER.
function(gemmbench_data folder)
  foreach(file IN LISTS ARGN)
    cmake_path(GET file FILENAME name)
    configure_file(${file} ${PROJECT_BINARY_DIR}/${GEMMBENCH_DATA_DIR}/${folder}/${name} COPYONLY)
  endforeach()
  install(FILES ${ARGN} DESTINATION ${GEMMBENCH_DATA_DIR}/${folder})
endfunction()
