find_package(benchmark REQUIRED)

gemmbench_library(
  run
  SOURCES case_runner.cpp
          cold_cache.cpp
          device_rig.cpp
          installation.cpp
          interrupt.cpp
          module.cpp
          planner.cpp
          protocol.cpp
          stand_in.cpp
          supervisor.cpp
          timing.cpp
          worker.cpp
          worker_process.cpp
  LINK gemmbench_support gemmbench_verification benchmark::benchmark)
