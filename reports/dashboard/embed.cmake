# Writes OUTPUT, a C++ file that holds PAGE with its style sheets and scripts inlined.
# CHART_JS stands for the script chart.min.js.

cmake_path(GET PAGE PARENT_PATH folder)
file(READ ${PAGE} html)
string(REGEX MATCHALL "<script src=\"[^\"]+\"></script>|<link rel=\"stylesheet\" href=\"[^\"]+\">"
             tags "${html}")
foreach(tag IN LISTS tags)
  string(REGEX REPLACE ".*=\"([^\"]+)\">.*" "\\1" name "${tag}")
  set(file ${folder}/${name})
  set(element script)
  if(name STREQUAL "chart.min.js")
    set(file ${CHART_JS})
  elseif(name MATCHES "css$")
    set(element style)
  endif()
  file(READ ${file} content)
  string(REPLACE "${tag}" "<${element}>\n${content}</${element}>" html "${html}")
endforeach()
file(WRITE ${OUTPUT}
     "namespace gemmbench { extern const char* const page_template = R\"page(${html})page\"; }\n")
