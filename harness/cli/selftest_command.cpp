#include <fmt/format.h>

#include <algorithm>
#include <random>

#include "backends/support/stopwatch.h"
#include "harness/cli/commands.h"
#include "harness/cli/rerun.h"
#include "harness/gemm/errors.h"
#include "harness/gemm/text.h"
#include "harness/run/installation.h"
#include "harness/run/interrupt.h"
#include "harness/run/supervisor.h"
#include "harness/selftest/faults.h"
#include "harness/selftest/random_problem.h"

namespace gemmbench {
namespace {

using selftest::NamedKernel;

/// A right kernel, and the types to draw for it; any, if there are none.
struct Subject {
  std::string label;
  RunSettings settings;
  std::vector<std::string> types;
  int weight = 1;                   ///< its share of the cases
  double convolution_products = 0;  ///< above 0: its cases are convolutions, of up to this size
};

RunSettings with_kernel(RunSettings settings, const std::string& backend, std::string_view kernel) {
  settings.backends = {backend};
  settings.kernels = {std::string(kernel)};
  return settings;
}

std::string model_module() {
  return module_dir() / "selftest" / "selftest.so";
}

/// The letters of the fills that caught a fault, each in its own column.
std::string catching_fills(const Result& result) {
  std::string letters = fmt::format("ENCSRHX{}", timed_letter);
  std::ranges::replace_if(
      letters,
      [&](char letter) {
        return !result.extra.contains(fmt::format("{}{}", caught_by_prefix, letter));
      },
      '.');
  return letters;
}

std::string pattern_names(const std::string& diagnosis) {
  std::vector<std::string> names;
  for (const std::string& line : split(diagnosis.substr(0, diagnosis.find("\nmap:")), '\n')) {
    names.push_back(line.substr(0, line.find(':')));
  }
  return fmt::format("{}", fmt::join(names, ", "));
}

void print_details(const CommandLine& line, const RunSettings& settings, const Case& planned,
                   const Result& result) {
  fmt::print("    {}{}{}\n    rerun: {}\n", to_string(result.status),
             result.message.empty() ? "" : ": ", result.message,
             rerun_command(line.program(), settings, planned));
}

bool is_caught(const CommandLine& line, const RunSettings& base, const NamedKernel& fault,
               bool detailed) {
  RunSettings settings = with_kernel(base, model_module(), fault.name);
  settings.check.survey = true;
  Supervisor supervisor(settings);
  const Workload workload{.problem = selftest::problem_of(fault.problem)};
  const Case planned = supervisor.plan({&workload, 1}).at(0);
  const Result result = supervisor.execute(planned);
  const bool caught = result.status == Status::wrong;
  fmt::print("{:<36}{:<10}{}\n", fault.name, caught ? catching_fills(result) : "MISSED",
             pattern_names(result.diagnosis));
  if (!caught || detailed) {
    print_details(line, settings, planned, result);
  }
  std::fflush(stdout);
  return caught;
}

std::vector<Subject> right_subjects(const RunSettings& base,
                                    const std::vector<std::string>& libraries) {
  std::vector<Subject> subjects;
  for (const NamedKernel& kernel : selftest::right_kernels()) {
    subjects.push_back({std::string(kernel.name), with_kernel(base, model_module(), kernel.name)});
  }
  constexpr int real_weight = 4;
  subjects.push_back({"cpu reference", with_kernel(base, "cpu", "reference")});
  subjects.push_back({"cpu tuned", with_kernel(base, "cpu", "tuned"), {}, real_weight});
  // Its integer sums are not right: they saturate without VNNI, and some are rounded with it.
  subjects.push_back({"oneDNN", with_kernel(base, "cpu", "onednn"), {"f32", "bf16"}, real_weight});
  for (const char* name :
       {"sequential", "truncating-by-16", "declared-f16", "declared-bf16-partials"}) {
    subjects.push_back(
        {fmt::format("{}, conv", name), with_kernel(base, model_module(), name), {}, 1, 3e4});
  }
  subjects.push_back({"cpu tuned, conv", with_kernel(base, "cpu", "tuned"), {}, real_weight, 3e7});
  subjects.push_back({"cpu reference, conv", with_kernel(base, "cpu", "reference"), {}, 1, 1e6});
  subjects.push_back(
      {"oneDNN, conv", with_kernel(base, "cpu", "onednn"), {"f32", "bf16,bf16,bf16"}, 1, 1e7});
  for (const std::string& library : libraries) {
    subjects.push_back(
        {library, with_kernel(base, "cpu", "library"), {"f32", "f64", "c32", "c64"}, real_weight});
    subjects.back().settings.options.library = library;
  }
  return subjects;
}

Problem draw_problem(const Subject& subject, check::Random& random) {
  if (subject.convolution_products > 0) {
    return selftest::random_convolution(random, subject.types, subject.convolution_products);
  }
  return subject.types.empty() ? selftest::random_problem(random)
                               : selftest::random_blas_problem(random, subject.types);
}

struct Tally {
  int64_t cases = 0;
  int64_t alarms = 0;
};

/// Runs `wanted` random problems that the kernel takes. Throws an InputError if it takes none.
Tally try_right_kernel(const CommandLine& line, const Subject& subject, int64_t wanted,
                       check::Random& random) {
  constexpr int most_refusals = 2000;
  Supervisor supervisor(subject.settings);
  Tally tally;
  for (int refusals = 0; tally.cases < wanted;) {
    const Workload workload{.problem = draw_problem(subject, random)};
    const Case planned = supervisor.plan({&workload, 1}).at(0);
    const Result result = supervisor.execute(planned);
    if (result.status == Status::unsupported) {
      if (++refusals == most_refusals) {
        throw InputError(result.message);
      }
      continue;
    }
    refusals = 0;
    ++tally.cases;
    if (result.status != Status::pass) {
      ++tally.alarms;
      fmt::print("{:<36}FALSE ALARM\n", subject.label);
      print_details(line, subject.settings, planned, result);
    }
  }
  return tally;
}

/// A library that was named must run. The others are tried where they are installed.
Tally try_right_kernels(const CommandLine& line, const RunSettings& base,
                        const std::vector<std::string>& named_libraries, int64_t cases) {
  const std::vector<Subject> subjects = right_subjects(
      base, named_libraries.empty() ? std::vector<std::string>{"libopenblas.so.0", "libblis.so.4"}
                                    : named_libraries);
  int64_t weight_left = 0;
  for (const Subject& subject : subjects) {
    weight_left += subject.weight;
  }
  check::Random random(base.check.seed);
  Tally total;
  fmt::print("\n{:<36}{:<10}{}\n", "right kernel", "cases", "false alarms");
  // The model kernels come last, and so take over the share of any library that is absent.
  for (auto subject = subjects.rbegin(); subject != subjects.rend(); ++subject) {
    const int64_t share = (cases - total.cases) * subject->weight / weight_left;
    weight_left -= subject->weight;
    try {
      const Tally tally = try_right_kernel(line, *subject, share, random);
      fmt::print("{:<36}{:<10}{}\n", subject->label, tally.cases, tally.alarms);
      total = {total.cases + tally.cases, total.alarms + tally.alarms};
    } catch (const InputError& error) {
      if (std::ranges::count(named_libraries, subject->label) > 0 ||
          subject->settings.backends.front() == model_module()) {
        throw;
      }
      fmt::print("{:<36}not run: {}\n", subject->label, error.what());
    }
    std::fflush(stdout);
  }
  return total;
}

selftest::Kernels chosen_faults(const std::vector<std::string>& names) {
  const selftest::Kernels all =
      selftest::joined({selftest::all_faults(), selftest::right_kernels()});
  selftest::Kernels chosen;
  for (const std::string& name : names) {
    const auto found = std::ranges::find(all, name, &NamedKernel::name);
    if (found == all.end()) {
      std::vector<std::string> known(all.size());
      std::ranges::transform(all, known.begin(), &NamedKernel::name);
      throw InputError(unknown_name("fault", name, known));
    }
    chosen.push_back(*found);
  }
  return names.empty() ? selftest::all_faults() : chosen;
}

}  // namespace

int selftest_command(CommandLine& line) {
  constexpr int64_t default_cases = 350;
  RunSettings settings{.check = {.seed = std::random_device()() % 1'000'000'000},
                       .cold_cache = false,
                       .time_budget_s = 1e-4};
  std::vector<std::string> names;
  std::vector<std::string> libraries;
  int64_t cases = -1;
  line.option("--fault", "NAME", "Only this fault, with the command that shows its diagnosis",
              names);
  line.integer("--cases", "Random cases on right kernels (350; none with --fault)", cases, 0,
               1'000'000'000);
  line.option("--library", "FILE", "A CBLAS library to take as right (OpenBLAS and BLIS)",
              libraries);
  line.integer("--seed", "Seed of the data and the cases (a fresh one)", settings.check.seed, 0,
               INT64_MAX);
  line.parse();
  cases = cases >= 0 ? cases : (names.empty() ? default_cases : 0);
  const selftest::Kernels faults = chosen_faults(names);

  catch_interrupts();
  const Stopwatch stopwatch;
  fmt::print(
      "Fills: Exact, Normal, Cancelling, Short-chain, Rounding, H subnormal, X NaN; Timed launch"
      "\n\n{:<36}{:<10}{}\n",
      "fault", "caught by", "diagnosis");
  const int64_t caught = std::ranges::count_if(faults, [&](const NamedKernel& fault) {
    return is_caught(line, settings, fault, !names.empty());
  });
  const Tally right = cases > 0 ? try_right_kernels(line, settings, libraries, cases) : Tally{};
  fmt::print("\n{} of {} faults caught; {} false alarms in {} cases; seed {}; {}\n", caught,
             faults.size(), right.alarms, right.cases, settings.check.seed,
             format_seconds(stopwatch.seconds()));
  return caught == std::ssize(faults) && right.alarms == 0 ? exit_success : exit_failure;
}

}  // namespace gemmbench
