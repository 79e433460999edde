#include "backends/api/marshal.h"

#include <span>

namespace gemmbench {
namespace {

static_assert(static_cast<int>(Format::e8m0) == GB_E8M0);
static_assert(static_cast<int>(Scaling::tensor) == GB_SCALE_TENSOR);
static_assert(static_cast<int>(Mode::compile_only) == GB_COMPILE_ONLY);
static_assert(static_cast<int>(Direction::backward_weights) == GB_BACKWARD_WEIGHTS);
static_assert(slot_count == GB_SLOT_COUNT && sizeof(Addresses) == sizeof(gb_addresses));

std::string text(const char* sent) {
  return sent == nullptr ? "" : sent;
}

std::vector<std::string> strings(gb_strings sent) {
  return {sent.items, sent.items + sent.count};
}

std::map<std::string, std::string> pairs(gb_strings sent) {
  std::map<std::string, std::string> map;
  for (size_t i = 0; i + 1 < sent.count; i += 2) {
    map[sent.items[i]] = sent.items[i + 1];
  }
  return map;
}

Operand operand_from_c(const gb_operand* sent) {
  const gb_operand c = sized_copy(sent);
  return {.type = {static_cast<Format>(c.format), static_cast<Scaling>(c.scaling),
                   static_cast<Format>(c.scale_format), static_cast<int>(c.scale_block)},
          .row_stride = c.row_stride,
          .col_stride = c.col_stride,
          .batch_stride = c.batch_stride,
          .offset = c.offset,
          .transposed = c.transposed != 0,
          .conjugate = c.conjugate != 0,
          .packing = static_cast<Packing>(c.packing),
          .constant = c.constant != 0};
}

std::optional<Convolution> convolution_from_c(const gb_convolution* sent) {
  if (sent == nullptr) {
    return std::nullopt;
  }
  const gb_convolution c = sized_copy(sent);
  Convolution convolution{.direction = static_cast<Direction>(c.direction),
                          .rank = static_cast<int>(c.rank),
                          .images = c.images,
                          .in_channels = c.in_channels,
                          .out_channels = c.out_channels,
                          .groups = c.groups};
  for (size_t i = 0; i < convolution.axes.size(); ++i) {
    convolution.axes[i] = {c.input[i], c.filter[i], c.pad[i], c.stride[i], c.dilation[i]};
  }
  std::ranges::copy(c.channels_last, convolution.channels_last.begin());
  return convolution;
}

Launch launch_from_c(const gb_launch* sent) {
  const gb_launch c = sized_copy(sent);
  Launch launch{.job = c.job,
                .entry = text(c.entry),
                .grid = std::to_array(c.grid),
                .block = std::to_array(c.block),
                .cluster = std::to_array(c.cluster),
                .shared_bytes = c.shared_bytes,
                .prepares = c.prepares != 0};
  for (const gb_argument* each : std::span(c.arguments, c.argument_count)) {
    const gb_argument a = sized_copy(each);
    launch.arguments.push_back({static_cast<Argument::Kind>(a.kind),
                                static_cast<Slot>(a.slot),
                                a.bytes,
                                {a.values, a.values + a.value_count}});
  }
  return launch;
}

}  // namespace

template <class T>
T& Marshal::make() {
  auto object = std::make_shared<T>();
  owned_.push_back(object);
  return *object;
}

template <class C, class T>
const C* const* Marshal::list(const std::vector<T>& items) {
  auto& pointers = make<std::vector<const C*>>();
  for (const T& item : items) {
    pointers.push_back(to_c(item));
  }
  return pointers.data();
}

gb_strings Marshal::to_c(const std::vector<std::string>& list) {
  auto& items = make<std::vector<const char*>>();
  for (const std::string& item : list) {
    items.push_back(item.c_str());
  }
  return {items.data(), items.size()};
}

gb_strings Marshal::to_c(const std::map<std::string, std::string>& pairs) {
  auto& items = make<std::vector<const char*>>();
  for (const auto& [key, value] : pairs) {
    items.insert(items.end(), {key.c_str(), value.c_str()});
  }
  return {items.data(), items.size()};
}

const gb_operand* Marshal::to_c(const Operand& operand) {
  return &(make<gb_operand>() = {.size = sizeof(gb_operand),
                                 .format = static_cast<uint32_t>(operand.type.element),
                                 .scaling = static_cast<uint32_t>(operand.type.scaling),
                                 .scale_format = static_cast<uint32_t>(operand.type.scale),
                                 .scale_block = static_cast<uint32_t>(operand.type.block),
                                 .packing = static_cast<uint32_t>(operand.packing),
                                 .transposed = operand.transposed,
                                 .conjugate = operand.conjugate,
                                 .constant = operand.constant,
                                 .row_stride = operand.row_stride,
                                 .col_stride = operand.col_stride,
                                 .batch_stride = operand.batch_stride,
                                 .offset = operand.offset});
}

const gb_convolution* Marshal::to_c(const Convolution& convolution) {
  auto& c = make<gb_convolution>();
  c = {.size = sizeof(gb_convolution),
       .direction = static_cast<uint32_t>(convolution.direction),
       .rank = static_cast<uint32_t>(convolution.rank),
       .images = convolution.images,
       .in_channels = convolution.in_channels,
       .out_channels = convolution.out_channels,
       .groups = convolution.groups};
  std::ranges::transform(convolution.axes, c.input, &SpatialAxis::input);
  std::ranges::transform(convolution.axes, c.filter, &SpatialAxis::filter);
  std::ranges::transform(convolution.axes, c.pad, &SpatialAxis::pad);
  std::ranges::transform(convolution.axes, c.stride, &SpatialAxis::stride);
  std::ranges::transform(convolution.axes, c.dilation, &SpatialAxis::dilation);
  std::ranges::copy(convolution.channels_last, c.channels_last);
  return &c;
}

const gb_problem* Marshal::to_c(const Problem& problem) {
  const gb_convolution* convolution = problem.convolution ? to_c(*problem.convolution) : nullptr;
  return &(make<gb_problem>() = {.size = sizeof(gb_problem),
                                 .batch = problem.batch,
                                 .m = problem.m,
                                 .n = problem.n,
                                 .k = problem.k,
                                 .a = to_c(problem.a),
                                 .b = to_c(problem.b),
                                 .c = to_c(problem.c),
                                 .alpha = {problem.alpha.real(), problem.alpha.imag()},
                                 .beta = {problem.beta.real(), problem.beta.imag()},
                                 .convolution = convolution});
}

const gb_compile_job* Marshal::to_c(const CompileJob& job) {
  return &(make<gb_compile_job>() = {.size = sizeof(gb_compile_job),
                                     .command = to_c(job.command),
                                     .files = to_c(job.files),
                                     .ir_pattern = job.ir_pattern.c_str(),
                                     .binary = job.binary.c_str(),
                                     .ir_command = to_c(job.ir_command),
                                     .version_command = to_c(job.version_command),
                                     .outputs = to_c(job.outputs),
                                     .probe = job.probe});
}

const gb_argument* Marshal::to_c(const Argument& argument) {
  return &(make<gb_argument>() = {.size = sizeof(gb_argument),
                                  .kind = static_cast<uint32_t>(argument.kind),
                                  .slot = static_cast<uint32_t>(argument.slot),
                                  .bytes = argument.bytes,
                                  .values = argument.values.data(),
                                  .value_count = argument.values.size()});
}

const gb_launch* Marshal::to_c(const Launch& launch) {
  auto& c = make<gb_launch>();
  c = {.size = sizeof(gb_launch),
       .job = launch.job,
       .entry = launch.entry.c_str(),
       .shared_bytes = launch.shared_bytes,
       .arguments = list<gb_argument>(launch.arguments),
       .argument_count = launch.arguments.size(),
       .prepares = launch.prepares};
  std::ranges::copy(launch.grid, c.grid);
  std::ranges::copy(launch.block, c.block);
  std::ranges::copy(launch.cluster, c.cluster);
  return &c;
}

const gb_plan* Marshal::to_c(const Plan& plan) {
  const Contract& contract = plan.contract;
  const Shape check = plan.check_shape.value_or(Shape{.batch = 0});
  auto& c = make<gb_plan>();
  c = {.size = sizeof(gb_plan),
       .kernel = plan.kernel.c_str(),
       .contract = {contract.accumulator_bits, contract.truncation_block,
                    contract.promotion_interval, contract.partial_sum_bits,
                    contract.flushes_subnormals, !contract.keeps_infinities},
       .check_shape = {check.batch, check.m, check.n, check.k},
       .prepacked_bytes = plan.prepacked_bytes,
       .jobs = list<gb_compile_job>(plan.jobs),
       .job_count = plan.jobs.size(),
       .launches = list<gb_launch>(plan.launches),
       .launch_count = plan.launches.size(),
       .settings = to_c(plan.settings)};
  std::ranges::copy(plan.tile, c.tile);
  for (size_t i = 0; i < plan.workspaces.size(); ++i) {
    c.workspace_bytes[i] = plan.workspaces[i].bytes;
    c.workspace_zeroed[i] = plan.workspaces[i].zeroed ? 1 : 0;
  }
  return &c;
}

const gb_device_info* Marshal::to_c(const DeviceInfo& device) {
  return &(make<gb_device_info>() = {.size = sizeof(gb_device_info),
                                     .id = device.id.c_str(),
                                     .name = device.name.c_str(),
                                     .target = device.target.c_str(),
                                     .driver_version = device.driver_version.c_str(),
                                     .mode = static_cast<uint32_t>(device.mode),
                                     .problem = device.problem.c_str(),
                                     .environment = to_c(device.environment),
                                     .host_memory = device.host_memory,
                                     .memory_bytes = device.memory_bytes,
                                     .cache_bytes = device.cache_bytes,
                                     .emulation_flops = device.emulation_flops,
                                     .compute_units = device.compute_units});
}

const gb_options* Marshal::to_c(const BackendOptions& options) {
  return &(make<gb_options>() = {.size = sizeof(gb_options),
                                 .target = options.target.c_str(),
                                 .library = options.library.c_str(),
                                 .keep_dir = options.keep_dir.c_str(),
                                 .module_dir = options.module_dir.c_str(),
                                 .data_dir = options.data_dir.c_str(),
                                 .threads = options.threads,
                                 .prepack = options.prepack,
                                 .timeout_s = options.timeout_s});
}

Problem from_c(const gb_problem* sent) {
  const gb_problem c = sized_copy(sent);
  return {.batch = c.batch,
          .m = c.m,
          .n = c.n,
          .k = c.k,
          .a = operand_from_c(c.a),
          .b = operand_from_c(c.b),
          .c = operand_from_c(c.c),
          .alpha = {c.alpha[0], c.alpha[1]},
          .beta = {c.beta[0], c.beta[1]},
          .convolution = convolution_from_c(c.convolution)};
}

Plan from_c(const gb_plan* sent) {
  const gb_plan c = sized_copy(sent);
  Plan plan{.kernel = text(c.kernel),
            .contract = {c.contract.accumulator_bits, c.contract.truncation_block,
                         c.contract.promotion_interval, c.contract.partial_sum_bits,
                         c.contract.flushes_subnormals != 0, c.contract.loses_infinities == 0},
            .prepacked_bytes = c.prepacked_bytes,
            .settings = pairs(c.settings)};
  std::ranges::transform(c.tile, plan.tile.begin(),
                         [](int64_t size) { return std::max<int64_t>(size, 1); });
  if (c.check_shape[0] != 0) {
    plan.check_shape = {c.check_shape[0], c.check_shape[1], c.check_shape[2], c.check_shape[3]};
  }
  for (size_t i = 0; i < plan.workspaces.size(); ++i) {
    plan.workspaces[i] = {c.workspace_bytes[i], c.workspace_zeroed[i] != 0};
  }
  for (const gb_compile_job* each : std::span(c.jobs, c.job_count)) {
    const gb_compile_job job = sized_copy(each);
    plan.jobs.push_back({strings(job.command), pairs(job.files), text(job.ir_pattern),
                         text(job.binary), strings(job.ir_command), strings(job.version_command),
                         strings(job.outputs), job.probe != 0});
  }
  for (const gb_launch* each : std::span(c.launches, c.launch_count)) {
    plan.launches.push_back(launch_from_c(each));
  }
  return plan;
}

DeviceInfo from_c(const gb_device_info* sent) {
  const gb_device_info c = sized_copy(sent);
  return {.id = text(c.id),
          .name = text(c.name),
          .target = text(c.target),
          .driver_version = text(c.driver_version),
          .mode = static_cast<Mode>(c.mode),
          .problem = text(c.problem),
          .environment = strings(c.environment),
          .host_memory = c.host_memory != 0,
          .memory_bytes = c.memory_bytes,
          .cache_bytes = c.cache_bytes,
          .emulation_flops = c.emulation_flops,
          .compute_units = c.compute_units};
}

BackendOptions from_c(const gb_options* sent) {
  const gb_options c = sized_copy(sent);
  return {.target = text(c.target),
          .library = text(c.library),
          .keep_dir = text(c.keep_dir),
          .module_dir = text(c.module_dir),
          .data_dir = text(c.data_dir),
          .threads = c.threads,
          .prepack = c.prepack != 0,
          .timeout_s = c.timeout_s};
}

}  // namespace gemmbench
