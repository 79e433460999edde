// The inner loop. One warpgroup fills a ring of stages, and GROUPS others multiply what is in them.
// Blocks are persistent, so the next tile's stages fill while this one is stored.
//
// Where operands come from is the Loader's business, and where results go the Output's:
//
//     static constexpr int threads;       // that call it: at most 128; each arrives once a stage
//     void begin(const Work& first);      // before the first load
//     void load(u32 stage, const Work&, int step, u32 barrier);  // fills a stage (tiling.cuh)
//
//     void store(int batch, int row, int column, float (&sums)[thread_columns]);
#pragma once

#include "fragments.cuh"
#include "output.cuh"
#include "wgmma.cuh"

constexpr int block_threads = 128 * (GROUPS + 1);
#define PIPELINE_KERNEL extern "C" __global__ __launch_bounds__(block_threads, RESIDENT) void

/// Large tiles need the registers that the loading warpgroup does not.
constexpr bool moves_registers = subtiles * BM >= 256;
constexpr int loader_registers = GROUPS == 1 ? 32 : 40;
constexpr int launch_registers = 65536 / (block_threads * RESIDENT) / 8 * 8;
constexpr int consumer_registers =
    ((GROUPS + 1) * launch_registers - loader_registers) / GROUPS / 8 * 8;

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

FUNCTION void multiply_slice(Sums& sums, const Fragments& fragments, u32 stage, int slice) {
  wgmma_fence();
#pragma unroll
  for (int i = 0; i < 2 * subtiles; ++i) {
    const int half = i / subtiles;
    const int offset = slice / 2 * a_panel_bytes + slice % 2 * 64 + half * 32;
    wgmma(sums[i % subtiles], fragments[i % subtiles][half], stage / 16 + offset / 16);
  }
  wgmma_commit();
}

FUNCTION void pin(Sums& sums) {
#pragma unroll
  for (int i = 0; i < subtiles * BM / 2; ++i) {
    pin(sums[i / (BM / 2)][i % (BM / 2)]);
  }
}

/// A slice is decoded while the one before it is multiplied, so a stage is free only once the first
/// slice of the next has been issued.
FUNCTION void multiply_tile(Sums& sums, Ring& ring, const Work& work) {
  const bool signals = THREAD_INDEX % 32 == 0;
  u32 last_emptied = 0;
  Reader reader;
  Fragments fragments[2];
  pin(sums);
#pragma unroll 1
  for (int step = work.first_step; step < work.end_step; ++step) {
    barrier_wait(ring.filled(), ring.parity);
#pragma unroll
    for (int slice = 0; slice < BK / 32; ++slice) {
      reader.read(ring.stage(), step, slice, fragments[slice % 2]);
      multiply_slice(sums, fragments[slice % 2], ring.stage(), slice);
      wgmma_wait<1>();
      if (slice == 0 && signals && last_emptied != 0) {
        barrier_arrive(last_emptied);
      }
    }
    last_emptied = ring.emptied();
    ring.advance();
  }
  wgmma_wait<0>();
  pin(sums);
  if (signals) {
    barrier_arrive(last_emptied);
  }
}

/// The whole kernel. No split may be empty.
template <class Loader, class Output>
FUNCTION void run_pipeline(const Schedule& schedule, Loader& loader, const Output& output,
                           float4* partials, int* counters) {
  extern __shared__ __align__(1024) u8 shared[];
  Ring ring = {(u32)__cvta_generic_to_shared(shared)};
  if (THREAD_INDEX < STAGES) {
    const Ring own = {ring.base, (u32)THREAD_INDEX};
    barrier_init(own.filled(), Loader::threads);
    barrier_init(own.emptied(), consumer_warps);
    fence_async_proxy();
  }
  __syncthreads();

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
      if (!SPLITS_K || combine_splits(sums, work, schedule.splits, partials, counters)) {
        store_tile(sums, work, output);
      }
    }
  }
}
