#include "backends/support/host_convolution/host_convolution.h"

#include <fmt/format.h>
#include <omp.h>

#include <algorithm>
#include <bit>
#include <optional>
#include <vector>

#include "backends/support/host_convolution/band_runner.h"

namespace gemmbench {

using namespace host_gemm;

namespace {

template <class Number>
void add_sums(const uint32_t* part, int64_t count, uint32_t* total) {
#pragma omp simd
  for (int64_t i = 0; i < count; ++i) {
    total[i] =
        std::bit_cast<uint32_t>(std::bit_cast<Number>(total[i]) + std::bit_cast<Number>(part[i]));
  }
}

}  // namespace

// The functions that take a runner are called by every thread of a team, and share out their loops.
struct HostConvolution::State {
  State(const Problem& problem, int threads)
      : plan(problem, threads), panel_words(plan.make_fixed_stager().words()) {}

  int64_t panels() const { return plan.groups * plan.panels.parts; }
  int64_t blocks() const { return plan.groups * plan.channels.parts * plan.panel_sets.parts; }
  int64_t packed_words() const { return plan.for_weights ? 0 : panels() * panel_words; }

  /// Whether threads had better all stage the input than all read the filter.
  bool divides_filter() const {
    return panels() >= plan.threads &&
           plan.panels.extent * plan.convolution.filter().pixels() > plan.problem.m;
  }

  /// The packed filter, or the partial sums of backward weights.
  uint32_t* shared_words() {
    if (!shared) {
      const int64_t words =
          plan.for_weights ? blocks() * plan.band_sets.parts * BandRunner::block_words(plan)
                           : packed_words() + (divides_filter() ? plan.threads * panel_words : 0);
      std::fill_n(shared.emplace(words).data(), words, 0);
    }
    return shared->data();
  }

  template <class Work>
  void on_each_thread(const Addresses& addresses, const Work& work) {
    while (std::ssize(runners) < plan.threads) {
      runners.emplace_back(plan);
    }
#pragma omp parallel num_threads(plan.threads)
    {
      BandRunner& runner = runners[omp_get_thread_num()];
      runner.bind(addresses);
      work(runner);
    }
  }

  void pack_filter(BandRunner& runner, uint32_t* to) const {
#pragma omp for schedule(static)
    for (int64_t panel = 0; panel < panels(); ++panel) {
      runner.pack_filter(panel, to + panel * panel_words);
    }
  }

  /// Threads take runs of tasks, so that most bands are staged once, and the next is prefetched.
  void convolve_bands(BandRunner& runner, const uint32_t* filter) const {
#pragma omp for schedule(guided) nowait
    for (int64_t task = 0; task < plan.bands() * panels(); ++task) {
      const int64_t panel = task % panels();
      runner.convolve_band(task / panels(), panel, filter + panel * panel_words);
    }
  }

  /// Each thread takes an equal run of the tasks, panel by panel, and packs those panels for
  /// itself. It waits for no other, and no panel passes from one core's cache to another's.
  void convolve_own_panels(BandRunner& runner, uint32_t* room) const {
    const int64_t thread = omp_get_thread_num();
    const int64_t bands = plan.bands();
    const int64_t first = bands * panels() * thread / omp_get_num_threads();
    const int64_t end = bands * panels() * (thread + 1) / omp_get_num_threads();
    for (int64_t band = 0; band < bands; ++band) {
      for (int64_t panel = first / bands; panel * bands + band < end; ++panel) {
        uint32_t* words = room + (panel + thread) * panel_words;
        const int64_t task = panel * bands + band;
        if (task == std::max(first, panel * bands)) {
          runner.pack_filter(panel, words);
        }
        if (task >= first) {
          runner.convolve_band(band, panel, words);
        }
      }
    }
  }

  /// The parts of a block are added in a fixed order, so the result does not depend on timing.
  void sum_filter(BandRunner& runner, uint32_t* sums) const {
    const int64_t words = BandRunner::block_words(plan);
    const int64_t parts = plan.band_sets.parts;
#pragma omp for schedule(dynamic)
    for (int64_t task = 0; task < blocks() * parts; ++task) {
      runner.sum_block(task / parts, task % parts, sums + task * words);
    }
    const auto add =
        info(plan.problem.c.type.element).is_integer() ? add_sums<uint32_t> : add_sums<float>;
#pragma omp for schedule(static) nowait
    for (int64_t block = 0; block < blocks(); ++block) {
      uint32_t* total = sums + block * parts * words;
      for (int64_t part = 1; part < parts; ++part) {
        add(total + part * words, words, total);
      }
      runner.store_block(block, total);
    }
  }

  BandPlan plan;
  int64_t panel_words;
  std::vector<BandRunner> runners;
  std::optional<WordBuffer> shared;
};

HostConvolution::HostConvolution(const Problem& problem, int threads)
    : state_(std::make_unique<State>(problem, threads)) {}

HostConvolution::~HostConvolution() = default;

Contract HostConvolution::contract() const {
  return {.flushes_subnormals = state_->plan.choice.engine->word == Word::bf16};
}

std::string HostConvolution::description() const {
  const BandPlan& plan = state_->plan;
  return fmt::format("{}; {} bands of {}x{}x{}x{} pixels, {} panels of {} {}; threads {}",
                     plan.gather->name, plan.bands(), plan.images.size, plan.pixels[0].size,
                     plan.pixels[1].size, plan.pixels[2].size, state_->panels(), plan.panels.size,
                     plan.lanewise ? "channels across groups" : "channels", plan.threads);
}

int64_t HostConvolution::packed_bytes() const {
  return state_->packed_words() * int64_t{sizeof(uint32_t)};
}

void HostConvolution::prepack(const Addresses& addresses) {
  auto* packed = static_cast<uint32_t*>(addresses[Slot::prepacked]);
  std::fill_n(packed, state_->packed_words(), 0);
  state_->on_each_thread(addresses,
                         [&](BandRunner& runner) { state_->pack_filter(runner, packed); });
}

void HostConvolution::run(const Addresses& addresses) {
  State& state = *state_;
  auto* prepacked = static_cast<uint32_t*>(addresses[Slot::prepacked]);
  uint32_t* words = prepacked != nullptr ? prepacked : state.shared_words();
  state.on_each_thread(addresses, [&](BandRunner& runner) {
    if (state.plan.for_weights) {
      state.sum_filter(runner, words);
    } else if (prepacked != nullptr) {
      state.convolve_bands(runner, words);
    } else if (state.divides_filter()) {
      state.convolve_own_panels(runner, words);
    } else {
      state.pack_filter(runner, words);
      state.convolve_bands(runner, words);
    }
  });
}

}  // namespace gemmbench
