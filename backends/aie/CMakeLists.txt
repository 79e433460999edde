gemmbench_library(
  aie
  SOURCES aie_backend.cpp
          array.cpp
          array_program.cpp
          chunk_sums.cpp
          design.cpp
          direct_program.cpp
          fixed_point.cpp
          hardware_limits.cpp
          host_program.cpp
          image.cpp
          keep.cpp
          launch_kind.cpp
          legality.cpp
          line_reader.cpp
          mlir.cpp
          npu_device.cpp
          packer.cpp
          planner.cpp
          recipe_device.cpp
          recipe_settings.cpp
          schedule.cpp
          type_split.cpp
          emulator/array_model.cpp
          emulator/emulated_device.cpp
          emulator/stand_in.cpp
          emulator/walk.cpp
  LINK gemmbench_api gemmbench_gpu gemmbench_host_gemm)
gemmbench_hot_sources(SOURCES chunk_sums.cpp fixed_point.cpp line_reader.cpp packer.cpp
                              emulator/array_model.cpp)

gemmbench_backend(aie SOURCES module.cpp LINK gemmbench_aie)
gemmbench_data(aie kernels/iree.toml)
add_subdirectory(xrt)
