#pragma once

#include <functional>
#include <memory>
#include <string>
#include <vector>

namespace gemmbench {

/// Thrown by `CommandLine::parse` once it has printed the help.
struct HelpShown {};

/// The options of one subcommand. It hides CLI11, which takes long to compile.
class CommandLine {
 public:
  using Setter = std::function<void(const std::string&)>;

  /// `program` is how the program was called, and `subcommand` is empty for the main job.
  CommandLine(std::string program, const std::string& subcommand, const std::string& summary,
              std::vector<std::string> arguments);
  ~CommandLine();

  /// The heading in the help under which the next options appear.
  void group(const std::string& heading);
  void footer(const std::string& text);

  /// `names` is "--output" or "-n,--batchsize"; one without dashes takes the positional arguments.
  /// `value` is what the help calls the argument. A setter runs once for each occurrence.
  void option(const std::string& names, const std::string& value, const std::string& help,
              const Setter& set);
  /// The last occurrence counts.
  void option(const std::string& names, const std::string& value, const std::string& help,
              std::string& to);
  void option(const std::string& names, const std::string& value, const std::string& help,
              std::vector<std::string>& to);
  void flag(const std::string& names, const std::string& help, bool& to);

  /// Reads the argument `spelling` as `name`. It is for names that CLI11 refuses, such as "-!".
  void alias(const std::string& spelling, const std::string& name);

  /// An option that takes a whole number in [least, most].
  template <class Integer>
  void integer(const std::string& names, const std::string& help, Integer& to, int64_t least,
               int64_t most) {
    option(names, "N", help, [=, &to](const std::string& text) {
      to = static_cast<Integer>(parse_bounded(names, text, least, most));
    });
  }
  /// An option that takes a time in seconds, above 0.
  void seconds(const std::string& names, const std::string& help, double& to);
  /// An option that takes a size such as 4G, above 0.
  void bytes(const std::string& names, const std::string& help, int64_t& to);

  /// Throws an InputError or HelpShown.
  void parse();

  const std::string& program() const;
  const std::string& subcommand() const;
  /// The whole command, as a shell would take it.
  std::string text() const;

 private:
  static int64_t parse_bounded(const std::string& name, const std::string& text, int64_t least,
                               int64_t most);

  struct State;
  std::unique_ptr<State> state_;
};

}  // namespace gemmbench
