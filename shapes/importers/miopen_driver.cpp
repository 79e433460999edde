#include "shapes/importers/miopen_driver.h"

#include <fmt/format.h>

#include <algorithm>
#include <array>

#include "harness/gemm/errors.h"
#include "harness/gemm/text.h"

namespace gemmbench {
namespace {

using enum MiopenFlag::Use;

constexpr auto all_flags = std::to_array<MiopenFlag>({
    {"forw", 'F', "0", problem, "Directions, added up: 1 forward, 2 data, 4 weights; 0 for all"},
    {"batchsize", 'n', "100", problem, "Images"},
    {"in_channels", 'c', "3", problem, "Input channels"},
    {"out_channels", 'k', "32", problem, "Output channels"},
    {"group_count", 'g', "1", problem, "Groups"},
    {"spatial_dim", '_', "2", problem, "2 or 3; depths count only with 3"},
    {"in_d", '!', "32", problem, "Input depth"},
    {"in_h", 'H', "32", problem, "Input height"},
    {"in_w", 'W', "32", problem, "Input width"},
    {"fil_d", '@', "3", problem, "Filter depth"},
    {"fil_h", 'y', "3", problem, "Filter height"},
    {"fil_w", 'x', "3", problem, "Filter width"},
    {"pad_d", '$', "0", problem, "Padding in depth"},
    {"pad_h", 'p', "0", problem, "Padding in height"},
    {"pad_w", 'q', "0", problem, "Padding in width"},
    {"conv_stride_d", '#', "1", problem, "Stride in depth"},
    {"conv_stride_h", 'u', "1", problem, "Stride in height"},
    {"conv_stride_w", 'v', "1", problem, "Stride in width"},
    {"dilation_d", '^', "1", problem, "Dilation in depth"},
    {"dilation_h", 'l', "1", problem, "Dilation in height"},
    {"dilation_w", 'j', "1", problem, "Dilation in width"},
    {"in_layout", 'I', "NCHW", problem, "NCHW, NHWC, NCDHW or NDHWC, for the input"},
    {"fil_layout", 'f', "NCHW", problem, "The same for the filter"},
    {"out_layout", 'O', "NCHW", problem, "The same for the output"},
    {"pad_mode", 'z', "default", problem, "same or valid replaces the padding"},
    {"mode", 'm', "conv", problem, "conv, or trans for a transposed convolution"},
    {"trans_output_pad_d", '%', "0", problem, "With trans: extra output depth"},
    {"trans_output_pad_h", 'Y', "0", problem, "With trans: extra output height"},
    {"trans_output_pad_w", 'X', "0", problem, "With trans: extra output width"},
    {"verify", 'V', "1", no_effect, "Every case is checked, whatever this says"},
    {"time", 't', "0", no_effect, "Every right case is timed, whatever this says"},
    {"iter", 'i', "10", no_effect, "Launches are sampled until steady, or for --time-budget"},
    {"printconv", 'P', "1", no_effect, "The geometry is always printed"},
    {"wall", 'w', "0", of_run, "times come from the device's own timer"},
    {"search", 's', "0", of_run, "--kernel all tries every kernel"},
    {"solution", 'S', "-1", of_run, "--kernel chooses a kernel"},
    {"gpualloc", 'G', "0", of_run, "the check needs the data on the host"},
    {"verification_cache", 'C', "", of_run, "the check needs no cache"},
    {"dump_output", 'o', "0", of_run, "--dump saves the tensors of a wrong case"},
    {"in_data", 'd', "", of_run, "the check chooses the data"},
    {"weights", 'e', "", of_run, "the check chooses the data"},
    {"dout_data", 'D', "", of_run, "the check chooses the data"},
    {"in_bias", 'a', "", of_run, "there is no bias"},
    {"bias", 'b', "0", left_out, "there is no bias"},
    {"pad_val", 'r', "0", left_out, "padding is zero"},
    {"tensor_vect", 'Z', "0", left_out, "there are no vectorised layouts"},
    {"vector_length", 'L', "1", left_out, "there are no vectorised layouts"},
    {"in_cast_type", 'U', "-1", left_out, "tensors are used in the types that they have"},
    {"wei_cast_type", 'R', "-1", left_out, "tensors are used in the types that they have"},
    {"out_cast_type", 'T', "-1", left_out, "tensors are used in the types that they have"},
});

struct Command {
  std::string_view name;
  std::string_view types;
};

constexpr auto commands = std::to_array<Command>({
    {"conv", "f32,f32,f32"},
    {"convfp16", "f16,f16,f16"},
    {"convbfp16", "bf16,bf16,bf16"},
    {"convint8", "i8,i8,i32"},
    {"convfp8", "e4m3fnuz,e4m3fnuz,e4m3fnuz"},
    {"convbfp8", "e5m2fnuz,e5m2fnuz,e5m2fnuz"},
});

const Command* find_command(std::string_view name) {
  const auto* found = std::ranges::find(commands, name, &Command::name);
  return found == commands.end() ? nullptr : found;
}

std::string text_of(const Flags& flags, std::string_view name) {
  return to_lower(
      flags.text(name, std::ranges::find(all_flags, name, &MiopenFlag::name)->fallback));
}

int64_t number_of(const Flags& flags, std::string_view name, int64_t least = INT32_MIN,
                  int64_t most = INT32_MAX) {
  const int64_t value = parse_integer(text_of(flags, name), fmt::format("--{}", name));
  if (value < least || value > most) {
    throw InputError(fmt::format("--{} must be from {} to {}, not {}", name, least, most, value));
  }
  return value;
}

/// The position of the flag's value among `choices`.
size_t choice_of(const Flags& flags, std::string_view name,
                 const std::vector<std::string>& choices) {
  const auto found = std::ranges::find(choices, text_of(flags, name));
  if (found == choices.end()) {
    throw InputError(unknown_name(fmt::format("--{}", name), flags.text(name), choices));
  }
  return found - choices.begin();
}

SpatialAxis read_axis(const Flags& flags, char letter, bool transposed) {
  const auto number = [&](std::string_view name, int64_t least) {
    return number_of(flags, fmt::format("{}_{}", name, letter), least);
  };
  SpatialAxis axis{number("in", 1), number("fil", 1), number("pad", 0), number("conv_stride", 1),
                   number("dilation", 1)};
  if (transposed) {
    // What a transposed convolution gives is the input of the ordinary one that it undoes.
    const int64_t extra =
        number_of(flags, fmt::format("trans_output_pad_{}", letter), 0, axis.stride - 1);
    axis.input = (axis.input - 1) * axis.stride + axis.reach() - 2 * axis.pad + extra;
  }
  return axis;
}

/// As the driver does it: its "same" rounds the padding down, and a dilated filter keeps its own.
void apply_pad_mode(const Flags& flags, Convolution& convolution) {
  enum { given, same, valid };
  const size_t mode = choice_of(flags, "pad_mode", {"default", "same", "valid"});
  if (mode == given || (std::ranges::count(convolution.axes, 1, &SpatialAxis::dilation) < 3 &&
                        std::ranges::count(convolution.axes, 1, &SpatialAxis::filter) < 3)) {
    return;
  }
  for (SpatialAxis& axis : convolution.axes) {
    const int64_t last_step = (axis.input - 1) % axis.stride + 1;
    axis.pad = mode == valid ? 0 : std::max<int64_t>(axis.filter - last_step, 0) / 2;
  }
}

Convolution read_geometry(const Flags& flags, bool transposed) {
  const auto channels_last = [&](std::string_view name) {
    return choice_of(flags, name, {"nchw", "nhwc", "ncdhw", "ndhwc"}) % 2 == 1;
  };
  Convolution convolution{.rank = static_cast<int>(number_of(flags, "spatial_dim", 2, 3)),
                          .images = number_of(flags, "batchsize", 1),
                          .in_channels = number_of(flags, "in_channels", 1),
                          .out_channels = number_of(flags, "out_channels", 1),
                          .groups = std::max<int64_t>(number_of(flags, "group_count", 0), 1),
                          .channels_last = {channels_last("in_layout"), channels_last("fil_layout"),
                                            channels_last("out_layout")}};
  for (int axis = 3 - convolution.rank; axis < 3; ++axis) {
    convolution.axes[axis] = read_axis(flags, "dhw"[axis], transposed);
  }
  if (transposed) {
    std::swap(convolution.in_channels, convolution.out_channels);
    std::swap(convolution.channels_last[0], convolution.channels_last[2]);
  } else {
    apply_pad_mode(flags, convolution);
  }
  return convolution;
}

}  // namespace

std::span<const MiopenFlag> miopen_flags() {
  return all_flags;
}

const FlagTable& miopen_flag_table() {
  static const FlagTable table = [] {
    FlagTable spellings({}, "");
    for (const MiopenFlag& flag : all_flags) {
      spellings.add(flag.name, flag.name);
      spellings.add({&flag.letter, 1}, flag.name);
    }
    return spellings;
  }();
  return table;
}

bool has_default(const Flags& flags, const MiopenFlag& flag) {
  return flags.find(flag.name).value_or(flag.fallback) == flag.fallback;
}

std::vector<Fields> miopen_rows(std::string_view command, const Flags& flags) {
  const bool transposed = choice_of(flags, "mode", {"conv", "trans"}) == 1;
  Convolution convolution = read_geometry(flags, transposed);
  Problem like =
      parse_workload({{"shape", "1x1x1"}, {"types", std::string(find_command(command)->types)}})
          .problem;
  const int64_t wanted = number_of(flags, "forw", 0, 7);
  std::vector<Fields> rows;
  for (const int bit : {0, 1, 2}) {
    if (wanted == 0 || (wanted >> bit & 1) != 0) {
      convolution.direction = static_cast<Direction>(transposed && bit < 2 ? 1 - bit : bit);
      like.b.constant = convolution.direction != Direction::backward_weights;
      rows.push_back(to_fields({.name = std::string(to_string(static_cast<Direction>(bit))),
                                .problem = convolution_problem(convolution, like)}));
    }
  }
  return rows;
}

std::optional<std::string_view> find_miopen_command(std::string_view line) {
  // Some lists of commands leave out the program's name.
  size_t start = line.starts_with("conv") ? 0 : line.find_first_not_of("0123456789 \t");
  for (const std::string_view program : {"MIOpenDriver", "conv_driver"}) {
    if (const size_t at = line.find(program); at != std::string_view::npos) {
      start = line.find_first_of(" \t", at);
    }
  }
  std::string_view rest = trim(line.substr(std::min(start, line.size())));
  const std::string_view call = rest;
  if (!rest.starts_with("conv") || find_command(take_word(rest)) == nullptr ||
      (!trim(rest).starts_with('-') && (!rest.empty() || call.data() == line.data()))) {
    return std::nullopt;
  }
  // The search for a kernel is logged apart from the call.
  if (line.find("[LogCmdFind") != std::string_view::npos) {
    return "";
  }
  // "-#" is a flag here, so a comment must follow a space.
  return call.substr(0, std::min(call.find_first_of("|;>&`"), call.find(" #")));
}

void read_miopen_command(std::string_view call, Reading& reading) {
  const std::string_view command = take_word(call);
  Flags flags;
  // Every flag has a value, and some are spelt with a symbol: -_ 3 -! 16.
  for (std::string_view word = take_word(call); !word.empty(); word = take_word(call)) {
    if (word.size() < 2 || word[0] != '-') {
      throw InputError(fmt::format("expected a flag, not '{}'", word));
    }
    word.remove_prefix(word[1] == '-' ? 2 : 1);
    const size_t equals = word.find('=');
    flags.set(word.substr(0, equals),
              equals == std::string_view::npos ? take_word(call) : word.substr(equals + 1),
              miopen_flag_table(), reading);
  }
  for (const MiopenFlag& flag : all_flags) {
    if (flag.use == left_out && !has_default(flags, flag)) {
      reading.left_out.insert(fmt::format("--{}", flag.name));
    }
  }
  reading.rows = miopen_rows(command, flags);
}

}  // namespace gemmbench
