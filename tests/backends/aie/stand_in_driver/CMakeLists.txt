# The XRT host, built with the current XRT that tools/packages/test/current-xrt.sh unpacks, and a
# stand-in for the kernel driver beneath it. tests/cli/test_aie_npu.py runs the program on both.
set(xrt ${PROJECT_SOURCE_DIR}/build/xrt)
set(folder ${PROJECT_BINARY_DIR}/tests/npu)
file(GLOB library ${xrt}/usr/lib/*/libxrt_coreutil.so)
find_path(drm_include drm.h PATH_SUFFIXES libdrm NO_CACHE)
if(NOT library OR NOT drm_include OR NOT EXISTS ${xrt}/driver/amdxdna_accel.h)
  file(REMOVE_RECURSE ${folder})
  return()
endif()
gemmbench_xrt_host(aie_current_xrt ${xrt}/usr/include ${library} ${folder})

add_library(aie_stand_in_driver MODULE driver.cpp firmware.cpp system_calls.cpp)
target_include_directories(aie_stand_in_driver SYSTEM PRIVATE ${xrt}/driver ${drm_include})
target_compile_options(aie_stand_in_driver PRIVATE -O1 -U_FORTIFY_SOURCE)
target_link_libraries(aie_stand_in_driver PRIVATE ${CMAKE_DL_LIBS})
set_target_properties(aie_stand_in_driver PROPERTIES PREFIX "" OUTPUT_NAME driver
                                                     LIBRARY_OUTPUT_DIRECTORY ${folder})
