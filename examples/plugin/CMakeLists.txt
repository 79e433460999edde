cmake_minimum_required(VERSION 3.25)
project(naive_backend LANGUAGES C)

find_package(gemmbench 0.1 REQUIRED)

add_library(naive MODULE naive.c)
target_link_libraries(naive PRIVATE gemmbench::backend)
set_target_properties(naive PROPERTIES PREFIX "" C_STANDARD 11)
