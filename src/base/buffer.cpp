#include "base/buffer.hpp"

#include <array>
#include <atomic>
#include <mutex>
#include <new>

#include "base/machine.hpp"
#include "base/parallel.hpp"

namespace condjoin {
namespace {

constexpr std::align_val_t kAlignment{64};
// From this size on, a buffer has huge pages of its own.
#ifdef __SANITIZE_ADDRESS__
constexpr size_t kMappedFrom = SIZE_MAX;  // the sanitizer only sees the heap
#else
constexpr size_t kMappedFrom = kHugePage * 3 / 4;
#endif

std::atomic<size_t> held{0};
std::atomic<size_t> peak{0};

size_t mapped_size(size_t bytes) { return ceil_div(bytes + kBufferSlack, kHugePage) * kHugePage; }

// Freed pages, kept because the kernel zero-fills every fresh one. A request takes the smallest spare range
// that can serve it. If none can, it is put together from spare pages first, so the pool never raises the
// peak. The lock is only tried: a child forked while another thread held it goes on without the pool.
class PagePool {
 public:
  char* take(size_t bytes) {
    const std::unique_lock lock(mutex_, std::try_to_lock);
    if (!lock) return map_huge_pages(bytes);
    Range* best = nullptr;
    for (Range& range : spare()) {
      if (range.bytes >= bytes && (!best || range.bytes < best->bytes)) best = &range;
    }
    if (best) return cut(*best, bytes);
    char* start = map_huge_pages(bytes);
    for (size_t at = 0; at < bytes && range_count_ > 0; at += kHugePage)
      move_huge_page(cut(spare().back(), kHugePage), start + at);
    return start;
  }

  void give(char* start, size_t bytes) noexcept {
    const std::unique_lock lock(mutex_, std::try_to_lock);
    if (!lock || spare_bytes_ + bytes > kMostSpareBytes) return unmap_huge_pages(start, bytes);
    spare_bytes_ += bytes;
    Range freed{start, bytes};
    for (Range& range : spare()) {
      const bool adjoins =
          range.start + range.bytes == freed.start || freed.start + freed.bytes == range.start;
      if (!adjoins) continue;
      freed = {std::min(freed.start, range.start), freed.bytes + range.bytes};
      range.bytes = 0;
    }
    drop_empty_ranges();
    ranges_[range_count_++] = freed;
  }

 private:
  static constexpr size_t kMostSpareBytes = size_t{256} << 20;
  struct Range {
    char* start;
    size_t bytes;
  };

  std::span<Range> spare() { return std::span(ranges_).first(range_count_); }

  // Takes the first `bytes` of a spare range.
  char* cut(Range& range, size_t bytes) {
    char* start = range.start;
    range = {start + bytes, range.bytes - bytes};
    spare_bytes_ -= bytes;
    drop_empty_ranges();
    return start;
  }

  void drop_empty_ranges() {
    const std::span<Range> ranges = spare();
    range_count_ =
        std::remove_if(ranges.begin(), ranges.end(), [](const Range& range) { return range.bytes == 0; }) -
        ranges.begin();
  }

  std::mutex mutex_;
  std::array<Range, kMostSpareBytes / kHugePage> ranges_{};  // each has at least a page
  size_t range_count_ = 0;
  size_t spare_bytes_ = 0;
};

// It frees nothing at exit, so results may be released after static destructors have run.
constinit PagePool page_pool;

}  // namespace

void* allocate_bytes(size_t bytes) {
  // Most passes over a large table begin by allocating, and their callers are ready for a throw.
  if (bytes >= kHugePage) check_interrupt();
  void* memory = bytes >= kMappedFrom ? page_pool.take(mapped_size(bytes))
                                      : ::operator new(bytes + kBufferSlack, kAlignment);
  const size_t now = held.fetch_add(bytes, std::memory_order_relaxed) + bytes;
  if (now > peak.load(std::memory_order_relaxed)) peak.store(now, std::memory_order_relaxed);
  return memory;
}

void release_bytes(void* memory, size_t bytes) noexcept {
  if (!memory) return;
  held.fetch_sub(bytes, std::memory_order_relaxed);
  if (bytes >= kMappedFrom) {
    page_pool.give(static_cast<char*>(memory), mapped_size(bytes));
  } else {
    ::operator delete(memory, kAlignment);
  }
}

size_t held_bytes() { return held; }
size_t peak_bytes() { return peak; }
void reset_peak_bytes() { peak = held.load(); }

}  // namespace condjoin
