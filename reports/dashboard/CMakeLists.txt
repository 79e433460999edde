find_file(CHART_JS chart.min.js PATHS /usr/share/javascript/chart.js REQUIRED
          DOC "Chart.js 3, as one script")

set(page ${PROJECT_SOURCE_DIR}/dashboards/page)
file(GLOB page_files CONFIGURE_DEPENDS ${page}/*)
set(embedded ${CMAKE_CURRENT_BINARY_DIR}/page_template.cpp)
add_custom_command(
  OUTPUT ${embedded}
  COMMAND ${CMAKE_COMMAND} -DPAGE=${page}/index.html -DCHART_JS=${CHART_JS} -DOUTPUT=${embedded} -P
          ${CMAKE_CURRENT_SOURCE_DIR}/embed.cmake
  DEPENDS ${page_files} ${CHART_JS} embed.cmake
  VERBATIM)

gemmbench_library(
  dashboard
  SOURCES page.cpp page_data.cpp ${embedded}
  LINK gemmbench_history)
