gemmbench_library(sweep SOURCES config_file.cpp tilings.cpp LINK gemmbench_shapes)
