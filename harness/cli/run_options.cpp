#include "harness/cli/run_options.h"

#include <fmt/format.h>
#include <omp.h>
#include <unistd.h>

#include <algorithm>
#include <filesystem>
#include <random>

#include "harness/cli/binary_options.h"
#include "harness/gemm/errors.h"
#include "harness/gemm/text.h"

namespace gemmbench {
namespace {

/// The absolute path of a folder that exists and can be written.
std::filesystem::path make_folder(std::string_view option, const std::string& folder) {
  std::error_code error;
  std::filesystem::create_directories(folder, error);
  if (error || access(folder.c_str(), W_OK) != 0) {
    throw InputError(fmt::format("{}: cannot write in '{}': {}", option, folder,
                                 error ? error.message() : "Permission denied"));
  }
  return std::filesystem::absolute(folder);
}

void add_kernel_options(CommandLine& line, RunSettings& settings) {
  line.option("--kernel", "NAME|FILE.toml|all", "By default the backend's best for the problem",
              settings.kernels);
  line.flag("--prepack", "Let kernels rearrange constant operands beforehand",
            settings.options.prepack);
  line.integer("--threads", "Threads on the host (all that it may use)", settings.options.threads,
               1, 4096);
}

void add_device_options(CommandLine& line, RunSettings& settings) {
  line.group("Backends and kernels");
  line.option("--device", "N|emulated|none", "By default the hardware, if there is any",
              settings.device);
}

void add_stage_options(CommandLine& line, RunSettings& settings) {
  line.group("Stages and limits");
  line.option("--until", "STAGE", "The last stage: compile, load, check or time",
              [&](const std::string& name) {
                settings.until = std::max(parse_stage(name), Stage::compile);
              });
  line.integer("--seed", "Seed of the data (a fresh one)", settings.check.seed, 0, INT64_MAX);
  line.integer("--repeat", "Exact passes, each on new data (up to 4, if they are cheap)",
               settings.check.repeat, 1, INT32_MAX);
  line.integer("--shrink", "Seconds to spend on finding smaller shapes of wrong cases (20)",
               settings.shrink_s, 0, INT32_MAX);
  line.option("--cache", "cold|warm", "State of the caches before each timed launch (cold)",
              [&](const std::string& state) {
                settings.cold_cache = to_lower(state) == "cold";
                if (!settings.cold_cache && to_lower(state) != "warm") {
                  throw InputError(unknown_name("--cache", state, {"cold", "warm"}));
                }
              });
  line.seconds("--time-budget", "Longest time to sample one case (0.1)", settings.time_budget_s);
  line.seconds("--timeout", "Deadline for each of load, check and time (300)",
               settings.options.timeout_s);
  line.bytes("--memory", "Most host memory for one case (what is available)",
             settings.memory_bytes);
}

void add_result_options(CommandLine& line, RunOptions& options) {
  add_destination_options(line, options.to);
  line.option("--shard", "I/N", "Run the Ith of N parts of equal cost; `report` merges them",
              [&](const std::string& text) { options.shard = parse_shard(text); });
  line.option("--label", "KEY=VALUE", "Record this with the run", [&](const std::string& label) {
    const size_t equals = label.find('=');
    if (equals == 0 || equals == std::string::npos) {
      throw InputError(fmt::format("--label must be KEY=VALUE, not '{}'", label));
    }
    options.labels[label.substr(0, equals)] = label.substr(equals + 1);
  });
  line.flag("--resume", "Continue the stopped run of this command, if there is one",
            options.resume);
  line.option("--expect", "FILE", "Cases that are known to fail, each with its reason",
              options.expect_files);
  line.option("--keep", "DIR", "Keep each kernel's source, IR, assembly and binary",
              [&](const std::string& folder) {
                options.settings.options.keep_dir = make_folder("--keep", folder);
              });
  line.option("--dump", "DIR", "Save the operands and both results of each wrong case as .npy",
              [&](const std::string& folder) {
                options.settings.check.dump_dir = make_folder("--dump", folder);
              });
  line.flag("--verbose", "Pass on what kernels and drivers print", options.settings.verbose);
}

}  // namespace

void add_backend_options(CommandLine& line, RunSettings& settings) {
  line.group("Backends and kernels");
  line.option("--backend", "NAME,...", "cpu (default), another backend, or the path of a module",
              [&](const std::string& list) {
                for (const std::string& name : split(list, ',')) {
                  if (std::ranges::count(settings.backends, name) == 0) {
                    settings.backends.push_back(name);
                  }
                }
              });
  line.option("--target", "ARCH", "The architecture to emulate or compile for",
              [&targets = settings.options.target](const std::string& name) {
                if (std::ranges::count(split(targets, ','), name) == 0) {
                  targets += (targets.empty() ? "" : ",") + name;
                }
              });
}

void add_compile_options(CommandLine& line, RunSettings& settings) {
  settings.options.threads = omp_get_max_threads();
  add_backend_options(line, settings);
  add_kernel_options(line, settings);
  line.group("Stages and limits");
  line.seconds("--compile-timeout", "Deadline for one compile (600)", settings.compile_timeout_s);
  line.bytes("--compile-memory", "Most memory for one compile (its share of what is available)",
             settings.compile_memory_bytes);
  add_binary_options(line, settings);
}

void add_execution_options(CommandLine& line, RunSettings& settings) {
  settings.check.seed = std::random_device()() % 1'000'000'000;
  add_compile_options(line, settings);
  add_bundle_option(line, settings);
  add_device_options(line, settings);
  add_stage_options(line, settings);
}

void add_run_options(CommandLine& line, RunOptions& options) {
  add_execution_options(line, options.settings);
  options.fresh_seed = options.settings.check.seed;
  line.group("Backends and kernels");
  line.option("--library", "FILE", "With cpu: test this CBLAS library",
              options.settings.options.library);
  line.option("--config", "FILE", "Run each tiling of this iGEMMgen file on the convolutions",
              options.config_file);
  add_result_options(line, options);
}

}  // namespace gemmbench
