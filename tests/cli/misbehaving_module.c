/* The example backend, made to misbehave in a way that the problem's M chooses. Each load adds M to
 * the file loads.txt. Processes add their ids to pids.txt, or to planners.txt when they plan. */
#include <fcntl.h>
#include <signal.h>
#include <stdio.h>
#include <sys/stat.h>
#include <unistd.h>

#define gemmbench_backend example_backend
#include "examples/plugin/naive.c"  // NOLINT(bugprone-suspicious-include)
#undef gemmbench_backend

/* clang-format off */
enum fault {
  CRASH = 101, ABORT, HANG, EAT_MEMORY, EXIT_ZERO, WRONG, FREEZE, HALF_A_MESSAGE, NONSENSE,
  CLOSE_DESCRIPTORS, KILL_GROUP, FORK_AND_CRASH, DAEMON_AND_HANG, ENDLESS_NOISE, CRASH_IN_LOAD,
  CRASH_IN_PLAN, HANG_IN_PLAN, OVERFLOW_STACK,
  NOISE = 201, FORK, DAEMON, FORK_AND_RETURN, WAIT_AT_GATE, LIST_DESCRIPTORS
};
/* clang-format on */

static void add_line(const char* name, long number) {
  FILE* file = fopen(name, "a");
  if (file != NULL) {
    fprintf(file, "%ld\n", number);
    fclose(file);
  }
}

/* Long past any test, but not for ever, should one fail. */
static void hang(void) {
  sleep(300);
  _exit(1);
}

static void start_grandchild(int as_daemon) {
  const pid_t child = fork();
  if (child > 0) {
    add_line("pids.txt", child);
    return;
  }
  if (as_daemon) {
    setsid();
  }
  const pid_t grandchild = fork();
  if (grandchild > 0) {
    add_line("pids.txt", grandchild);
    _exit(0);
  }
  hang();
}

static void write_to_channel(const char* bytes, size_t count) {
  struct stat status;
  for (int descriptor = 3; descriptor < 256; ++descriptor) {
    if (fstat(descriptor, &status) == 0 && S_ISSOCK(status.st_mode) &&
        write(descriptor, bytes, count) < 0) {
      abort();
    }
  }
}

static void eat_memory(void) {
  for (int block = 0; block < 200; ++block) {
    volatile char* memory = malloc(8 << 20);
    for (int at = 0; at < 8 << 20; at += 4096) {
      memory[at] = 1;
    }
    usleep(1000);
  }
  hang();
}

static int recurse(int64_t depth) {
  volatile char frame[4096] = {1};
  return depth < 0 ? 0 : recurse(depth + 1) + frame[0];
}

static void end_badly(int64_t fault) {
  switch (fault) {
    case FORK_AND_CRASH:
      start_grandchild(0);
      /* fall through */
    case CRASH:
      signal(SIGSEGV, SIG_DFL); /* not a sanitizer's handler */
      raise(SIGSEGV);
      break;
    case ABORT:
      fputs("tile \xff\x1b[31m out of range\n", stderr);
      abort();
    case DAEMON_AND_HANG:
      start_grandchild(1);
      /* fall through */
    case HANG:
      hang();
      break;
    case EAT_MEMORY:
      eat_memory();
      break;
    case EXIT_ZERO:
      exit(0);
    case FREEZE:
      raise(SIGSTOP);
      break;
    case HALF_A_MESSAGE:
      write_to_channel("\x40\0\0\0abc", 7);
      hang();
      break;
    case NONSENSE:
      write_to_channel("\3\0\0\0abc", 7);
      break;
    case CLOSE_DESCRIPTORS:
      closefrom(0);
      break;
    case KILL_GROUP:
      kill(0, SIGTERM);
      break;
    case ENDLESS_NOISE:
      while (puts("still here") >= 0) {
      }
      break;
    case OVERFLOW_STACK:
      add_line("depth.txt", recurse(0));
      break;
    default:
      break;
  }
}

static void be_a_nuisance(int64_t fault) {
  if (fault == NOISE) {
    for (int line = 0; line < 10000; ++line) {
      fputs("noise from the kernel\n", line % 100 == 0 ? stderr : stdout);
    }
  }
  if (fault == FORK || fault == DAEMON) {
    start_grandchild(fault == DAEMON);
  }
  if (fault == FORK_AND_RETURN && fork() == 0) {
    add_line("pids.txt", getpid());
  }
  for (int tick = 0; fault == WAIT_AT_GATE && access("gate", F_OK) == 0 && tick < 30000; ++tick) {
    usleep(10000);
  }
  for (int descriptor = 3; fault == LIST_DESCRIPTORS && descriptor < 256; ++descriptor) {
    if (fcntl(descriptor, F_GETFD) >= 0) {
      add_line("descriptors.txt", descriptor);
    }
  }
}

static gb_status bad_plan(void* device, const gb_problem* problem, const gb_problem* stands_for,
                          const gb_plan* draft, const gb_reply* reply) {
  add_line("planners.txt", getpid());
  if (problem->m == CRASH_IN_PLAN || problem->m == HANG_IN_PLAN) {
    add_line("pids.txt", getpid());
    end_badly(problem->m == CRASH_IN_PLAN ? CRASH : HANG);
  }
  return plan(device, problem, stands_for, draft, reply);
}

static gb_status bad_load(void* device, const gb_problem* problem, const gb_plan* planned,
                          void** loaded, const gb_reply* reply) {
  add_line("pids.txt", getpid());
  add_line("loads.txt", problem->m);
  end_badly(problem->m == CRASH_IN_LOAD ? CRASH : 0);
  be_a_nuisance(problem->m);
  return load(device, problem, planned, loaded, reply);
}

static gb_status bad_launch(void* loaded, const gb_addresses* sets, size_t count, double* seconds,
                            const gb_reply* reply) {
  const int64_t fault = ((const Program*)loaded)->m;
  end_badly(fault);
  const gb_status status = launch(loaded, sets, count, seconds, reply);
  if (fault == WRONG) {
    *(float*)sets[0].slots[GB_C] = 12345;
  }
  return status;
}

const gb_backend* gemmbench_backend(void) {
  static gb_backend table;
  table = *example_backend();
  table.name = "misbehaving";
  table.plan = bad_plan;
  table.load = bad_load;
  table.launch = bad_launch;
  return &table;
}
