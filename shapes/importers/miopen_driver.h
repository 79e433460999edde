#pragma once

#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "shapes/importers/flags.h"

// MIOpenDriver's convolution commands, for logs and for the subcommands of the same names.
namespace gemmbench {

struct MiopenFlag {
  enum class Use {
    problem,    ///< it describes the convolution
    no_effect,  ///< it asks for what gemmbench always does, or says how to report
    of_run,     ///< it changes how MIOpen runs the problem: only its default is honoured
    left_out,   ///< it changes the problem in a way that we lack: only its default is honoured
  };

  std::string_view name;
  char letter;
  std::string_view fallback;
  Use use;
  std::string_view help;  ///< or, if it is not honoured, what to do instead
};

std::span<const MiopenFlag> miopen_flags();
/// The same, by spelling.
const FlagTable& miopen_flag_table();

/// Whether the flag is absent, or has its default.
bool has_default(const Flags& flags, const MiopenFlag& flag);

/// A row for each direction that the flags ask for. `command` is "conv", "convfp16" and so on.
/// Throws an InputError that names the flag and the cause.
std::vector<Fields> miopen_rows(std::string_view command, const Flags& flags);

/// The two halves of a LineFormat.
std::optional<std::string_view> find_miopen_command(std::string_view line);
void read_miopen_command(std::string_view call, Reading& reading);

}  // namespace gemmbench
