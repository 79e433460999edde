#include <fmt/format.h>
#include <re2/re2.h>

#include "harness/cli/commands.h"
#include "harness/cli/destinations.h"
#include "harness/cli/note.h"
#include "harness/gemm/errors.h"
#include "harness/gemm/outcome.h"
#include "harness/gemm/text.h"
#include "reports/atomic_file.h"
#include "reports/history/review.h"
#include "reports/printable.h"
#include "reports/results_file.h"

namespace gemmbench {
namespace {

struct HistoryArguments {
  std::string database;
  std::vector<std::string> rest;
  std::string output;
  std::string filter;
  std::string reason;
};

int add(const HistoryArguments& given) {
  if (given.rest.empty()) {
    throw InputError("history add needs a results file after the database");
  }
  std::optional<History> history;
  for (const std::string& file : given.rest) {
    const Run run = read_results(file);
    if (!history) {
      history.emplace(given.database, History::Access::create);
    }
    try {
      fmt::print(
          "{}: {}\n", file,
          history->add(run) ? fmt::format("added {} cases", run.results.size()) : "already there");
    } catch (const InputError& error) {
      throw InputError(fmt::format("cannot add {}: {}", file, error.what()));
    }
    if (missing_cases(run) > 0) {
      print_note(fmt::format("{} has only {} of its {} cases; the others count as vanished", file,
                             run.results.size(), run.info.planned_cases));
    }
  }
  return exit_success;
}

int check(const HistoryArguments& given) {
  History history(given.database, History::Access::existing);
  refuse_to_replace({given.database}, "the history", {given.output});
  const Review state = review(history);
  if (state.index.runs.empty()) {
    throw InputError(fmt::format("{} has no runs, so nothing was checked", given.database));
  }
  const std::string summary = findings_markdown(state.findings, describe(state));
  fmt::print("{}", summary);
  if (!given.output.empty()) {
    replace_file(given.output, summary);
  }
  return has_alerts(state.findings) ? exit_failure : exit_success;
}

int accept(const HistoryArguments& given) {
  const RE2 filter(given.filter, RE2::Quiet);
  if (!filter.ok()) {
    throw InputError("--filter: " + filter.error());
  }
  History history(given.database, History::Access::existing);
  const Review state = review(history);
  std::vector<Acceptance> changes;
  std::string accepted;
  for (const Finding& finding : state.findings) {
    const std::string text =
        fmt::format("{} on {}: {}", finding.name, finding.device, finding.change);
    if (finding.level == Level::alert && RE2::PartialMatch(text, filter)) {
      changes.push_back({state.index.runs[finding.last_run].id, finding.series, finding.subject});
      accepted += fmt::format("accepted {}\n", printable_line(text));
    }
  }
  if (changes.empty()) {
    throw InputError(given.filter.empty() ? "there is no alert to accept"
                                          : "no alert matches --filter");
  }
  history.accept(changes, given.reason);
  fmt::print("{}", accepted);
  return exit_success;
}

int list(const HistoryArguments& given) {
  for (const StoredRun& run : History(given.database, History::Access::existing).runs()) {
    fmt::print("{}\n",
               printable_line(fmt::format("{}  {}  {:>6} cases  {}  {:.12}  {}", run.uid, run.date,
                                          run.cases, run.host, run.commit, trim(run.job))));
  }
  return exit_success;
}

/// The run that is named, or else the newest.
StoredRun chosen_run(History& history, const HistoryArguments& given) {
  const std::vector<StoredRun> runs = history.runs();
  const auto found = std::find_if(runs.rbegin(), runs.rend(), [&](const StoredRun& run) {
    return given.rest.empty() || run.uid == given.rest[0];
  });
  if (found == runs.rend()) {
    throw InputError(fmt::format("{} has no such run; see history list", given.database));
  }
  return *found;
}

int show(const HistoryArguments& given) {
  History history(given.database, History::Access::existing);
  fmt::print("{}", results_json(history.load(chosen_run(history, given))));
  return exit_success;
}

int remove_run(const HistoryArguments& given) {
  if (given.rest.empty()) {
    throw InputError("history remove needs a run after the database; see history list");
  }
  History history(given.database, History::Access::existing);
  history.remove(chosen_run(history, given));
  return exit_success;
}

struct Action {
  const char* name;
  int (*run)(const HistoryArguments&);
  size_t most_arguments;
};

constexpr auto actions = std::to_array<Action>({{"add", add, SIZE_MAX},
                                                {"check", check, 0},
                                                {"accept", accept, 0},
                                                {"list", list, 0},
                                                {"show", show, 1},
                                                {"remove", remove_run, 1}});

void refuse_unused(const HistoryArguments& given, const Action& action) {
  const std::string_view name = action.name;
  if (given.rest.size() > action.most_arguments) {
    throw InputError(fmt::format("unexpected argument '{}'; see --help", given.rest.back()));
  }
  if (!given.output.empty() && name != "check") {
    throw InputError("--output is only for history check");
  }
  if ((!given.filter.empty() || !given.reason.empty()) && name != "accept") {
    throw InputError("--filter and --reason are only for history accept");
  }
}

}  // namespace

int history_command(CommandLine& line) {
  std::vector<std::string> words;
  HistoryArguments given;
  line.option("arguments", "ACTION DB ...", "See below", words);
  line.option("--history", "DB", "The database, in place of the argument DB", given.database);
  line.option("--output", "FILE", "With check: also write the summary here", given.output);
  line.option("--filter", "REGEX",
              "With accept: only the alerts whose case, device or change matches", given.filter);
  line.option("--reason", "TEXT", "With accept: kept on record", given.reason);
  line.footer(
      "Actions:\n"
      "  add DB FILE...   Add results files; one that is there already changes nothing\n"
      "  check DB         Print regressions as Markdown; exit status 1 if there are any\n"
      "  accept DB        Make the present regressions the new normal\n"
      "  list DB          List the runs\n"
      "  show DB [RUN]    Print a run, by default the newest, as a results file\n"
      "  remove DB RUN    Take a run out for good, such as a trial or one on a broken machine");
  line.parse();
  if (!words.empty() && !given.database.empty()) {
    words.insert(words.begin() + 1, given.database);
  }
  if (words.size() < 2) {
    throw InputError(
        "history needs an action and a database, as in: gemmbench history check nightly.db");
  }
  given.database = words[1];
  given.rest.assign(words.begin() + 2, words.end());
  std::vector<std::string> names;
  for (const Action& action : actions) {
    if (words[0] == action.name) {
      refuse_unused(given, action);
      return action.run(given);
    }
    names.emplace_back(action.name);
  }
  throw InputError(unknown_name("action", words[0], names));
}

}  // namespace gemmbench
