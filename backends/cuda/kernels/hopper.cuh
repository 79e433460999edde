// The instructions of sm_90a that the kernels use. Shared memory is addressed by 32-bit offsets.
#pragma once

#include "dialect.h"

struct alignas(64) TensorMap {
  u64 opaque[16];
};

FUNCTION void barrier_init(u32 barrier, int arrivals) {
  asm volatile("mbarrier.init.shared::cta.b64 [%0], %1;" ::"r"(barrier), "r"(arrivals));
}

FUNCTION void barrier_arrive(u32 barrier) {
  asm volatile("mbarrier.arrive.shared::cta.b64 _, [%0];" ::"r"(barrier) : "memory");
}

/// Arrives, and keeps the phase open until copies have delivered `bytes`.
FUNCTION void barrier_expect(u32 barrier, int bytes) {
  asm volatile("mbarrier.arrive.expect_tx.shared::cta.b64 _, [%0], %1;" ::"r"(barrier), "r"(bytes)
               : "memory");
}

/// Waits for the end of the phase with this parity.
FUNCTION void barrier_wait(u32 barrier, u32 parity) {
  asm volatile(
      "{ .reg .pred done;\n"
      "again: mbarrier.try_wait.parity.shared::cta.b64 done, [%0], %1;\n"
      "@!done bra again; }" ::"r"(barrier),
      "r"(parity)
      : "memory");
}

/// Makes this thread's writes to shared memory visible to the tensor cores and the copy engine.
FUNCTION void fence_async_proxy() {
  asm volatile("fence.proxy.async.shared::cta;" ::: "memory");
}

/// Copies the box at (x, y, z). What lies outside the tensor arrives as zeros.
FUNCTION void copy_box(u32 to, const TensorMap& map, int x, int y, int z, u32 barrier) {
  asm volatile(
      "cp.async.bulk.tensor.3d.shared::cluster.global.mbarrier::complete_tx::bytes"
      " [%0], [%1, {%2, %3, %4}], [%5];" ::"r"(to),
      "l"(&map), "r"(x), "r"(y), "r"(z), "r"(barrier)
      : "memory");
}

FUNCTION void copy_bytes(u32 to, const void* from, int bytes, u32 barrier) {
  asm volatile(
      "cp.async.bulk.shared::cluster.global.mbarrier::complete_tx::bytes [%0], [%1], %2, [%3];" ::
          "r"(to),
      "l"(from), "r"(bytes), "r"(barrier)
      : "memory");
}

/// A thread's own copy. All but the first `present` bytes arrive as zeros, and are not read.
template <int bytes>
FUNCTION void copy_async(u32 to, const void* from, int present) {
  if constexpr (bytes == 16) {
    asm volatile("cp.async.cg.shared.global [%0], [%1], 16, %2;" ::"r"(to), "l"(from),
                 "r"(present));
  } else {
    asm volatile("cp.async.ca.shared.global.L2::128B [%0], [%1], %2, %3;" ::"r"(to), "l"(from),
                 "n"(bytes), "r"(present));
  }
}

FUNCTION void commit_copies() {
  asm volatile("cp.async.commit_group;");
}

template <int still_running>
FUNCTION void wait_for_copies() {
  asm volatile("cp.async.wait_group %0;" ::"n"(still_running) : "memory");
}

FUNCTION void prefetch_box(const TensorMap& map, int x, int y, int z) {
  asm volatile("cp.async.bulk.prefetch.tensor.3d.L2.global [%0, {%1, %2, %3}];" ::"l"(&map), "r"(x),
               "r"(y), "r"(z));
}

/// Lets the recipe's `overlap` launch begin while this one runs.
FUNCTION void start_next_launch() {
  asm volatile("griddepcontrol.launch_dependents;");
}

FUNCTION void wait_for_previous_launch() {
  asm volatile("griddepcontrol.wait;" ::: "memory");
}

template <int count>
FUNCTION void give_up_registers() {
  asm volatile("setmaxnreg.dec.sync.aligned.u32 %0;" ::"n"(count));
}

template <int count>
FUNCTION void claim_registers() {
  asm volatile("setmaxnreg.inc.sync.aligned.u32 %0;" ::"n"(count));
}

FUNCTION u32 load_shared_byte(u32 address) {
  u32 value;
  asm volatile("ld.shared.u8 %0, [%1];" : "=r"(value) : "r"(address));
  return value;
}

template <int count>
FUNCTION void load_shared_words(u32* words, u32 address) {
  if constexpr (count == 2) {
    asm volatile("ld.shared.v2.u32 {%0, %1}, [%2];"
                 : "=r"(words[0]), "=r"(words[1])
                 : "r"(address));
  } else {
#pragma unroll
    for (int i = 0; i < count; i += 4) {
      asm volatile("ld.shared.v4.u32 {%0, %1, %2, %3}, [%4];"
                   : "=r"(words[i]), "=r"(words[i + 1]), "=r"(words[i + 2]), "=r"(words[i + 3])
                   : "r"(address + 4 * i));
    }
  }
}

FUNCTION void store_shared_words(u32 address, const u32 (&words)[4]) {
  asm volatile("st.shared.v4.u32 [%0], {%1, %2, %3, %4};" ::"r"(address), "r"(words[0]),
               "r"(words[1]), "r"(words[2]), "r"(words[3]));
}

