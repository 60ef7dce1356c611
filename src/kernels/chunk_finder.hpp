// Random access to the rows of a chunked column.
#pragma once

#include "arrow/column.hpp"
#include "kernels/present_rows.hpp"

namespace condjoin {

// A directory gives the chunk of every 2^k-th row, and a lookup walks on from there. It has 16 to 32 entries
// a chunk, so that costs O(1) for chunks of similar sizes.
class ChunkFinder {
 public:
  explicit ChunkFinder(const Column& column)
      : chunks_(column.chunks().data()), starts_(column.starts().data()) {
    const size_t chunks = column.chunks().size();
    for (const Chunk& chunk : column.chunks()) {
      places_.push_back({chunk.validity(), chunk.buffers.size() > 1 ? chunk.buffers[1] : nullptr,
                         chunk.offset - starts_[places_.size()], places_.size()});
    }
    if (chunks <= 1) return;
    constexpr size_t kMostEntriesPerChunk = 32;
    stride_bits_ = std::bit_width(column.size() / (kMostEntriesPerChunk * chunks));
    for (size_t row = 0, chunk = 0; row < column.size(); row += size_t{1} << stride_bits_) {
      while (starts_[chunk + 1] <= row) ++chunk;
      directory_.push_back(chunk);
    }
  }

  // Where a chunk's values are.
  struct Place {
    const void* validity;
    const void* values;
    size_t shift;  // added to a row, it gives the position in the buffers
    size_t chunk;
  };

  // Calls visit(i, place, position in the buffers) for each rows[i], or on_padding(i) if `padded` and it is
  // kNoRow.
  template <class Visit, class OnPadding>
  void for_each(std::span<const Row> rows, bool padded, Visit visit, OnPadding on_padding) const {
    if (places_.size() == 1 && !padded) {
      const Place place = places_[0];
      const size_t count = rows.size();
#pragma GCC unroll 4
      for (size_t i = 0; i < count; ++i) visit(i, place, rows[i] + place.shift);
      return;
    }
    for (size_t i = 0; i < rows.size(); ++i) {
      if (rows[i] == kNoRow) {
        on_padding(i);
        continue;
      }
      const size_t chunk = chunk_of(rows[i]);
      visit(i, places_[chunk], rows[i] + places_[chunk].shift);
    }
  }

  // Some rows as positions in one chunk, where padding stays kNoRow.
  struct InChunk {
    const Chunk* chunk;
    std::span<const Row> rows;
  };
  // At most kBlockRows rows. The chunk is null unless they all lie in one, which is not empty. The positions
  // may be written to `scratch`.
  InChunk in_one_chunk(std::span<const Row> rows, Row* scratch) const {
    if (places_.empty() || starts_[1] == 0) return {};
    if (places_.size() == 1) return {chunks_, rows};
    const Row least = least_row(rows);
    const size_t chunk = least == kNoRow ? 0 : chunk_of(least);
    if (rebase_rows(rows, starts_[chunk], scratch) > chunks_[chunk].length) return {};
    return {chunks_ + chunk, {scratch, rows.size()}};
  }

 private:
  size_t chunk_of(Row row) const {
    size_t chunk = directory_.empty() ? 0 : directory_[row >> stride_bits_];
    while (starts_[chunk + 1] <= row) ++chunk;
    return chunk;
  }

  const Chunk* chunks_;
  const size_t* starts_;
  std::vector<Place> places_;
  std::vector<uint32_t> directory_;
  size_t stride_bits_ = 0;
};

}  // namespace condjoin
