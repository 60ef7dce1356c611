// The memory of every large array. It is not std::vector's because page faults dominate the cost of a large
// result: these buffers are never zero-filled, lie on huge pages, and reuse pages that were freed.
#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <cstring>
#include <span>
#include <type_traits>
#include <utility>

namespace condjoin {

// Every allocation is 64-byte aligned and followed by this many usable bytes, so that vector kernels
// may read and write whole blocks past the end.
inline constexpr size_t kBufferSlack = 576;

// Throws std::bad_alloc. A large request also checks for an interrupt.
void* allocate_bytes(size_t bytes);
void release_bytes(void* memory, size_t bytes) noexcept;

// The bytes that all buffers of the process hold now, and the most they held since the last reset.
size_t held_bytes();
size_t peak_bytes();
void reset_peak_bytes();

// An array whose elements start with no value, unless a constructor is given one.
template <class T>
class Buffer {
  static_assert(std::is_trivially_copyable_v<T>);

 public:
  Buffer() = default;
  explicit Buffer(size_t size) : data_(static_cast<T*>(allocate_bytes(size * sizeof(T)))), size_(size) {}
  Buffer(size_t size, const T& value) : Buffer(size) { std::fill_n(data_, size, value); }
  explicit Buffer(std::span<const T> values) : Buffer(values.size()) {
    std::copy(values.begin(), values.end(), data_);
  }
  Buffer(Buffer&& other) noexcept { *this = std::move(other); }
  Buffer& operator=(Buffer&& other) noexcept {
    std::swap(data_, other.data_);
    std::swap(size_, other.size_);
    return *this;
  }
  ~Buffer() { release_bytes(data_, size_ * sizeof(T)); }

  // Makes room for `size` elements, at least doubling, and keeps the first `kept`.
  void grow(size_t size, size_t kept = 0) {
    if (size <= size_ && data_) return;
    Buffer larger(std::max(size, 2 * size_));
    std::copy_n(data_, kept, larger.data_);
    *this = std::move(larger);
  }

  T* data() { return data_; }
  const T* data() const { return data_; }
  size_t size() const { return size_; }
  size_t bytes() const { return size_ * sizeof(T); }
  bool empty() const { return size_ == 0; }
  T& operator[](size_t i) { return data_[i]; }
  const T& operator[](size_t i) const { return data_[i]; }
  T* begin() { return data_; }
  T* end() { return data_ + size_; }
  const T* begin() const { return data_; }
  const T* end() const { return data_ + size_; }

 private:
  T* data_ = nullptr;
  size_t size_ = 0;
};

}  // namespace condjoin
