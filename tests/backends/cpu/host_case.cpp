#include "tests/backends/cpu/host_case.h"

#include "backends/cpu/cpu_backend.h"
#include "harness/gemm/workload.h"

namespace gemmbench::testing {
namespace {

constexpr std::array roles{Role::a, Role::b, Role::c};

template <typename T>
T pick(std::mt19937& random, std::initializer_list<T> choices) {
  return choices.begin()[random() % choices.size()];
}

void randomise_layout(std::mt19937& random, Problem& problem, Role role) {
  Operand& operand = problem.operand(role);
  const bool input = role != Role::c;
  const auto [rows, cols] = cell_grid(problem, role);
  operand.transposed = pick(random, {false, true});
  operand.conjugate = input && info(operand.type.element).is_complex() && random() % 3 == 0;
  operand.offset = pick(random, {0, 0, 1, 3});
  const int64_t step = random() % 8 == 0 ? 2 : 1;
  const int64_t dense = step * (operand.transposed ? rows : cols);
  const int64_t ld = input && random() % 10 == 0 ? dense / 2 : dense + pick(random, {0, 0, 1, 5});
  operand.row_stride = operand.transposed ? step : ld;
  operand.col_stride = operand.transposed ? ld : step;
  const int64_t span = rows * operand.row_stride + cols * operand.col_stride;
  operand.batch_stride = input && random() % 4 == 0 ? 0 : std::max<int64_t>(span, 1);
  if (operand.batch_stride != 0 && ld >= dense && random() % 2 == 0) {
    operand.batch_stride = std::max<int64_t>(ld * (operand.transposed ? cols : rows), 1);
  }
}

}  // namespace

Problem problem_of(const std::string& case_text) {
  return parse_workload(parse_case(case_text)).problem;
}

std::unique_ptr<Device> open_cpu(const BackendOptions& options) {
  return cpu::make_backend()->open(options, "0");
}

Problem random_problem(std::mt19937& random, const std::string& types, int largest_size) {
  Problem problem = problem_of("shape=1x1x1,types=" + types);
  problem.batch = pick(random, {1, 1, 2, 3});
  for (int64_t* size : {&problem.m, &problem.n, &problem.k}) {
    const int any = static_cast<int>(2 + random() % (largest_size - 1));
    *size = random() % 20 == 0 ? 0 : pick(random, {1, any, any, any});
  }
  const double imaginary = info(problem.c.type.element).is_complex() ? 1 : 0;
  problem.alpha = pick<std::complex<double>>(random, {1, 1, 1, 0, {-2, imaginary}});
  problem.beta = pick<std::complex<double>>(random, {0, 0, 0, 1, {3, -imaginary}});
  for (const Role role : roles) {
    randomise_layout(random, problem, role);
  }
  return problem;
}

HostCase::HostCase(const Problem& problem) : problem_(problem) {
  std::mt19937 random(7);
  for (const Role role : roles) {
    const Operand& operand = problem.operand(role);
    const FormatInfo& format = info(operand.type.element);
    buffers_[static_cast<size_t>(role)].resize(
        (operand.offset + 1) * format.cell_bytes() + data_bytes(problem, role), std::byte{0x11});
    if (role != Role::c) {
      buffers_[static_cast<size_t>(role == Role::a ? Slot::a_scales : Slot::b_scales)].resize(
          scale_bytes(problem, role));
    }
    const double lowest = format.kind == Kind::unsigned_integer ? 0 : -2;
    const auto draw = [&] { return lowest + static_cast<double>(random() % 5); };
    const bool unread = role == Role::c && problem.beta == 0.0 && !format.is_integer();
    const MatrixView matrix = view(role);
    for (int64_t i = 0; i < matrix.batches * matrix.lines * matrix.length; ++i) {
      const std::complex<double> value{unread ? NAN : draw(), format.is_complex() ? draw() : 0};
      matrix.set_element(i / matrix.length / matrix.lines, i / matrix.length % matrix.lines,
                         i % matrix.length, value);
    }
  }
}

Addresses HostCase::addresses() {
  Addresses addresses;
  for (size_t slot = 0; slot < buffers_.size(); ++slot) {
    addresses.slots[slot] = buffers_[slot].data();
  }
  for (const Role role : roles) {
    const Operand& operand = problem_.operand(role);
    const auto slot = static_cast<size_t>(role);
    addresses.slots[slot] =
        &buffers_[slot][operand.offset * info(operand.type.element).cell_bytes()];
  }
  return addresses;
}

Plan HostCase::run(Device& device, const std::string& kernel) {
  Plan plan = device.plan(problem_, nullptr, {.kernel = kernel}, facts_);
  const auto program = device.load(problem_, plan, facts_);
  Addresses set = addresses();
  const auto release = [&](void* address) { device.release(address); };
  const std::unique_ptr<void, decltype(release)> prepacked(
      plan.prepacked_bytes > 0 ? device.allocate(plan.prepacked_bytes) : nullptr, release);
  if (prepacked) {
    set[Slot::prepacked] = prepacked.get();
    program->prepare(set);
    // A kernel that went on reading B would now be wrong.
    std::ranges::fill(buffers_[static_cast<size_t>(Slot::b)], std::byte{0});
  }
  double seconds = 0;
  program->launch({&set, 1}, {&seconds, 1}, facts_);
  return plan;
}

std::vector<std::complex<double>> HostCase::output() {
  MatrixView flat = view(Role::c);
  flat.step = 1;
  std::vector<std::complex<double>> cells;
  for (int64_t at = 0; at < data_bytes(problem_, Role::c) / flat.cell_bytes; ++at) {
    const std::complex<double> value = flat.element(0, 0, at);
    cells.push_back(std::isnan(std::abs(value)) ? 0.125 : value);
  }
  return cells;
}

}  // namespace gemmbench::testing
