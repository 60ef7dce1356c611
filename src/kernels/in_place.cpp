#include "kernels/in_place.hpp"

#include <algorithm>
#include <cstring>

namespace condjoin {
namespace {

bool have_same_memory(const std::vector<Chunk>& a, const std::vector<Chunk>& b) {
  return std::ranges::equal(a, b,
                            [](const Chunk& one, const Chunk& other) { return has_same_memory(one, other); });
}

}  // namespace

const void* words_in_place(const Column& column, size_t begin, size_t count) {
  constexpr size_t kWordBytes = sizeof(uint64_t);
  const Type& type = column.type();
  if (type.labels || type.layout != Layout::fixed || type.width != kWordBytes || type.is_text() ||
      column.may_have_nulls())
    return nullptr;
  const char* start = nullptr;
  bool is_one_array = true;
  column.for_each_span(begin, count, [&](const Chunk& chunk, size_t first, size_t, size_t done) {
    const char* own = static_cast<const char*>(chunk.buffers[1]) + (chunk.offset + first) * kWordBytes;
    if (done == 0) start = own;
    is_one_array &=
        reinterpret_cast<uintptr_t>(own) == reinterpret_cast<uintptr_t>(start) + done * kWordBytes;
  });
  return is_one_array && reinterpret_cast<uintptr_t>(start) % kWordBytes == 0 ? start : nullptr;
}

bool have_same_values(const Column& a, const Column& b) {
  if (has_same_memory(a, b)) return true;
  if (a.size() != b.size() || !a.type().same_storage(b.type())) return false;
  const void *in_a = words_in_place(a, 0, a.size()), *in_b = words_in_place(b, 0, b.size());
  return in_a && in_b && std::memcmp(in_a, in_b, a.size() * sizeof(uint64_t)) == 0;
}

bool has_same_memory(const Chunk& a, const Chunk& b) {
  return a.length == b.length && a.offset == b.offset && a.buffers == b.buffers &&
         have_same_memory(a.children, b.children) &&
         (a.labels == b.labels || (a.labels && b.labels && has_same_memory(*a.labels, *b.labels)));
}

bool has_same_memory(const Column& a, const Column& b) {
  return a.type().same_storage(b.type()) && have_same_memory(a.chunks(), b.chunks());
}

}  // namespace condjoin
