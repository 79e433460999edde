/* The interface between gemmbench and a backend: a shared object that exports gemmbench_backend().
 *
 * The module is opened in a worker process and called from one thread. Filling, checking,
 * statistics, compiling and caching are the harness's. Pointers passed in either direction are
 * valid only during the call. A struct that starts with `size` may grow at its end without a new
 * GB_ABI_VERSION, and members beyond the sender's size count as zero. */
#ifndef GEMMBENCH_BACKEND_H
#define GEMMBENCH_BACKEND_H

#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

#define GB_ABI_VERSION 1

/* clang-format off */
enum gb_format {
  GB_F64, GB_F32, GB_F16, GB_BF16, GB_C32, GB_C64, GB_I32, GB_I16, GB_I8, GB_U8,
  GB_E4M3FN, GB_E5M2, GB_E4M3FNUZ, GB_E5M2FNUZ, GB_E2M1, GB_E2M3, GB_E3M2, GB_E8M0
};
enum gb_scaling { GB_UNSCALED, GB_SCALE_BLOCK, GB_SCALE_ROW, GB_SCALE_TENSOR };
enum gb_packing { GB_PACK_K, GB_PACK_MN };
enum gb_mode { GB_HARDWARE, GB_EMULATED, GB_COMPILE_ONLY };
enum gb_direction { GB_FORWARD, GB_BACKWARD_DATA, GB_BACKWARD_WEIGHTS };
enum gb_slot {
  GB_A, GB_B, GB_C, GB_A_SCALES, GB_B_SCALES, GB_PREPACKED, GB_WORKSPACE,
  GB_SLOT_COUNT = GB_WORKSPACE + 4
};
enum gb_argument_kind { GB_BUFFER, GB_SCALAR, GB_TENSOR_MAP };
typedef enum gb_status {
  GB_OK, GB_UNSUPPORTED, GB_OUT_OF_MEMORY, GB_TIMED_OUT, GB_BAD_INPUT, GB_FAILED
} gb_status;
/* clang-format on */

/* A is MxK, B is KxN, C is MxN. Strides count cells: an element or, for narrow codes, the byte that
 * holds two of 4 bits or the three bytes that hold four of 6, first code lowest. Scales are dense:
 * [batch][row of A or column of B][block along K]. */
typedef struct gb_operand {
  uint32_t size;
  uint32_t format, scaling, scale_format, scale_block, packing;
  uint8_t transposed, conjugate, constant; /* `transposed` is only a name: go by the strides */
  int64_t row_stride, col_stride, batch_stride;
  int64_t offset; /* cells from a 256-byte boundary; the addresses of a launch include it */
} gb_operand;

/* A, B and C are the input, filter and output going forward; output, filter and input for backward
 * data; and output, input and filter for backward weights. The tensors are dense. */
typedef struct gb_convolution {
  uint32_t size;
  uint32_t direction, rank;
  int64_t images, in_channels, out_channels, groups;
  int64_t input[3], filter[3], pad[3], stride[3], dilation[3]; /* depth, height, width */
  uint8_t channels_last[3];                                    /* input, filter, output */
} gb_convolution;

/* C = alpha * A * B + beta * C for each batch. With beta = 0, C holds NaN and must not be read. */
typedef struct gb_problem {
  uint32_t size;
  int64_t batch, m, n, k;
  const gb_operand *a, *b, *c;
  double alpha[2], beta[2]; /* real and imaginary */
  /* NULL for a GEMM. Otherwise the sizes are those of the implicit product, and strides are 0. */
  const gb_convolution* convolution;
} gb_problem;

/* The precision that a kernel promises. All zeros means IEEE arithmetic in f32 (f64 for f64). */
typedef struct gb_contract {
  int32_t accumulator_bits, truncation_block, promotion_interval, partial_sum_bits;
  uint8_t flushes_subnormals, loses_infinities;
} gb_contract;

typedef struct gb_strings {
  const char* const* items;
  size_t count;
} gb_strings;

/* A compiler run. The harness runs each distinct one once, in a fresh folder, under its limits. */
typedef struct gb_compile_job {
  uint32_t size;
  gb_strings command; /* "{binary}" stands for the output file and "{work_dir}" for the folder */
  gb_strings files;   /* name, content, name, content...: written to the folder beforehand */
  const char* ir_pattern;     /* the files in the folder that count as IR, such as "*.ll" */
  const char* binary;         /* the output or, with no command, a prebuilt file; set for `load` */
  gb_strings ir_command;      /* optional: writes the IR, outside the measured time */
  gb_strings version_command; /* by default, the first word of `command` with --version */
  /* For a compiler that names its own files: patterns like `ir_pattern`. The one file that matches
   * each is joined to the others, in this order, to make the binary. */
  gb_strings outputs;
  /* It compiles the problem as it stands only to ask whether that works. The answer goes to
   * `legal_as_is` and `illegal_reason`; it costs the case nothing, and cannot fail it. */
  uint8_t probe;
} gb_compile_job;

typedef struct gb_argument {
  uint32_t size;
  uint32_t kind, slot; /* the slot of a buffer or tensor map */
  uint32_t bytes;      /* the width of a scalar */
  /* A scalar's bits; a buffer's byte offset; or a tensor map's element bytes, swizzle bytes, rank,
   * sizes, box, and all but the first of its strides in bytes. */
  const int64_t* values;
  size_t value_count;
} gb_argument;

