#include "harness/cli/command_line.h"

#include <fmt/format.h>

#include <CLI/CLI.hpp>
#include <map>

#include "harness/gemm/errors.h"
#include "harness/gemm/text.h"

namespace gemmbench {

struct CommandLine::State {
  std::string program;
  std::string subcommand;
  std::vector<std::string> arguments;
  std::string group = "Options";
  std::map<std::string, std::string> aliases;
  CLI::App app;
};

CommandLine::CommandLine(std::string program, const std::string& subcommand,
                         const std::string& summary, std::vector<std::string> arguments)
    : state_(std::make_unique<State>()) {
  state_->program = std::move(program);
  state_->subcommand = subcommand;
  state_->arguments = std::move(arguments);
  state_->app.name(subcommand.empty() ? "gemmbench" : "gemmbench " + subcommand);
  state_->app.description(summary)->allow_extras();
  state_->app.get_formatter()->column_width(32);
}

CommandLine::~CommandLine() = default;

void CommandLine::group(const std::string& heading) {
  state_->group = heading;
}
void CommandLine::footer(const std::string& text) {
  state_->app.footer(text);
}

void CommandLine::option(const std::string& names, const std::string& value,
                         const std::string& help, const Setter& set) {
  const auto set_each = [set](const CLI::results_t& occurrences) {
    std::ranges::for_each(occurrences, set);
    return true;
  };
  CLI::Option* added = state_->app.add_option(names, set_each, help);
  added->option_text(value)
      ->group(state_->group)
      ->multi_option_policy(CLI::MultiOptionPolicy::TakeAll);
  if (!names.starts_with('-')) {
    added->expected(1, -1)->allow_extra_args();
  }
}

void CommandLine::option(const std::string& names, const std::string& value,
                         const std::string& help, std::string& to) {
  option(names, value, help, [&to](const std::string& text) { to = text; });
}

void CommandLine::option(const std::string& names, const std::string& value,
                         const std::string& help, std::vector<std::string>& to) {
  option(names, value, help, [&to](const std::string& text) { to.push_back(text); });
}

void CommandLine::flag(const std::string& names, const std::string& help, bool& to) {
  state_->app.add_flag_callback(names, [&to] { to = true; }, help)->group(state_->group);
}

void CommandLine::alias(const std::string& spelling, const std::string& name) {
  state_->aliases[spelling] = name;
}

void CommandLine::seconds(const std::string& names, const std::string& help, double& to) {
  option(names, "S", help, [names, &to](const std::string& text) {
    to = parse_number(text, names);
    if (to <= 0) {
      throw InputError(fmt::format("{} must be above 0, not {}", names, text));
    }
  });
}

void CommandLine::bytes(const std::string& names, const std::string& help, int64_t& to) {
  option(names, "SIZE", help, [names, &to](const std::string& text) {
    to = parse_bytes(text, names);
    if (to <= 0) {
      throw InputError(fmt::format("{} must be above 0, not {}", names, text));
    }
  });
}

int64_t CommandLine::parse_bounded(const std::string& name, const std::string& text, int64_t least,
                                   int64_t most) {
  const int64_t value = parse_integer(text, name);
  if (value < least || value > most) {
    throw InputError(fmt::format("{} must be from {} to {}, not {}", name, least, most, value));
  }
  return value;
}

void CommandLine::parse() {
  CLI::App& app = state_->app;
  try {
    std::vector<std::string> reversed(state_->arguments.rbegin(), state_->arguments.rend());
    for (const auto& [spelling, name] : state_->aliases) {
      std::ranges::replace(reversed, spelling, name);
    }
    app.parse(reversed);
  } catch (const CLI::CallForHelp&) {
    fmt::print("{}", app.help());
    throw HelpShown();
  } catch (const CLI::ParseError& error) {
    throw InputError(error.what());
  }
  const std::vector<std::string> extras = app.remaining();
  if (extras.empty()) {
    return;
  }
  if (!extras[0].starts_with('-')) {
    throw InputError(fmt::format("unexpected argument '{}'; see --help", extras[0]));
  }
  std::vector<std::string> known;
  for (const CLI::Option* option : app.get_options()) {
    known.push_back(option->get_name());
  }
  throw InputError(unknown_name("option", split(extras[0], '=')[0], known));
}

const std::string& CommandLine::program() const {
  return state_->program;
}

const std::string& CommandLine::subcommand() const {
  return state_->subcommand;
}

std::string CommandLine::text() const {
  std::string text = shell_quote(state_->program);
  if (!state_->subcommand.empty()) {
    text += " " + state_->subcommand;
  }
  for (const std::string& argument : state_->arguments) {
    text += " " + shell_quote(argument);
  }
  return text;
}

}  // namespace gemmbench
