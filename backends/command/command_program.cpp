#include "backends/command/command_program.h"

#include <fmt/format.h>
#include <sys/socket.h>

#include <cmath>

#include "backends/command/request.h"
#include "backends/support/child_process.h"
#include "backends/support/stopwatch.h"
#include "harness/gemm/text.h"

namespace gemmbench::command {
namespace {

constexpr size_t longest_line = 4096;
constexpr size_t longest_quote = 300;
/// How long a command may take to exit once its channel has closed.
constexpr double exit_grace_s = 2;

std::vector<std::string> run_list(const Plan& plan, std::string_view key) {
  std::vector<std::string> words;
  while (true) {
    const auto found = plan.settings.find(fmt::format("run.{}.{}", key, words.size()));
    if (found == plan.settings.end()) {
      return words;
    }
    words.push_back(plan.jobs.empty()
                        ? found->second
                        : replace_all(found->second, "{binary}", plan.jobs[0].binary));
  }
}

/// A running command, and the socket that is its descriptor 3. The command cannot outlive the
/// worker.
class Conversation {
 public:
  Conversation(ProcessSpec spec, double timeout_s) : timeout_s_(timeout_s) {
    std::array<int, 2> ends{};
    checked(socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends.data()), "socketpair");
    socket_ = FileDescriptor(ends[0]);
    const FileDescriptor commands_end(ends[1]);
    spec.channel = commands_end.get();
    process_ = std::make_unique<ChildProcess>(spec);
  }
  Conversation(const Conversation&) = delete;
  Conversation& operator=(const Conversation&) = delete;
  ~Conversation() { finish(); }

  /// A command that has gone shows when its answer is awaited.
  void say(std::string_view line) { send(socket_.get(), line.data(), line.size(), MSG_NOSIGNAL); }

  /// Its next line, or nothing if it has stopped talking. Throws Unsupported if it declines.
  std::optional<std::string> listen(std::string_view awaited) {
    while (heard_.find('\n') == std::string::npos && heard_.size() < longest_line) {
      await(awaited);
      std::array<char, longest_line> block{};
      const ssize_t count = recv(socket_.get(), block.data(), block.size(), MSG_DONTWAIT);
      if (count <= 0) {
        return std::nullopt;
      }
      heard_.append(block.data(), count);
    }
    pass_on_output();
    const size_t end = std::min(heard_.find('\n'), longest_line);
    std::string line(trim(std::string_view(heard_).substr(0, end)));
    heard_.erase(0, end + 1);
    if (constexpr std::string_view refusal = "unsupported"; line.starts_with(refusal)) {
      throw Unsupported("the command declines" + line.substr(refusal.size()));
    }
    return line;
  }

  ProcessEnd finish() {
    socket_ = {};
    const ProcessEnd end = process_->wait({.seconds = exit_grace_s}).value_or(ProcessEnd());
    pass_on_output();
    return end;
  }

  [[noreturn]] void fail(std::string_view awaited) {
    const ProcessEnd end = finish();
    const bool lingered = end.cause == ProcessEnd::Cause::timed_out;
    throw std::runtime_error(fmt::format("the command {} before it wrote {} to descriptor 3{}{}",
                                         lingered ? "closed its channel" : to_string(end), awaited,
                                         last_printed_.empty() ? "" : ": ", last_printed_));
  }

 private:
  /// Waits for the command to write or end. The only deadline is the supervisor's, which quotes the
  /// worker's last line. So long before it comes, that line says what is awaited.
  void await(std::string_view awaited) {
    const Stopwatch waited;
    bool has_said = false;
    const auto say_if_late = [&] {
      const bool is_late = timeout_s_ > 0 && waited.seconds() > timeout_s_ / 10;
      if (is_late && (pass_on_output() || !has_said)) {
        fmt::print(stderr, "\nthe command has not written {} and a newline to descriptor 3{}{}\n",
                   awaited, last_printed_.empty() ? "" : "; it last printed: ", last_printed_);
        has_said = true;
      }
      return false;
    };
    process_->wait({.cancelled = say_if_late}, socket_.get());
  }

  /// For --verbose. What a failing command printed last is usually why it failed. False if it has
  /// printed nothing since the last call.
  bool pass_on_output() {
    const std::string output = process_->take_output();
    std::fwrite(output.data(), 1, output.size(), stderr);
    if (const std::string_view text = trim(output); !text.empty()) {
      last_printed_ = text.substr(text.find_last_of('\n') + 1, longest_quote);
    }
    return !output.empty();
  }

  double timeout_s_;
  FileDescriptor socket_;
  std::unique_ptr<ChildProcess> process_;
  std::string heard_;
  std::string last_printed_;
};

/// A command's own timer is trusted, but not for more time than has passed: that is a wrong unit.
double parse_seconds(const std::string& answer, double passed_s) {
  constexpr double clock_tolerance = 1.1;
  constexpr double coarsest_tick_s = 0.01;
  char* end = nullptr;
  const double seconds = std::strtod(answer.c_str(), &end);
  if (answer.empty() || *end != '\0' || !std::isfinite(seconds)) {
    throw std::runtime_error(fmt::format("the command answered '{}', not a time in seconds",
                                         answer.substr(0, longest_quote)));
  }
  if (seconds > clock_tolerance * passed_s + coarsest_tick_s) {
    throw std::runtime_error(
        fmt::format("the command answered {} after {}; the time must be in seconds", answer,
                    format_seconds(passed_s)));
  }
  return seconds;
}

class CommandProgram : public Program {
 public:
  CommandProgram(const Problem& problem, const Plan& plan, const SharedFiles& files,
                 double timeout_s)
      : problem_(problem),
        spec_{.command = run_list(plan, "command"), .environment = run_list(plan, "environment")},
        files_(files),
        timeout_s_(timeout_s) {
    start();
  }

  void launch(std::span<const Addresses> sets, std::span<double> seconds,
              Facts& /*facts*/) override {
    for (size_t set = 0; set < sets.size(); ++set) {
      seconds[set] = ask(format_request(problem_, sets[set], files_));
    }
  }

 private:
  void start() {
    conversation_ = std::make_unique<Conversation>(spec_, timeout_s_);
    const std::optional<std::string> greeting = conversation_->listen("'ready'");
    if (!greeting) {
      conversation_->fail("'ready'");
    }
    if (*greeting != "ready") {
      throw std::runtime_error(fmt::format("the command's first line must be 'ready', not '{}'",
                                           greeting->substr(0, longest_quote)));
    }
  }

  double ask(const std::string& request) {
    const Stopwatch stopwatch;
    conversation_->say(request);
    std::optional<std::string> answer = conversation_->listen("a time");
    // A command may serve one request and exit.
    if (!answer && has_answered_ && conversation_->finish().succeeded()) {
      start();
      conversation_->say(request);
      answer = conversation_->listen("a time");
    }
    if (!answer) {
      conversation_->fail("a time");
    }
    has_answered_ = true;
    return parse_seconds(*answer, stopwatch.seconds());
  }

  Problem problem_;
  ProcessSpec spec_;
  const SharedFiles& files_;
  double timeout_s_;
  std::unique_ptr<Conversation> conversation_;
  bool has_answered_ = false;
};

}  // namespace

std::unique_ptr<Program> start_command(const Problem& problem, const Plan& plan,
                                       const SharedFiles& files, double timeout_s) {
  return std::make_unique<CommandProgram>(problem, plan, files, timeout_s);
}

}  // namespace gemmbench::command
