# The manual, shell completion and the packages.

set(manual ${PROJECT_BINARY_DIR}/share/man/man1/gemmbench.1)
add_custom_command(
  OUTPUT ${manual}
  COMMAND ${CMAKE_COMMAND} -Dprogram=$<TARGET_FILE:gemmbench> -Dversion=${PROJECT_VERSION}
          -Doutput=${manual} -P ${CMAKE_CURRENT_SOURCE_DIR}/manual.cmake
  DEPENDS gemmbench manual.cmake gemmbench.1.in
  COMMENT "Writing the man page")
add_custom_target(manual ALL DEPENDS ${manual})
install(FILES ${manual} DESTINATION share/man/man1)
install(FILES completion.bash DESTINATION share/bash-completion/completions RENAME gemmbench)
install(FILES ../README.md ../CHANGELOG.md DESTINATION share/doc/gemmbench)
install(DIRECTORY ../docs ../examples DESTINATION share/doc/gemmbench USE_SOURCE_PERMISSIONS
        PATTERN __pycache__ EXCLUDE)

set(CPACK_GENERATOR DEB TGZ)
set(CPACK_STRIP_FILES ON)
set(CPACK_PRE_BUILD_SCRIPTS ${CMAKE_CURRENT_SOURCE_DIR}/libraries.cmake)
set(CPACK_PACKAGE_CONTACT "The gemmbench maintainers")
set(CPACK_PACKAGE_DESCRIPTION
    "For each GEMM shape on each backend, it tells whether the kernel compiles, what compiling and
loading cost, whether the result is right, and how fast it is.")
set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
set(CPACK_DEBIAN_PACKAGE_SECTION devel)
set(CPACK_DEBIAN_PACKAGE_SHLIBDEPS ON)
# What backends run or open if it is there. `gemmbench devices` says which is for what.
set(CPACK_DEBIAN_PACKAGE_SUGGESTS
    "clang-22, lld-22, llvm-22, intel-opencl-icd, libze1, spirv-tools, libdnnl2")
include(CPack)
