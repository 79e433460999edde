#include "harness/kernels/compiler.h"

#include <fmt/format.h>
#include <fnmatch.h>
#include <re2/re2.h>
#include <xxhash.h>

#include <algorithm>
#include <fstream>

#include "harness/gemm/errors.h"
#include "harness/gemm/text.h"

namespace gemmbench {
namespace {

namespace fs = std::filesystem;

/// IR may be gigabytes, so files are read a block at a time.
template <class Visit>
void for_each_block(const fs::path& file, Visit visit) {
  std::ifstream in(file, std::ios::binary);
  std::string block(size_t{1} << 16, '\0');
  while (in.read(block.data(), std::ssize(block)).gcount() > 0) {
    visit(std::string_view(block.data(), in.gcount()));
  }
}

std::vector<fs::path> files_matching(const fs::path& folder, const std::string& pattern) {
  std::vector<fs::path> files;
  for (const fs::directory_entry& entry : fs::recursive_directory_iterator(folder)) {
    if (entry.is_regular_file() &&
        fnmatch(pattern.c_str(), entry.path().lexically_relative(folder).c_str(), 0) == 0) {
      files.push_back(entry.path());
    }
  }
  return files;
}

void count_ir(const fs::path& folder, const std::string& pattern, Artefact& artefact) {
  for (const fs::path& file : files_matching(folder, pattern)) {
    for_each_block(file, [&](std::string_view block) {
      artefact.ir_lines = artefact.ir_lines.value_or(0) + std::ranges::count(block, '\n');
      artefact.ir_bytes = artefact.ir_bytes.value_or(0) + std::ssize(block);
    });
  }
}

void read_figures(const fs::path& folder, Artefact& artefact) {
  std::ifstream in(folder / "figures.txt");
  int number = 0;
  for (std::string line; std::getline(in, line);) {
    const std::string place = fmt::format("figures.txt:{}", ++number);
    const std::vector<std::string> sides = split(line, '=');
    if (sides.size() == 2) {
      artefact.figures[sides[0]] += parse_number(sides[1], place);
    } else if (!trim(line).empty()) {
      throw InputError(place + ": expected NAME=NUMBER");
    }
  }
}

/// Makes the binary of the job's outputs, if it names any; false if one is missing or ambiguous.
bool join_outputs(const CompileJob& job, const fs::path& folder, Artefact& artefact) {
  std::string joined;
  for (const std::string& pattern : job.outputs) {
    const std::vector<fs::path> files = files_matching(folder, pattern);
    if (files.size() != 1) {
      artefact.status = Status::compile_error;
      artefact.message = fmt::format("the compiler succeeded, but {} files match the output {}",
                                     files.size(), pattern);
      return false;
    }
    for_each_block(files[0], [&](std::string_view block) { joined += block; });
  }
  if (!job.outputs.empty()) {
    write_file(folder / binary_name, joined);
  }
  return true;
}

void take_binary(const fs::path& file, const std::string& if_missing, Artefact& artefact) {
  if (!fs::is_regular_file(file)) {
    artefact.status = Status::compile_error;
    artefact.message = if_missing;
    return;
  }
  artefact.binary = file;
  artefact.binary_bytes = static_cast<int64_t>(fs::file_size(file));
  artefact.hash = hash_file(file);
}

/// The first line that reports an error, or nothing. Linkers and LLVM's option parser do not call
/// theirs one, and end with a line that says less.
std::string first_error(const std::vector<std::string>& lines) {
  static const RE2 error(
      R"((?i)error( ?:|\[)|fatal|undefined reference|multiple definition|ld: cannot|)"
      R"(unknown command line argument|assertion .* failed)");
  const auto found = std::ranges::find_if(
      lines, [](const std::string& line) { return RE2::PartialMatch(line, error); });
  return found == lines.end() ? "" : *found;
}

void record_failure(const ProcessEnd& end, const ProcessLimits& limits, Artefact& artefact) {
  constexpr size_t longest = 400;
  const std::vector<std::string> lines = split(trim(artefact.log), '\n');
  std::string diagnostic = first_error(lines);
  if (end.cause == ProcessEnd::Cause::timed_out) {
    artefact.status = Status::timeout;
    artefact.message =
        fmt::format("the compiler ran for {:g} s (--compile-timeout)", limits.seconds);
  } else if (end.cause == ProcessEnd::Cause::out_of_memory) {
    artefact.status = Status::out_of_memory;
    artefact.message = fmt::format("the compiler {} (--compile-memory)", to_string(end));
  } else {
    artefact.status = Status::compile_error;
    // A script's traceback ends with its cause.
    diagnostic = diagnostic.empty() ? lines.back() : diagnostic;
    if (end.cause != ProcessEnd::Cause::exited || diagnostic.empty()) {
      artefact.message = "the compiler " + to_string(end);
    }
  }
  if (!diagnostic.empty()) {
    artefact.message += (artefact.message.empty() ? "" : ": ") + diagnostic.substr(0, longest);
  }
}

ProcessSpec in_folder(std::vector<std::string> command, const fs::path& folder) {
  for (std::string& word : command) {
    word = replace_all(replace_all(word, "{binary}", (folder / binary_name).string()), "{work_dir}",
                       folder.string());
  }
  // A compiler that is killed cannot remove its temporary files.
  return {.command = std::move(command),
          .environment = {"TMPDIR=" + folder.string()},
          .directory = folder};
}

void run_compiler(const CompileJob& job, const fs::path& folder, const ProcessLimits& limits,
                  Artefact& artefact) {
  fs::create_directories(folder);
  for (const auto& [name, content] : job.files) {
    write_file(folder / name, content);
  }
  const ProcessSpec compiler = in_folder(job.command, folder);
  auto [end, output] = run_process(compiler, limits);
  artefact.log = std::move(output);
  artefact.wall_s = end.wall_s;
  artefact.cpu_s = end.cpu_s;
  artefact.peak_bytes = end.peak_bytes;
  if (!end.succeeded()) {
    record_failure(end, limits, artefact);
  } else if (join_outputs(job, folder, artefact)) {
    take_binary(folder / binary_name, "the compiler succeeded, but did not write {binary}",
                artefact);
  }
  // So even a compiler that hangs in silence leaves what is needed to run it again.
  std::vector<std::string> words(compiler.command.size());
  std::ranges::transform(compiler.command, words.begin(), shell_quote);
  artefact.log.insert(0, fmt::format("$ {}\n", fmt::join(words, " ")));
  if (!job.ir_command.empty() && end.cause == ProcessEnd::Cause::exited) {
    artefact.log += run_process(in_folder(job.ir_command, folder), limits).output;
  }
  if (!job.ir_pattern.empty()) {
    count_ir(folder, job.ir_pattern, artefact);
  }
  read_figures(folder, artefact);
}

}  // namespace

Artefact compile(const CompileJob& job, const fs::path& folder, const ProcessLimits& limits) {
  Artefact artefact{.source = job.command.empty() ? "prebuilt" : "compile"};
  try {
    if (job.command.empty()) {
      take_binary(job.binary, "there is no prebuilt binary " + job.binary, artefact);
    } else {
      run_compiler(job, folder, limits, artefact);
    }
  } catch (const std::runtime_error& error) {
    artefact.status = Status::compile_error;
    artefact.message = error.what();
  }
  return artefact;
}

std::vector<std::string> version_command(const CompileJob& job) {
  if (job.command.empty() || !job.version_command.empty()) {
    return job.version_command;
  }
  return {job.command[0], "--version"};
}

std::string compiler_version(const std::vector<std::string>& command, const ProcessLimits& limits) {
  try {
    const auto [end, output] = run_process({.command = command}, limits);
    for (const std::string& line : split(end.succeeded() ? output : "", '\n')) {
      const auto is_version = [](char dot, unsigned char digit) {
        return dot == '.' && std::isdigit(digit) != 0;
      };
      if (std::ranges::adjacent_find(line, is_version) != line.end()) {
        return line;
      }
    }
    return "";
  } catch (const std::system_error&) {
    return "";  // The compile itself reports a missing compiler.
  }
}

std::string hash_file(const fs::path& file) {
  const std::unique_ptr<XXH3_state_t, decltype(&XXH3_freeState)> state(XXH3_createState(),
                                                                       XXH3_freeState);
  XXH3_64bits_reset(state.get());
  for_each_block(file, [&](std::string_view block) {
    XXH3_64bits_update(state.get(), block.data(), block.size());
  });
  return fmt::format("{:016x}", XXH3_64bits_digest(state.get()));
}

void write_file(const fs::path& file, std::string_view content) {
  if (!(std::ofstream(file, std::ios::binary) << content << std::flush)) {
    throw std::system_error(errno, std::generic_category(), "cannot write " + file.string());
  }
}

}  // namespace gemmbench
