#include "harness/expect/known_failures.h"

#include <algorithm>

#include "harness/expect/known_failure_file.h"

namespace gemmbench {

KnownFailures::KnownFailures(std::span<const std::string> files) {
  for (const std::string& file : files) {
    std::ranges::move(read_known_failures(file), std::back_inserter(entries_));
  }
}

void KnownFailures::annotate(Result& result) const {
  const auto entry = std::ranges::find_if(entries_, [&](const KnownFailure& known) {
    return known.selects(result) && (known.allows(result) || known.is_mended_in(result));
  });
  result.expected = entry == entries_.end() ? "" : entry->reason();
}

std::vector<std::string> KnownFailures::unused_in(std::span<const Result> results) const {
  std::vector<std::string> unused;
  for (const KnownFailure& entry : entries_) {
    if (std::ranges::none_of(results, [&](const Result& one) { return entry.selects(one); })) {
      unused.push_back(entry.where());
    }
  }
  return unused;
}

}  // namespace gemmbench
