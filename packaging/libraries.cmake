# CPack runs this on the staged files. It adds to the archive, and to no other package, the shared
# libraries that its programs and modules link.
cmake_minimum_required(VERSION 3.25)

if(CPACK_GENERATOR STREQUAL "DEB")
  return()
endif()
find_program(patchelf patchelf REQUIRED)

set(prefix ${CPACK_TEMPORARY_INSTALL_DIRECTORY})
set(libraries ${prefix}/lib/gemmbench/libraries)

# A vendor's library may need a newer C or C++ runtime than ours, and XRT must match its driver.
set(left_to_the_machine "^ld-linux" "^lib(c|m|dl|rt|pthread|resolv|gcc_s|stdc\\+\\+)\\.so" "^libxrt")

# A process has one library of each name, so a vendor's library shares ours. The machine's own comes
# first, then: it is the one that the vendor's library would have had.
set(system_folder "/usr/$LIB")

# These are DT_RUNPATH entries, which hold only for the file that has them.
function(add_run_path file path)
  execute_process(COMMAND ${patchelf} --add-rpath ${path} ${file} COMMAND_ERROR_IS_FATAL ANY)
endfunction()

function(path_to_libraries file result)
  cmake_path(GET file PARENT_PATH folder)
  cmake_path(RELATIVE_PATH libraries BASE_DIRECTORY ${folder} OUTPUT_VARIABLE relative)
  set(${result} "$ORIGIN/${relative}" PARENT_SCOPE)
endfunction()

# Saves the copyright file of the Debian package that has `library`, and the licences that it cites.
function(add_copyright library)
  file(REAL_PATH ${library} file)
  # dpkg knows some files by their names under /lib.
  string(REGEX REPLACE "^/usr/" "*/" pattern ${file})
  execute_process(COMMAND dpkg-query --search ${pattern} OUTPUT_VARIABLE owner ERROR_QUIET)
  if(NOT owner MATCHES "^([^:]+)(:[a-z0-9]+)?")
    message(WARNING "${library} is from no Debian package: add its licence to the archive yourself")
    return()
  endif()
  set(package ${CMAKE_MATCH_1})
  set(with_architecture ${CMAKE_MATCH_0})
  execute_process(COMMAND dpkg-query --show [[--showformat=${source:Package} ${source:Version}]]
                          ${with_architecture}
                  OUTPUT_VARIABLE source COMMAND_ERROR_IS_FATAL ANY)
  cmake_path(GET library FILENAME name)
  file(READ /usr/share/doc/${package}/copyright text)
  file(WRITE ${libraries}/${name}.copyright "${name} is from the source package ${source}.\n\n${text}")
  file(COPY /usr/share/common-licenses DESTINATION ${libraries})
endfunction()

set(program ${prefix}/bin/gemmbench)
file(GLOB_RECURSE modules ${prefix}/lib/gemmbench/*)
file(GET_RUNTIME_DEPENDENCIES EXECUTABLES ${program} MODULES ${modules}
     PRE_EXCLUDE_REGEXES ${left_to_the_machine} RESOLVED_DEPENDENCIES_VAR needed)

file(MAKE_DIRECTORY ${libraries})
foreach(library IN LISTS needed)
  cmake_path(GET library FILENAME name)
  file(COPY_FILE ${library} ${libraries}/${name})
  add_run_path(${libraries}/${name} "${system_folder}:$ORIGIN")
  add_copyright(${library})
endforeach()

path_to_libraries(${program} bundled)
add_run_path(${program} "${system_folder}:${bundled}")
foreach(module IN LISTS modules)
  path_to_libraries(${module} path)
  # dlopen searches its caller's run path too, and ld.so.conf must still choose a vendor's library.
  file(STRINGS ${module} opens_libraries REGEX "^dlopen$")
  if(NOT opens_libraries)
    string(PREPEND path "${system_folder}:")
  endif()
  add_run_path(${module} ${path})
endforeach()
