/* The smallest useful backend: one device, the host, and one f32 kernel. Copy it to start yours.
 *
 *     cmake -S . -B build -DCMAKE_PREFIX_PATH=<where gemmbench is installed>
 *     cmake --build build
 *     gemmbench --backend build/naive.so --catalog layouts --until check
 */
#include <gemmbench_backend.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

/* What `load` is given is valid only during the call, so the program keeps copies. */
typedef struct Program {
  int64_t batch, m, n, k;
  gb_operand a, b, c;
  float alpha, beta;
} Program;

static gb_status fail(gb_status status, const char* why, const gb_reply* reply) {
  reply->message(reply->context, why);
  return status;
}

static gb_status list_devices(const gb_options* options, const gb_reply* reply) {
  (void)options;
  const gb_device_info host = {
      .size = sizeof host, .id = "0", .name = "host", .mode = GB_HARDWARE, .host_memory = 1};
  reply->device(reply->context, &host);
  return GB_OK;
}

static gb_status open_device(const gb_options* options, const char* id, void** device,
                             const gb_reply* reply) {
  (void)options;
  *device = NULL; /* A real device's context would go here, and be freed in `close`. */
  return strcmp(id, "0") == 0 ? GB_OK : fail(GB_BAD_INPUT, "the only device is 0", reply);
}

static gb_status list_kernels(void* device, const gb_problem* problem, const gb_reply* reply) {
  (void)device;
  (void)problem;
  reply->kernel(reply->context, "loops");
  return GB_OK;
}

static int is_plain_f32(const gb_operand* operand) {
  return operand->format == GB_F32 && operand->scaling == GB_UNSCALED;
}

static gb_status plan(void* device, const gb_problem* problem, const gb_problem* stands_for,
                      const gb_plan* draft, const gb_reply* reply) {
  (void)device;
  (void)stands_for;
  if (!is_plain_f32(problem->a) || !is_plain_f32(problem->b) || !is_plain_f32(problem->c)) {
    return fail(GB_UNSUPPORTED, "this kernel takes only f32", reply);
  }
  reply->plan(reply->context, draft); /* Its contract of zeros promises IEEE f32 arithmetic. */
  return GB_OK;
}

static gb_status load(void* device, const gb_problem* problem, const gb_plan* planned,
                      void** loaded, const gb_reply* reply) {
  (void)device;
  (void)planned;
  Program* p = malloc(sizeof *p);
  if (p == NULL) {
    return fail(GB_OUT_OF_MEMORY, "no memory for the program", reply);
  }
  *p = (Program){.batch = problem->batch,
                 .m = problem->m,
                 .n = problem->n,
                 .k = problem->k,
                 .a = *problem->a,
                 .b = *problem->b,
                 .c = *problem->c,
                 .alpha = (float)problem->alpha[0],
                 .beta = (float)problem->beta[0]};
  *loaded = p;
  return GB_OK;
}

static void multiply(const Program* p, const float* a, const float* b, float* c) {
  for (int64_t i = 0; i < p->m; ++i) {
    for (int64_t j = 0; j < p->n; ++j) {
      float sum = 0;
      /* As in a BLAS, an alpha of 0 leaves A and B unread, and a beta of 0 leaves C unread. */
      for (int64_t l = 0; l < p->k && p->alpha != 0; ++l) {
        sum += a[i * p->a.row_stride + l * p->a.col_stride] *
               b[l * p->b.row_stride + j * p->b.col_stride];
      }
      float* out = &c[i * p->c.row_stride + j * p->c.col_stride];
      *out = p->beta == 0 ? p->alpha * sum : p->alpha * sum + p->beta * *out;
    }
  }
}

static double seconds_now(void) {
  struct timespec now;
  clock_gettime(CLOCK_MONOTONIC, &now);
  return (double)now.tv_sec + 1e-9 * (double)now.tv_nsec;
}

static gb_status launch(void* loaded, const gb_addresses* sets, size_t count, double* seconds,
                        const gb_reply* reply) {
  (void)reply;
  const Program* p = loaded;
  for (size_t set = 0; set < count; ++set) {
    const float* a = sets[set].slots[GB_A];
    const float* b = sets[set].slots[GB_B];
    float* c = sets[set].slots[GB_C];
    const double start = seconds_now();
    for (int64_t i = 0; i < p->batch; ++i) {
      multiply(p, a + i * p->a.batch_stride, b + i * p->b.batch_stride, c + i * p->c.batch_stride);
    }
    seconds[set] = seconds_now() - start;
  }
  return GB_OK;
}

const gb_backend* gemmbench_backend(void) {
  static const gb_backend table = {
      .size = sizeof table,
      .abi_version = GB_ABI_VERSION,
      .name = "naive",
      .devices = list_devices,
      .open = open_device,
      .kernels = list_kernels,
      .plan = plan,
      .load = load,
      .unload = free,
      .launch = launch,
  };
  return &table;
}
