#include "jobs/held_rows.hpp"

#include <new>
#include <utility>

#include "base/machine.hpp"
#include "io/parse_cells.hpp"

namespace condjoin {
namespace {

// What must stay free: room for the batches on their way, and for the least index of the rows.
constexpr size_t kSpareBytes = size_t{64} << 20;
constexpr size_t kIndexBytesPerRow = 12;
// Fewer rows than this are not worth asking the system about.
constexpr size_t kLeastRowsToCheck = size_t{1} << 17;

}  // namespace

Table compacted(Table table) {
  for (Column& column : table.columns) column = compact_text(column);
  return table;
}

void HeldRows::add(Table batch) {
  if (batch.rows == 0 && !batches_.empty()) return;
  rows_ += batch.rows;
  check_row_limit(rows_);
  batches_.push_back(std::move(batch));
  if (rows_ >= kLeastRowsToCheck && available_memory() < kSpareBytes + rows_ * kIndexBytesPerRow)
    throw std::bad_alloc();
}

Table HeldRows::release() {
  rows_ = 0;
  return concatenate(std::exchange(batches_, {}));
}

}  // namespace condjoin
