find_library(CIVETWEB_LIBRARY civetweb REQUIRED)
find_package(CURL REQUIRED)

gemmbench_library(
  exporter
  SOURCES history_metrics.cpp push.cpp server.cpp
  LINK gemmbench_history ${CIVETWEB_LIBRARY})

# In a folder of its own, so that it is not listed among the backends.
set(folder ${GEMMBENCH_MODULE_DIR}/push)
add_library(gemmbench_http_client MODULE http_client.cpp)
target_link_libraries(gemmbench_http_client PRIVATE CURL::libcurl fmt::fmt)
set_target_properties(
  gemmbench_http_client PROPERTIES PREFIX "" OUTPUT_NAME http_client
                                   LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/${folder})
install(TARGETS gemmbench_http_client LIBRARY DESTINATION ${folder})
add_dependencies(product gemmbench_http_client)
