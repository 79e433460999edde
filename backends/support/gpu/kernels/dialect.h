// What CUDA, HIP and OpenCL C spell differently. No system header is needed: parsing one takes
// longer than compiling a kernel.
#ifndef GEMMBENCH_DIALECT_H
#define GEMMBENCH_DIALECT_H

typedef unsigned char u8;
typedef unsigned short u16;
typedef unsigned int u32;

#if defined(__OPENCL_C_VERSION__)

#ifdef cl_khr_fp64
#pragma OPENCL EXTENSION cl_khr_fp64 : enable
#endif
typedef long i64;
typedef unsigned long u64;
// Left to itself, Intel's compiler picks wide sub-groups, and then spills or drops DPAS.
#define KERNEL(threads)                                        \
  __kernel __attribute__((reqd_work_group_size(threads, 1, 1), \
                          intel_reqd_sub_group_size(SUB_GROUP))) void
#define FUNCTION static inline __attribute__((always_inline))
#define GLOBAL __global
#define SHARED __local
#define SHARED_POINTER __local
#define THREAD_INDEX ((int)get_local_id(0))
#define BLOCK_INDEX ((int)get_group_id(0))
#define BARRIER() barrier(CLK_LOCAL_MEM_FENCE)
#define AS_FLOAT(bits) as_float((u32)(bits))
#define AS_DOUBLE(bits) as_double((u64)(bits))
#define FLOAT_BITS(value) as_uint((float)(value))

#elif defined(__HIP__)

typedef long long i64;
typedef unsigned long long u64;
#define KERNEL(threads) \
  extern "C" __attribute__((global, amdgpu_flat_work_group_size(threads, threads))) void
#define FUNCTION static inline __attribute__((device, always_inline))
#define GLOBAL
#define SHARED __attribute__((shared))
#define SHARED_POINTER
#define THREAD_INDEX ((int)__builtin_amdgcn_workitem_id_x())
#define BLOCK_INDEX ((int)__builtin_amdgcn_workgroup_id_x())
#define BARRIER()                                          \
  do {                                                     \
    __builtin_amdgcn_fence(__ATOMIC_RELEASE, "workgroup"); \
    __builtin_amdgcn_s_barrier();                          \
    __builtin_amdgcn_fence(__ATOMIC_ACQUIRE, "workgroup"); \
  } while (0)
#define AS_FLOAT(bits) __builtin_bit_cast(float, (u32)(bits))
#define AS_DOUBLE(bits) __builtin_bit_cast(double, (u64)(bits))
#define FLOAT_BITS(value) __builtin_bit_cast(u32, (float)(value))

#else

typedef long long i64;
typedef unsigned long long u64;
#define KERNEL(threads) extern "C" __global__ __launch_bounds__(threads, 1) void
#define FUNCTION static __device__ __forceinline__
#define GLOBAL
#define SHARED __shared__
#define SHARED_POINTER
#define THREAD_INDEX ((int)threadIdx.x)
#define BLOCK_INDEX ((int)blockIdx.x)
#define BARRIER() __syncthreads()
#define AS_FLOAT(bits) __uint_as_float(bits)
#define AS_DOUBLE(bits) __longlong_as_double((i64)(bits))
#define FLOAT_BITS(value) __float_as_uint(value)

#endif
#endif