/// Written as an `if`, each of a tile's stores becomes a branch, which is slow to compile and run.
template <int count>
FUNCTION void store_words_if(bool wanted, void* to, const u32 (&words)[count]) {
#define STORE_IF(store)                                                                    \
  asm volatile(                                                                            \
      "{ .reg .pred p; setp.ne.u32 p, %0, 0; @p st.global" store "; }" ::"r"((u32)wanted), \
      "l"(to), "r"(words[0]), "r"(words[1 % count]), "r"(words[2 % count]), "r"(words[3 % count]))
  if constexpr (count == 1) {
    STORE_IF(".u32 [%1], %2");
  } else if constexpr (count == 2) {
    STORE_IF(".v2.u32 [%1], {%2, %3}");
  } else {
    STORE_IF(".v4.u32 [%1], {%2, %3, %4, %5}");
  }
#undef STORE_IF
}

FUNCTION void load_matrices(u32* words, u32 address) {
  asm volatile("ldmatrix.sync.aligned.m8n8.x4.shared.b16 {%0, %1, %2, %3}, [%4];"
               : "=r"(words[0]), "=r"(words[1]), "=r"(words[2]), "=r"(words[3])
               : "r"(address));
}

/// Each nibble of `selector` picks a byte of high:low or, with its top bit, that byte's sign.
FUNCTION u32 permute_bytes(u32 low, u32 high, u32 selector) {
  u32 result;
  asm("prmt.b32 %0, %1, %2, %3;" : "=r"(result) : "r"(low), "r"(high), "r"(selector));
  return result;
}

/// The bits of `ones` where `mask` has ones, and of `zeros` elsewhere.
FUNCTION u32 select_bits(u32 mask, u32 ones, u32 zeros) {
  u32 result;
  asm("lop3.b32 %0, %1, %2, %3, 0xe4;" : "=r"(result) : "r"(ones), "r"(zeros), "r"(mask));
  return result;
}

FUNCTION u32 multiply_bf16_pairs(u32 x, u32 y) {
  u32 product;
  asm("mul.rn.bf16x2 %0, %1, %2;" : "=r"(product) : "r"(x), "r"(y));
  return product;
}

FUNCTION u32 to_bf16_pair(float low, float high) {
  u32 pair;
  asm("cvt.rn.bf16x2.f32 %0, %1, %2;" : "=r"(pair) : "f"(high), "f"(low));
  return pair;
}

FUNCTION u32 to_f16_pair(float low, float high) {
  u32 pair;
  asm("cvt.rn.f16x2.f32 %0, %1, %2;" : "=r"(pair) : "f"(high), "f"(low));
  return pair;
}

FUNCTION float from_f16(u16 code) {
  float value;
  asm("cvt.f32.f16 %0, %1;" : "=f"(value) : "h"(code));
  return value;
}

/// Reads memory that no launch in flight writes, or gives zeros. Without a branch, loads can be
/// moved ahead of arithmetic, and those whose words are not used disappear.
template <int bytes>
FUNCTION void load_if(bool wanted, const void* from, u32* words) {
#define LOAD_IF(flag, load) \
  "{ .reg .pred p; setp.ne.u32 p, " flag ", 0; @p ld.global.nc." load "; }"
#pragma unroll
  for (int i = 0; 4 * i < bytes; ++i) {
    words[i] = 0;
  }
  if constexpr (bytes == 16) {
    asm(LOAD_IF("%4", "v4.u32 {%0, %1, %2, %3}, [%5]")
        : "+r"(words[0]), "+r"(words[1]), "+r"(words[2]), "+r"(words[3])
        : "r"((u32)wanted), "l"(from));
  } else if constexpr (bytes == 8) {
    asm(LOAD_IF("%2", "v2.u32 {%0, %1}, [%3]")
        : "+r"(words[0]), "+r"(words[1])
        : "r"((u32)wanted), "l"(from));
  } else {
    asm(LOAD_IF("%1", "u%3 %0, [%2]")
        : "+r"(words[0])
        : "r"((u32)wanted), "l"(from), "n"(8 * bytes));
  }
#undef LOAD_IF
}

/// One warp's 16 x 16 times 16 x 8, in bf16.
FUNCTION void mma(float (&sums)[4], const u32* left, const u32* right) {
  asm("mma.sync.aligned.m16n8k16.row.col.f32.bf16.bf16.f32"
      " {%0, %1, %2, %3}, {%4, %5, %6, %7}, {%8, %9}, {%0, %1, %2, %3};"
      : "+f"(sums[0]), "+f"(sums[1]), "+f"(sums[2]), "+f"(sums[3])
      : "r"(left[0]), "r"(left[1]), "r"(left[2]), "r"(left[3]), "r"(right[0]), "r"(right[1]));
}

FUNCTION void wgmma_fence() {
  asm volatile("wgmma.fence.sync.aligned;" ::: "memory");
}

FUNCTION void wgmma_commit() {
  asm volatile("wgmma.commit_group.sync.aligned;" ::: "memory");
}

template <int still_running>
FUNCTION void wgmma_wait() {
  asm volatile("wgmma.wait_group.sync.aligned %0;" ::"n"(still_running) : "memory");
}

/// Keeps the compiler from moving a use of `value` across the instructions above.
FUNCTION void pin(float& value) {
  asm volatile("" : "+f"(value));
}
