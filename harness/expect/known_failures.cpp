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
  result.expected.clear();
  if (entries_.empty()) {
    return;
  }
  const DescribedResult described(result);
  const auto entry = std::ranges::find_if(entries_, [&](const KnownFailure& known) {
    return known.selects(described) && (known.allows(described) || known.is_mended_in(described));
  });
  if (entry != entries_.end()) {
    result.expected = entry->reason();
  }
}

std::vector<std::string> KnownFailures::unused_in(std::span<const Result> results) const {
  std::vector<KnownFailure> unused = entries_;
  for (size_t i = 0; i < results.size() && !unused.empty(); ++i) {
    const DescribedResult described(results[i]);
    std::erase_if(unused, [&](const KnownFailure& entry) { return entry.selects(described); });
  }
  std::vector<std::string> places(unused.size());
  std::ranges::transform(unused, places.begin(), &KnownFailure::where);
  return places;
}

}  // namespace gemmbench
