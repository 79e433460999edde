gemmbench_library(gpu SOURCES arguments.cpp kernel_figures.cpp launch_timer.cpp placeholders.cpp
                              plan_program.cpp
                  LINK gemmbench_support)
gemmbench_data(gpu kernels/convolution.h kernels/dialect.h kernels/elements.h kernels/general.c
               kernels/general.toml kernels/operand.h)
