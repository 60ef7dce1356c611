#include "base/buffer.hpp"

#include <sys/mman.h>

#include <atomic>
#include <mutex>
#include <new>
#include <vector>

#include "base/parallel.hpp"

namespace condjoin {
namespace {

constexpr size_t kHugePage = size_t{2} << 20;
constexpr std::align_val_t kAlignment{64};
#ifdef __SANITIZE_ADDRESS__
constexpr size_t kMappedFrom = SIZE_MAX;  // the sanitizer only sees the heap
#else
constexpr size_t kMappedFrom = kHugePage * 3 / 4;
#endif

std::atomic<size_t> held{0};
std::atomic<size_t> peak{0};

size_t mapped_size(size_t bytes) { return (bytes + kBufferSlack + kHugePage - 1) / kHugePage * kHugePage; }

char* map_pages(size_t bytes) {
  void* mapping = mmap(nullptr, bytes + kHugePage, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANON, -1, 0);
  if (mapping == MAP_FAILED) throw std::bad_alloc();
  const size_t lead = -reinterpret_cast<uintptr_t>(mapping) % kHugePage;
  char* start = static_cast<char*>(mapping) + lead;
  if (lead > 0) munmap(mapping, lead);
  munmap(start + bytes, kHugePage - lead);
#ifdef MADV_HUGEPAGE
  madvise(start, bytes, MADV_HUGEPAGE);
#endif
  return start;
}

// Moves a huge page that is in memory to another address, or frees it where the system cannot.
void move_page(char* from, [[maybe_unused]] char* to) {
#ifdef MREMAP_FIXED
  if (mremap(from, kHugePage, kHugePage, MREMAP_MAYMOVE | MREMAP_FIXED, to) != MAP_FAILED) return;
#endif
  munmap(from, kHugePage);
}

// Freed pages, kept because the kernel zero-fills every fresh one. A request that no spare range can
// serve is put together from spare pages first, so the pool never raises the peak. The lock is only tried:
// a child forked while another thread held it goes on without the pool.
class PagePool {
 public:
  char* take(size_t bytes) {
    const std::unique_lock lock(mutex_, std::try_to_lock);
    if (!lock) return map_pages(bytes);
    Range* best = nullptr;
    for (Range& range : spare_) {
      if (range.bytes >= bytes && (!best || range.bytes < best->bytes)) best = &range;
    }
    if (best) return cut(*best, bytes);
    char* start = map_pages(bytes);
    for (size_t at = 0; at < bytes && !spare_.empty(); at += kHugePage)
      move_page(cut(spare_.back(), kHugePage), start + at);
    return start;
  }

  void give(char* start, size_t bytes) noexcept {
    const std::unique_lock lock(mutex_, std::try_to_lock);
    if (!lock || spare_bytes_ + bytes > kMostSpareBytes) {
      munmap(start, bytes);
      return;
    }
    spare_bytes_ += bytes;
    std::erase_if(spare_, [&](const Range& range) {
      if (range.start + range.bytes != start && start + bytes != range.start) return false;
      start = std::min(start, range.start);
      bytes += range.bytes;
      return true;
    });
    spare_.push_back({start, bytes});
  }

  PagePool() { spare_.reserve(kMostSpareBytes / kHugePage); }

 private:
  static constexpr size_t kMostSpareBytes = size_t{256} << 20;
  struct Range {
    char* start;
    size_t bytes;
  };

  char* cut(Range& range, size_t bytes) {
    char* start = std::exchange(range.start, range.start + bytes);
    range.bytes -= bytes;
    spare_bytes_ -= bytes;
    std::erase_if(spare_, [](const Range& other) { return other.bytes == 0; });
    return start;
  }

  std::mutex mutex_;
  std::vector<Range> spare_;
  size_t spare_bytes_ = 0;
};

// Never destroyed: results may be released after static destructors have run.
PagePool& page_pool() {
  static auto* pool = new PagePool;
  return *pool;
}

}  // namespace

void* allocate_bytes(size_t bytes) {
  // Most passes over a large table begin by allocating, and their callers are ready for a throw.
  if (bytes >= kHugePage) check_interrupt();
  void* memory = bytes >= kMappedFrom ? page_pool().take(mapped_size(bytes))
                                      : ::operator new(bytes + kBufferSlack, kAlignment);
  const size_t now = held.fetch_add(bytes, std::memory_order_relaxed) + bytes;
  if (now > peak.load(std::memory_order_relaxed)) peak.store(now, std::memory_order_relaxed);
  return memory;
}

void release_bytes(void* memory, size_t bytes) noexcept {
  if (!memory) return;
  held.fetch_sub(bytes, std::memory_order_relaxed);
  if (bytes >= kMappedFrom) {
    page_pool().give(static_cast<char*>(memory), mapped_size(bytes));
  } else {
    ::operator delete(memory, kAlignment);
  }
}

size_t held_bytes() { return held; }
size_t peak_bytes() { return peak; }
void reset_peak_bytes() { peak = held.load(); }

}  // namespace condjoin
