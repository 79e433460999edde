find_package(benchmark REQUIRED)

gemmbench_library(
  run
  SOURCES bundling.cpp
          case_runner.cpp
          cold_cache.cpp
          compile_journal.cpp
          compile_phase.cpp
          control_kernels.cpp
          device_rig.cpp
          explanation.cpp
          installation.cpp
          interrupt.cpp
          journal.cpp
          keeper.cpp
          kernel_choices.cpp
          module.cpp
          planner.cpp
          protocol.cpp
          shape_search.cpp
          shrinker.cpp
          stand_in.cpp
          supervisor.cpp
          timing.cpp
          worker.cpp
          worker_process.cpp
  LINK gemmbench_kernels gemmbench_verification benchmark::benchmark)
