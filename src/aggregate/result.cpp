#include "aggregate/result.hpp"

#include <atomic>

#include "condjoin/arrow_abi.hpp"

namespace condjoin {

void clear_validity(uint64_t* validity, size_t first_row, std::span<const uint8_t> nulls) {
  if (!std::memchr(nulls.data(), 1, nulls.size())) return;
  const size_t end = first_row + nulls.size();
  for (size_t row = first_row; row < end;) {
    const size_t word = row / 64;
    uint64_t null_bits = 0;
    for (; row < std::min(end, 64 * (word + 1)); ++row)
      null_bits |= uint64_t{nulls[row - first_row]} << (row % 64);
    std::atomic_ref(validity[word]).fetch_and(~null_bits, std::memory_order_relaxed);
  }
}

Column OwnValues::finish(const Buffer<Row>* kept) {
  Chunk chunk = only_chunk(values_->finish(kept));
  // With only matched rows, a column without nulls is not padded, so a pandas column keeps its NumPy type.
  bool is_padded = !kept;
  for (size_t i = 0; !is_padded && i < chunk.length; ++i) is_padded = !chunk.is_valid(i);
  if (!is_padded) chunk.buffers[0] = nullptr;
  auto type = std::make_shared<Type>(source_.type());
  if (is_padded) type->flags |= ARROW_FLAG_NULLABLE;
  return source_.with_data(std::move(type), {std::move(chunk)});
}

}  // namespace condjoin
