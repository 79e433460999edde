# gemmbench_xrt_host(TARGET INCLUDE_DIR LIBRARY FOLDER) builds FOLDER/xrt.so against one XRT.
function(gemmbench_xrt_host target include_dir library folder)
  add_library(${target} MODULE ${PROJECT_SOURCE_DIR}/backends/aie/xrt/xrt_npu.cpp)
  target_include_directories(${target} SYSTEM PRIVATE ${include_dir})
  target_link_libraries(${target} PRIVATE ${library} fmt::fmt uuid)
  set_target_properties(
    ${target}
    PROPERTIES PREFIX ""
               DEFINE_SYMBOL ""
               OUTPUT_NAME xrt
               INSTALL_RPATH_USE_LINK_PATH ON
               LIBRARY_OUTPUT_DIRECTORY ${folder})
endfunction()

set(GEMMBENCH_XRT_DIR "" CACHE PATH "The XRT to build with, if not that of XILINX_XRT or the system")
set(hints ${GEMMBENCH_XRT_DIR} $ENV{XILINX_XRT} /opt/xilinx/xrt)
# Not cached, so that an XRT that is installed later is found. Debian 12's headers are a folder deeper.
find_path(xrt_include xrt/xrt_kernel.h HINTS ${hints} PATH_SUFFIXES include include/xrt xrt NO_CACHE)
find_library(xrt_library xrt_coreutil HINTS ${hints} PATH_SUFFIXES lib lib64 NO_CACHE)
find_path(uuid_include uuid/uuid.h NO_CACHE)

set(folder ${PROJECT_BINARY_DIR}/${GEMMBENCH_MODULE_DIR}/aie)
if(NOT xrt_include OR NOT xrt_library OR NOT uuid_include)
  message(STATUS "Backend aie: XRT or libuuid is not installed, so it cannot drive an NPU")
  file(REMOVE ${folder}/xrt.so)
  return()
endif()
gemmbench_xrt_host(gemmbench_aie_xrt ${xrt_include} ${xrt_library} ${folder})
install(TARGETS gemmbench_aie_xrt LIBRARY DESTINATION ${GEMMBENCH_MODULE_DIR}/aie)
add_dependencies(gemmbench_backend_aie gemmbench_aie_xrt)
