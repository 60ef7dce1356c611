// Tests that read a column's cells as they are stored, and clear the bits of the rows that fail.
#pragma once

#include <functional>
#include <memory>

#include "base/block.hpp"
#include "kernels/row_mask.hpp"

namespace condjoin {

// Tests run on blocks of at most this many rows.
inline constexpr size_t kMaskRows = kBlockRows;
inline constexpr size_t kMaskWords = kMaskRows / 64;

// A property of cells of one type, which is not a dictionary. Threads may share a test.
class CellTest {
 public:
  virtual ~CellTest() = default;
  // Clears the bit of each row of the block that fails.
  // The bits of nulls are clear already, and a row whose bit is clear may be skipped.
  virtual void narrow(const Column& column, size_t begin, size_t count, uint64_t* mask) const = 0;
};
using CellTestPtr = std::shared_ptr<const CellTest>;

CellTestPtr make_empty_set();
CellTestPtr make_full_set();
CellTestPtr negated(CellTestPtr test);
// Gives `test` the text form of each cell.
CellTestPtr on_text_form(CellTestPtr test);

// A test and the column it reads. A dictionary's labels are tested once, here.
class ColumnTest {
 public:
  ColumnTest(const Column& column, CellTestPtr test);
  // Clears the bit of each row of the block that fails or is null.
  void narrow(size_t begin, size_t count, uint64_t* mask) const;
  // The rows that pass.
  RowMask run() const;

 private:
  Column column_;
  CellTestPtr test_;
  Buffer<uint8_t> passing_labels_;
};

inline void set_rows(size_t count, uint64_t* mask) {
  for (size_t at = 0; at < count; at += 64) mask[at / 64] = low_bits(count - at);
}

// Starts each block with all its rows set, and lets narrow(begin, count, mask) clear some. Parallel.
RowMask make_row_mask(size_t rows, const std::function<void(size_t, size_t, uint64_t*)>& narrow);

// Calls keep(i) for each set bit of a block, and clears the bit if it returns false.
template <class Keep>
void narrow_each(size_t count, uint64_t* mask, const Keep& keep) {
  for (size_t at = 0; at < count; at += 64) {
    uint64_t kept = 0;
    for_each_bit(mask[at / 64], [&](uint32_t bit) { kept |= uint64_t{keep(at + bit)} << bit; });
    mask[at / 64] = kept;
  }
}

// Sets `mask` to those of a block's `rows` whose id is not kAbsentId.
void keep_found(std::span<const Row> rows, const uint32_t* ids, size_t words, uint64_t* mask);

// A block's integers, booleans, temporals or bits of floats, widened to 64 bits. Points into the column if it
// can, and otherwise to `scratch`, which has room for a block. Readable up to a multiple of 64 values.
const void* read_words(const Column& column, size_t begin, size_t count, uint64_t* scratch);

}  // namespace condjoin
