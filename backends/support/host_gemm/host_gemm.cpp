#include "backends/support/host_gemm/host_gemm.h"

#include <fmt/format.h>
#include <omp.h>

#include <algorithm>
#include <vector>

#include "backends/support/host_gemm/task_queue.h"
#include "backends/support/host_gemm/task_runner.h"
#include "backends/support/host_gemm/value_tables.h"
#include "harness/gemm/errors.h"

namespace gemmbench {

using namespace host_gemm;

namespace {

bool has_output(const Problem& problem) {
  return problem.batch > 0 && problem.m > 0 && problem.n > 0;
}

Role other(Role role) {
  return role == Role::a ? Role::b : Role::a;
}

bool scales_lines(const Type& type) {
  return type.is_scaled() && type.scaling != Scaling::block;
}

bool takes_sums_as_they_are(const Problem& problem, Role packed) {
  const Operand& c = problem.c;
  return info(c.type.element).bits == 32 &&
         (packed == Role::b ? c.col_stride : c.row_stride) == 1 && problem.alpha == 1.0 &&
         problem.beta == 0.0 && !scales_lines(problem.a.type) && !scales_lines(problem.b.type);
}

/// C with the streamed lines as its rows.
Output make_output(const Problem& problem, Role packed, const Encoding& encoding) {
  const Operand& c = problem.c;
  const int bytes = encoding.bits / 8;
  const auto wrapped = [&](std::complex<double> factor) {
    return encoding.is_float ? 0 : static_cast<uint32_t>(static_cast<int64_t>(factor.real()));
  };
  return {.encoding = &encoding,
          .alpha = static_cast<float>(problem.alpha.real()),
          .beta = static_cast<float>(problem.beta.real()),
          .integer_alpha = wrapped(problem.alpha),
          .integer_beta = wrapped(problem.beta),
          .row_stride = (packed == Role::b ? c.row_stride : c.col_stride) * bytes,
          .col_stride = (packed == Role::b ? c.col_stride : c.row_stride) * bytes};
}

}  // namespace

struct HostGemm::State {
  State(const Problem& given, int threads)
      : packed(choose_packed(given, threads)),
        wide(is_wide(given) ? std::make_unique<WideProduct>(given, packed) : nullptr),
        problem(wide ? wide->in_words() : given),
        c_encoding(encoding_of(wide ? Format::f32 : given.c.type.element)),
        job(make_job(choose_engine(given, packed), threads)),
        queue(job.plan.threads) {}

  Job make_job(const EngineChoice& choice, int threads) const {
    return {
        .choice = choice,
        .plan = has_output(problem) ? plan_blocking(problem, packed, *choice.engine, threads)
                                    : Blocking{},
        .packed = Loader(problem, packed, choice, true, wide.get()),
        .streamed = Loader(problem, other(packed), choice, false, wide.get()),
        .output = wide ? Output{.encoding = &c_encoding} : make_output(problem, packed, c_encoding),
        .output_batch_bytes = wide ? 0 : problem.c.batch_stride * c_encoding.bits / 8,
        .c_takes_sums = takes_sums_as_they_are(problem, packed),
        .wide = wide.get()};
  }

  Role packed;
  std::unique_ptr<WideProduct> wide;
  Problem problem;  ///< in elements of at most a word
  Encoding c_encoding;
  Job job;
  TaskQueue queue;
  std::vector<TaskRunner> runners;
};

std::optional<std::string> host_gemm_refusal(const Problem& problem) {
  if (auto reason = find_unsupported_types(problem)) {
    return reason;
  }
  for (const Role role : {Role::a, Role::b, Role::c}) {
    const Type& type = problem.operand(role).type;
    const FormatInfo& format = info(type.element);
    const bool odd_blocks = type.scaling == Scaling::block &&
                            ((type.block != 16 && type.block != 32) || info(type.scale).bits != 8);
    if ((format.bits > 32 && problem.convolution) || format.kind == Kind::power_of_two ||
        odd_blocks) {
      return "the tuned kernel has no " + to_string(type);
    }
  }
  return std::nullopt;
}

HostGemm::HostGemm(const Problem& problem, int threads) {
  if (const auto reason = host_gemm_refusal(problem)) {
    throw Unsupported(*reason);
  }
  state_ = std::make_unique<State>(problem, threads);
}

HostGemm::HostGemm(HostGemm&&) noexcept = default;
HostGemm& HostGemm::operator=(HostGemm&&) noexcept = default;
HostGemm::~HostGemm() = default;

Contract HostGemm::contract() const {
  return {.flushes_subnormals = state_->job.choice.engine->word == Word::bf16};
}

std::string HostGemm::description() const {
  const Engine& engine = *state_->job.choice.engine;
  const Blocking& plan = state_->job.plan;
  return fmt::format("{}; {} {} in blocks of {}x{}{}; tasks {}, threads {}", engine.name,
                     state_->packed == Role::a ? 'A' : 'B', plan.sweeps ? "swept" : "packed",
                     plan.block_lines, plan.block_chunks * engine.chunk_length,
                     plan.slices > 1 ? fmt::format(", K in {} slices", plan.slices) : "",
                     plan.tasks, plan.threads);
}

void HostGemm::run(const Addresses& addresses) {
  Job& job = state_->job;
  const Blocking& plan = job.plan;
  if (plan.tasks == 0) {
    return;
  }
  job.packed.bind(MatrixView(state_->problem, state_->packed, addresses));
  job.streamed.bind(MatrixView(state_->problem, other(state_->packed), addresses));
  if (state_->wide) {
    state_->wide->bind(addresses);
  }
  job.output.data = static_cast<uint8_t*>(addresses[Slot::c]);
  if (plan.slices > 1 && !job.slice_sums) {
    job.slice_sums.emplace(TaskRunner::slice_sums_words(job));
  }
  while (std::ssize(state_->runners) < plan.threads) {
    state_->runners.emplace_back(job);
  }

  state_->queue.deal(plan.tasks);
  const auto work = [&](int thread) {
    TaskRunner& runner = state_->runners[thread];
    runner.begin();
    state_->queue.drain(thread, [&](int64_t task) { runner.run(task); });
    runner.end();
  };
  if (plan.threads == 1) {
    work(0);
    return;
  }
#pragma omp parallel num_threads(plan.threads)
  {
    work(omp_get_thread_num());
    if (plan.slices > 1) {
#pragma omp barrier
#pragma omp for nowait
      for (int64_t band = 0; band < TaskRunner::bands_of_c(job); ++band) {
        state_->runners[omp_get_thread_num()].add_slices(band);
      }
    }
  }
}

double host_peak_flops(const Problem& problem, int threads) {
  if (host_gemm_refusal(problem)) {
    return 0;
  }
  const Engine& engine = strongest_engine(problem);
  double total = 0;
  // Each thread's best burst counts, so that a busy machine does not lower the ceiling.
#pragma omp parallel num_threads(std::max(threads, 1)) reduction(+ : total)
  {
    double best = 0;
    const double end = omp_get_wtime() + 0.01;
    do {
      const double start = omp_get_wtime();
      const double operations = engine.spin(50'000);
      best = std::max(best, operations / (omp_get_wtime() - start));
    } while (omp_get_wtime() < end);
    total += best;
  }
  // Threads beyond the processors take turns.
  return total * std::min(1.0, static_cast<double>(omp_get_num_procs()) / std::max(threads, 1));
}

}  // namespace gemmbench
