// Building a column from chosen rows of another, which Arrow calls `take`. It is written here because a
// join's threads gather straight into the result's buffers as they find rows, with no list of all the rows in
// between.
#pragma once

#include "arrow/column.hpp"
#include "kernels/chunk_finder.hpp"

namespace condjoin {

// Builds a column of `size` values picked from a source, straight into the output buffers.
class Gather {
 public:
  // If `padded`, a row may be kNoRow, which gives a null, and the result has a validity bitmap.
  static std::unique_ptr<Gather> make(const Column& source, size_t size, bool padded);
  virtual ~Gather() = default;

  // Sets the values from position `at` on. Threads may write disjoint ranges at once.
  void write(size_t at, std::span<const Row> rows);
  // The same for the `count` rows first + i, for each set bit i of `words`. Returns false, and writes
  // nothing, unless that is quicker than listing them.
  // `words` must last until finish.
  virtual bool write_where(size_t /*at*/, size_t /*first*/, std::span<const uint64_t> /*words*/,
                           size_t /*count*/) {
    return false;
  }
  // Call once, after every position is written. There are several chunks only where 32-bit offsets run out.
  Column finish();

 protected:
  Gather(Column source, size_t size, bool padded);
  virtual void write_values(size_t at, std::span<const Row> rows) = 0;
  // Completes `chunk`, which has its length and validity.
  virtual std::vector<Chunk> finish_values(Chunk chunk) = 0;
  // The chunks for each half of `rows`, for a result that one chunk cannot hold.
  std::vector<Chunk> take_halves(std::span<const Row> rows) const;

  const Column source_;
  const ChunkFinder finder_;
  const size_t size_;
  const bool padded_;

 private:
  const bool reads_validity_;
  Buffer<uint64_t> validity_;
};

// The least memory that one gathered value takes, in bytes.
double least_value_bytes(const Type& type);

// Gathers in parallel.
Column take(const Column& column, std::span<const Row> rows, bool padded = false);
Table take(const Table& table, std::span<const Row> rows, bool padded = false);

// A copy in one chunk, or in as few as 32-bit offsets allow.
Column in_one_piece(const Column& column);

// The rows at `ascending` positions, which do not repeat. If that is all of them, nothing is copied.
Table take_subset(const Table& table, std::span<const Row> ascending);
// The same columns with row numbers made real, ready for export.
Table materialize(Table table);

// The chunk of gathered labels, which cannot be split. Throws `limit-exceeded` if there are several.
const Chunk& only_chunk(const Column& column);

}  // namespace condjoin
