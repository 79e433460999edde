#include "backends/support/gpu/placeholders.h"

#include <fmt/format.h>

#include "harness/gemm/errors.h"
#include "harness/gemm/text.h"

namespace gemmbench::gpu {
namespace {

constexpr std::string_view opening = "{backend.";

const std::vector<std::string>& words_for(const std::string& name, const Placeholders& known) {
  if (const auto found = known.find(name); found != known.end()) {
    return found->second;
  }
  std::vector<std::string> names;
  for (const auto& entry : known) {
    names.push_back(entry.first);
  }
  throw InputError(unknown_name("backend placeholder", name, names));
}

std::vector<std::string> expand(std::string text, const Placeholders& known) {
  for (size_t at = text.find(opening); at != std::string::npos; at = text.find(opening, at)) {
    const size_t name = at + opening.size();
    const size_t end = text.find('}', at);
    const std::vector<std::string>& words = words_for(text.substr(name, end - name), known);
    if (at == 0 && end + 1 == text.size()) {
      return words;
    }
    const std::string joined = fmt::format("{}", fmt::join(words, " "));
    text.replace(at, end + 1 - at, joined);
    at += joined.size();
  }
  return {text};
}

}  // namespace

void fill_placeholders(Plan& plan, const Placeholders& placeholders) {
  for (CompileJob& job : plan.jobs) {
    for (std::vector<std::string>* command :
         {&job.command, &job.ir_command, &job.version_command}) {
      std::vector<std::string> filled;
      for (const std::string& word : *command) {
        std::ranges::move(expand(word, placeholders), std::back_inserter(filled));
      }
      *command = std::move(filled);
    }
    const auto fill = [&](std::string& text) {
      text = fmt::format("{}", fmt::join(expand(text, placeholders), " "));
    };
    fill(job.ir_pattern);
    fill(job.binary);
    std::ranges::for_each(job.outputs, fill);
    for (auto& [name, content] : job.files) {
      fill(content);
    }
  }
}

}  // namespace gemmbench::gpu
