#include "harness/run/worker.h"

#include <fcntl.h>
#include <pthread.h>
#include <sys/resource.h>

#include <fstream>

#include "harness/run/case_runner.h"
#include "harness/run/keeper.h"
#include "harness/run/module.h"
#include "harness/run/planner.h"
#include "harness/run/protocol.h"

namespace gemmbench {
namespace {

/// An open device with what works on it.
struct Bench {
  Bench(Module& module, Setup given)
      : setup(std::move(given)),
        device(module.open(setup.settings.options, setup.device->id)),
        planner(*device, *setup.device, setup.settings.options, setup.settings.binary_sources),
        runner(*device, *setup.device, setup.settings) {}

  Setup setup;
  std::unique_ptr<Device> device;
  Planner planner;
  CaseRunner runner;
};

class Worker {
 public:
  explicit Worker(Channel& channel) : channel_(channel) {}

  Reply answer(const Request& request) {
    try {
      switch (request.kind) {
        case Request::Kind::setup:
          return set_up(request.setup.value());
        case Request::Kind::plan:
          return plan(request.subject.value());
        default:
          return run(request.subject.value());
      }
    } catch (const InputError& error) {
      return {.kind = Reply::Kind::bad_input, .text = error.what()};
    } catch (const std::exception& error) {
      return {.kind = Reply::Kind::failed, .text = error.what()};
    }
  }

 private:
  Reply set_up(const Setup& setup) {
    Module module(setup.module);
    if (!setup.device) {
      return {.text = module.name(), .devices = module.devices(setup.settings.options)};
    }
    bench_.emplace(module, setup);
    return {.text = module.name()};
  }

  Reply plan(const Case& blank) {
    Bench& bench = bench_.value();
    std::vector<Case> cases = bench.planner.plan(blank, bench.setup.settings.kernels);
    return {.cases = std::move(cases), .offered_kernels = bench.planner.take_offered()};
  }

  Reply run(const Case& planned) {
    Bench& bench = bench_.value();
    const auto on_stage = [&](const Result& so_far) {
      channel_.send(Reply{.kind = Reply::Kind::stage, .cases = {{.result = so_far}}});
    };
    return {
        .cases = {{.result = bench.runner.run(planned, bench.planner.replan(planned), on_stage)}}};
  }

  Channel& channel_;
  std::optional<Bench> bench_;
};

/// If a kernel eats the machine's memory, the worker should go first; and a crash should not write
/// gigabytes of operands to a core file.
void become_expendable() {
  std::ofstream("/proc/self/oom_score_adj") << 1000;
  const rlimit no_core{0, 0};
  setrlimit(RLIMIT_CORE, &no_core);
}

}  // namespace

int serve_as_worker() {
  // Kernels that write to descriptors they do not own pick low numbers.
  constexpr int out_of_the_way = 100;
  static const int socket = fcntl(FileDescriptor(3).get(), F_DUPFD_CLOEXEC, out_of_the_way);
  // Only this process may answer: not its keeper, nor a copy that a kernel forks.
  split_off_keeper(socket);
  pthread_atfork(nullptr, nullptr, [] {
    static bool closed = false;
    if (!std::exchange(closed, true)) {
      close(socket);
    }
  });
  Channel channel{FileDescriptor(socket)};
  become_expendable();
  Worker worker(channel);
  while (const std::optional<Request> request = channel.receive_request()) {
    channel.send(worker.answer(*request));
  }
  return 0;
}

}  // namespace gemmbench
