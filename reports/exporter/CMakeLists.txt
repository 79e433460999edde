find_library(CIVETWEB_LIBRARY civetweb REQUIRED)
find_package(CURL REQUIRED)

gemmbench_library(
  exporter
  SOURCES history_metrics.cpp push.cpp server.cpp
  LINK gemmbench_history CURL::libcurl ${CIVETWEB_LIBRARY})