typedef struct gb_launch {
  uint32_t size;
  uint32_t job; /* the compile job whose binary holds `entry` */
  const char* entry;
  int64_t grid[3], block[3], cluster[3], shared_bytes;
  const gb_argument* const* arguments;
  size_t argument_count;
  uint8_t prepares; /* runs in `prepare` rather than in `launch` */
} gb_launch;

/* How one kernel runs one problem. A built-in kernel needs only a name and its contract. */
typedef struct gb_plan {
  uint32_t size;
  const char* kernel;
  gb_contract contract;
  int64_t tile[3];             /* M, N, K: a smaller stand-in keeps the remainders by these */
  int64_t check_shape[4];      /* batch, M, N, K of a stand-in chosen by the backend, or zeros */
  int64_t prepacked_bytes;     /* above 0: `prepare` fills GB_PREPACKED from the constant operand */
  int64_t workspace_bytes[4];  /* allocated by the harness; the content is undefined */
  uint8_t workspace_zeroed[4]; /* the backend zeroes it in each launch, inside the timed span */
  const gb_compile_job* const* jobs;
  size_t job_count;
  const gb_launch* const* launches;
  size_t launch_count;
  gb_strings settings; /* key, value, key, value...: a recipe's table for this backend */
} gb_plan;

typedef struct gb_device_info {
  uint32_t size;
  const char* id; /* what --device takes: an index, "emulated" or "none" */
  const char *name, *target, *driver_version;
  uint32_t mode;
  const char* problem;    /* why it cannot be used and how to mend that; NULL or empty if it can */
  gb_strings environment; /* NAME=value for the worker that opens it */
  uint8_t host_memory;    /* its buffers are host memory: nothing is copied */
  int64_t memory_bytes;   /* 0 if it is the host's */
  int64_t cache_bytes;    /* the last level */
  double emulation_flops; /* larger cases are checked on a stand-in; 0 for no limit */
  int64_t compute_units;  /* multiprocessors, for recipes; 0 if unknown */
} gb_device_info;

typedef struct gb_options {
  uint32_t size;
  const char *target, *library, *keep_dir; /* as on the command line; empty if not given */
  const char* module_dir;                  /* where the module is */
  const char* data_dir;                    /* where the kernels shipped with gemmbench are */
  int32_t threads;
  uint8_t prepack;
  double timeout_s; /* no wait for the device should be longer */
} gb_options;

/* How a call answers. Every call may record figures; one that fails first gives its `message`. */
typedef struct gb_reply {
  uint32_t size;
  void* context;
  void (*message)(void* context, const char* text);
  void (*number)(void* context, const char* column, double value); /* a column of the results */
  void (*text)(void* context, const char* column, const char* value);
  void (*device)(void* context, const gb_device_info* device);
  void (*kernel)(void* context, const char* name_or_recipe_file);
  void (*plan)(void* context, const gb_plan* plan);
} gb_reply;

typedef struct gb_addresses {
  void* slots[GB_SLOT_COUNT];
} gb_addresses;

typedef struct gb_backend {
  uint32_t size;
  uint32_t abi_version;
  const char* name;

  /* Replies with each device, working or not. Must succeed where the vendor's library is absent. */
  gb_status (*devices)(const gb_options*, const gb_reply*);
  gb_status (*open)(const gb_options*, const char* id, void** device, const gb_reply*);
  void (*close)(void* device);

  /* Replies with the kernels to try, best first. The default is the first that has a plan. */
  gb_status (*kernels)(void* device, const gb_problem*, const gb_reply*);
  /* Replies with the finished plan, or refuses. `draft` holds the kernel's name and, for a recipe,
   * all that the recipe says. `stands_for` is NULL, or the larger problem that this one replaces.
   */
  gb_status (*plan)(void* device, const gb_problem*, const gb_problem* stands_for,
                    const gb_plan* draft, const gb_reply*);
  /* Optional. Records figures of the compiled binaries, without the device; GB_FAILED is a
   * compile error. */
  gb_status (*inspect)(void* device, const gb_plan*, const gb_reply*);
  gb_status (*load)(void* device, const gb_problem*, const gb_plan*, void** program,
                    const gb_reply*);
  void (*unload)(void* program);

  /* Optional with `host_memory`. Buffers are aligned to 256 bytes, and a copy may start anywhere in
   * one. Copies have finished when they return. */
  gb_status (*allocate)(void* device, int64_t bytes, void** address, const gb_reply*);
  void (*release)(void* device, void* address);
  gb_status (*copy)(void* device, void* to, const void* from, int64_t bytes, int to_device,
                    const gb_reply*);

  /* Only for plans with `prepacked_bytes`. Called again whenever the constant operand changes. */
  gb_status (*prepare)(void* program, const gb_addresses*, const gb_reply*);
  /* Runs the whole plan on each set of buffers in turn, waits, and gives the time of each by the
   * device's own timer. A time below 0 marks a sample to discard, such as a throttled one. */
  gb_status (*launch)(void* program, const gb_addresses* sets, size_t count, double* seconds,
                      const gb_reply*);

  /* Optional. Measures the device's best rates for this problem's types; 0 if unknown. */
  gb_status (*ceiling)(void* device, const gb_problem*, double* flops_per_s, double* bytes_per_s,
                       const gb_reply*);

  /* Optional. Takes the place of `kernels` for a convolution. A backend that lacks it, or refuses,
   * is never given one; nor is a built-in kernel that it does not name. */
  gb_status (*convolution_kernels)(void* device, const gb_problem*, const gb_reply*);
} gb_backend;

__attribute__((visibility("default"))) const gb_backend* gemmbench_backend(void);

#ifdef __cplusplus
}
#endif

#endif
