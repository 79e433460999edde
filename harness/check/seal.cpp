#include "harness/check/seal.h"

#include <xxhash.h>
#ifdef GEMMBENCH_XXHASH_DISPATCH
#include <xxh_x86dispatch.h>
#endif

#include <algorithm>
#include <mutex>

#include "harness/check/parallel.h"

namespace gemmbench::check {
namespace {

constexpr int64_t page_bytes = 4096;
/// Sending this much more costs about as much as starting another transfer.
constexpr int64_t joined_gap_bytes = 128 << 10;
constexpr int64_t page_cost = page_bytes / 4;

}  // namespace

Seal::Seal(const Buffer& buffer)
    : buffer_(buffer),
      hashes_((buffer.bytes + page_bytes - 1) / page_bytes + 2),
      is_open_(hashes_.size()) {
  parallel_ranges(std::ssize(hashes_), page_cost, [&](int64_t first, int64_t end) {
    for (int64_t page = first; page < end; ++page) {
      hashes_[page] = hash_page(page);
    }
  });
}

int64_t Seal::offset_of(int64_t page) const {
  if (page == 0) {
    return -buffer_.guard;
  }
  return page == std::ssize(hashes_) ? buffer_.bytes + buffer_.guard
                                     : std::min((page - 1) * page_bytes, buffer_.bytes);
}

uint64_t Seal::hash_page(int64_t page) const {
  return XXH3_64bits(buffer_.data + offset_of(page), offset_of(page + 1) - offset_of(page));
}

void Seal::open(const std::byte* first, int64_t bytes) {
  const int64_t offset = first - buffer_.data;
  const int64_t last_page = 1 + (offset + bytes - 1) / page_bytes;
  for (int64_t page = 1 + offset / page_bytes; page <= last_page; ++page) {
    if (is_open_[page]) {
      continue;
    }
    is_open_[page] = true;
    open_pages_.push_back(page);
    if (!earlier_damage_ && hash_page(page) != hashes_[page]) {
      earlier_damage_ = Damage{buffer_.slot, Damage::Region::content, offset_of(page)};
    }
  }
}

std::vector<ByteRange> Seal::close() {
  std::ranges::sort(open_pages_);
  parallel_ranges(std::ssize(open_pages_), page_cost, [&](int64_t first, int64_t end) {
    for (int64_t i = first; i < end; ++i) {
      hashes_[open_pages_[i]] = hash_page(open_pages_[i]);
    }
  });
  std::vector<ByteRange> ranges;
  for (const int64_t page : open_pages_) {
    is_open_[page] = false;
    const int64_t offset = offset_of(page);
    if (ranges.empty() || offset - ranges.back().offset - ranges.back().bytes > joined_gap_bytes) {
      ranges.push_back({offset, 0});
    }
    ranges.back().bytes = offset_of(page + 1) - ranges.back().offset;
  }
  open_pages_.clear();
  return ranges;
}

std::optional<Damage> Seal::find_damage() const {
  if (earlier_damage_) {
    return earlier_damage_;
  }
  const int64_t pages = std::ssize(hashes_);
  int64_t damaged = pages;
  std::mutex mutex;
  parallel_ranges(pages, page_cost, [&](int64_t first, int64_t end) {
    for (int64_t page = first; page < end; ++page) {
      if (hash_page(page) != hashes_[page]) {
        const std::scoped_lock lock(mutex);
        damaged = std::min(damaged, page);
        return;
      }
    }
  });
  if (damaged == pages) {
    return std::nullopt;
  }
  using Region = Damage::Region;
  const Region region =
      damaged == 0 ? Region::before : (damaged == pages - 1 ? Region::after : Region::content);
  return Damage{buffer_.slot, region, offset_of(damaged)};
}

}  // namespace gemmbench::check
