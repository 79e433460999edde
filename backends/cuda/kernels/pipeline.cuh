// The inner loop. One warpgroup fills a ring of stages, and GROUPS others multiply what is in them.
// Blocks are persistent, so the next tile's stages fill while this one is stored.
//
// Where operands come from is the Loader's business, and where results go the Output's:
//
//     static constexpr int threads;       // that call it: at most 128; each arrives once a stage
//     void begin(const Work& first);      // before the first load
//     void load(u32 stage, const Work&, int step, u32 barrier);  // fills a stage (tiling.cuh)
//
//     Strip at(int batch, int row, int column);  // with store(int down, float (&sums)[COLUMNS])
//
// With SPLITS_K, the Output's `batch` is batch * splits + split, as Partials takes it.
#pragma once

#include "fragments.cuh"
#include "wgmma.cuh"

constexpr int block_threads = 128 * (GROUPS + 1);
#define PIPELINE_KERNEL extern "C" __global__ __launch_bounds__(block_threads, RESIDENT) void

/// Large tiles need the registers that the loading warpgroup does not.
constexpr bool moves_registers = subtiles * BM * GROUPS > 256;
constexpr int loader_registers = GROUPS == 2 ? 40 : 32;
constexpr int launch_registers = 65536 / (block_threads * RESIDENT) / 8 * 8;
constexpr int consumer_registers =
    ((GROUPS + 1) * launch_registers - loader_registers) / GROUPS / 8 * 8;

/// A warpgroup has two batches under way, of a slice each. The largest tile leaves registers for
/// just half a slice, and relies on the other warpgroups to keep the tensor cores busy.
constexpr int live_batches = BM * GROUPS > 512 ? 1 : 2;
constexpr int batch_halves = live_batches;

/// Element 4i + 2h + c of subtile s belongs to the thread's column 2s + h, in row 8i + 2t + c.
typedef float Sums[subtiles][BM / 2];

/// A place in the ring. Behind the stages are two barriers for each.
struct Ring {
  u32 base;
  u32 index = 0;
  u32 parity = 0;

  __device__ u32 stage() const { return base + index * stage_bytes; }
  __device__ u32 filled() const { return base + STAGES * stage_bytes + 16 * index; }
  __device__ u32 emptied() const { return filled() + 8; }

  __device__ void advance() {
    if (++index == STAGES) {
      index = 0;
      parity ^= 1;
    }
  }
};

template <class Loader>
FUNCTION void produce(Ring ring, const Schedule& schedule, Loader& loader) {
#pragma unroll 1
  for (int item = BLOCK_INDEX; item < schedule.items(); item += gridDim.x) {
    const Work work = schedule[item];
    if (item == BLOCK_INDEX) {
      loader.begin(work);
    }
#pragma unroll 1
    for (int step = work.first_step; step < work.end_step; ++step) {
      barrier_wait(ring.emptied(), ring.parity ^ 1);
      loader.load(ring.stage(), work, step, ring.filled());
      ring.advance();
    }
  }
}

/// Decodes and issues the next `batch_halves` halves of slices, from `first` on.
FUNCTION void multiply_batch(Sums& sums, Reader& reader, Fragments (&fragments)[batch_halves],
                             u32 stage, int step, int first) {
#pragma unroll
  for (int i = 0; i < batch_halves; ++i) {
    reader.read(stage, step, (first + i) / 2, (first + i) % 2, fragments[i]);
  }
  wgmma_fence();
#pragma unroll
  for (int i = 0; i < batch_halves * subtiles; ++i) {
    const int half = first + i / subtiles;
    const int offset = half / 4 * a_panel_bytes + half % 4 * 32;
    wgmma(sums[i % subtiles], fragments[i / subtiles][i % subtiles], stage / 16 + offset / 16);
  }
  wgmma_commit();
}

FUNCTION void pin(Sums& sums) {
#pragma unroll
  for (int i = 0; i < subtiles * BM / 2; ++i) {
    pin(sums[i / (BM / 2)][i % (BM / 2)]);
  }
}

/// A batch is decoded while the one before it is multiplied, so a stage is free only once the first
/// batch of the next has been issued.
FUNCTION void multiply_tile(Sums& sums, Ring& ring, const Work& work) {
  u32 last_emptied = 0;
  Reader reader;
  Fragments fragments[live_batches][batch_halves];
  pin(sums);
#pragma unroll 1
  for (int step = work.first_step; step < work.end_step; ++step) {
    barrier_wait(ring.filled(), ring.parity);
#pragma unroll
    for (int i = 0; i < BK / 16 / batch_halves; ++i) {
      multiply_batch(sums, reader, fragments[i % live_batches], ring.stage(), step,
                     i * batch_halves);
      wgmma_wait<live_batches - 1>();
      if (i == 0 && last_emptied != 0) {
        barrier_arrive(last_emptied);
      }
    }
    last_emptied = ring.emptied();
    ring.advance();
  }
  wgmma_wait<0>();
  pin(sums);
  barrier_arrive(last_emptied);
}

template <class Output>
FUNCTION void store_tile(const Sums& sums, const Work& work, int batch, const Output& output) {
  const int quad = THREAD_INDEX % 32 / 4;
  const int flip = column_flip(quad);
  const auto strip =
      output.at(batch, work.row + THREAD_INDEX % 4 * 2, work.column + first_column(quad));
#pragma unroll
  for (int i = 0; i < BM / 4; ++i) {
    float values[COLUMNS];
    const auto sum = [&](int s, int half) {
      const int at = i / 2 * 4 + i % 2;
      return (flip & 1) != half ? sums[s][at + 2] : sums[s][at];
    };
#pragma unroll
    for (int j = 0; j < COLUMNS; ++j) {
      values[j] = (flip & 2) != 0 ? sum(subtiles - 1 - j / 2, j % 2) : sum(j / 2, j % 2);
    }
    strip.store(i / 2 * 8 + i % 2, values);
  }
}

/// The whole kernel. No split may be empty.
template <class Loader, class Output>
FUNCTION void run_pipeline(const Schedule& schedule, Loader& loader, const Output& output) {
  extern __shared__ __align__(1024) u8 shared[];
  Ring ring = {(u32)__cvta_generic_to_shared(shared)};
  if (THREAD_INDEX < STAGES) {
    const Ring own = {ring.base, (u32)THREAD_INDEX};
    barrier_init(own.filled(), Loader::threads);
    barrier_init(own.emptied(), 128 * GROUPS);
    fence_async_proxy();
  }
  __syncthreads();
  if (SPLITS_K) {
    start_next_launch();
  }

  if (__shfl_sync(~0u, THREAD_INDEX / 128, 0) == GROUPS) {
    if constexpr (moves_registers) {
      give_up_registers<loader_registers>();
    }
    if (THREAD_INDEX % 128 < Loader::threads) {
      produce(ring, schedule, loader);
    }
  } else {
    if constexpr (moves_registers) {
      claim_registers<consumer_registers>();
    }
#pragma unroll 1
    for (int item = BLOCK_INDEX; item < schedule.items(); item += gridDim.x) {
      const Work work = schedule[item];
      Sums sums = {};
      multiply_tile(sums, ring, work);
      store_tile(sums, work, SPLITS_K ? work.batch * schedule.splits + work.split : work.batch,
                 output);
    }
  }
}
