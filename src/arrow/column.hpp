// Columns and tables: immutable views of Arrow memory, which the engine reads where the caller left it.
#pragma once

#include <algorithm>
#include <memory>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "arrow/type.hpp"
#include "base/bits.hpp"
#include "base/buffer.hpp"

namespace condjoin {

// A position in an input table. Results are counted in 64 bits.
using Row = uint32_t;
inline constexpr Row kNoRow = UINT32_MAX;
inline constexpr size_t kMaxRows = INT32_MAX;

// One Arrow array. `labels` is its dictionary, if it has one. `buffers` are in Arrow's order; the first is
// null if every value is valid. Accessors take positions from 0 and add `offset` themselves.
struct Chunk {
  size_t length = 0;
  size_t offset = 0;
  std::vector<const void*> buffers;
  std::vector<Chunk> children;
  std::shared_ptr<const Chunk> labels;
  std::vector<std::shared_ptr<const void>> owners;
  // Whether the engine made its validity and values, so that no input shares them.
  bool fresh = false;

  const void* validity() const { return buffers.empty() ? nullptr : buffers[0]; }
  bool is_valid(size_t i) const { return !validity() || bit_at(validity(), offset + i); }
  template <class T>
  T value(size_t i) const {
    return load_at<T>(buffers[1], offset + i);
  }
  Chunk slice(size_t begin, size_t count) const;

  // Appends `buffer` to `buffers` and keeps it alive.
  template <class T>
  void adopt(Buffer<T> buffer) {
    buffers.push_back(buffer.data());
    owners.push_back(std::make_shared<Buffer<T>>(std::move(buffer)));
  }
};

// Where a column's values come from. The caller sets it on the inputs and gathering keeps it, so that the
// caller can give a result's column the meaning that Arrow does not carry, such as a pandas dtype or a file's
// spelling.
struct Origin {
  enum class Role {
    computed,       // by the engine; `table` and `position` mean nothing
    carried,        // the values of that input column
    merged_key,     // stands for that `by` column, and has the keys of either side in its key's type
    converted_key,  // the same, in another type
    blended,        // the values of several input columns; `position` is the caller's number for that set
    row_labels,     // row numbers, with which the caller picks the labels of that table's rows
  };

  Role role = Role::computed;
  uint32_t table = 0;  // the caller's number for the input: in a join, 0 for the left and 1 for the right
  uint32_t position = 0;

  // Whether the values are as an input stored them.
  bool is_stored() const { return role == Role::carried || role == Role::blended; }
};

// An immutable chunked array; copies share the data.
class Column {
 public:
  Column() = default;
  Column(std::string name, TypePtr type, std::vector<Chunk> chunks);

  std::string name;
  Origin origin;

  const Type& type() const { return *type_; }
  const TypePtr& type_ptr() const { return type_; }
  size_t size() const { return data_->starts.back(); }
  // No chunk is empty unless it is the only one, which carries an empty column's dictionary.
  const std::vector<Chunk>& chunks() const { return data_->chunks; }
  // The first row of each chunk, then size().
  const std::vector<size_t>& starts() const { return data_->starts; }
  bool may_have_nulls() const { return data_->may_have_nulls; }

  Column slice(size_t begin, size_t count) const;
  // This column's name and origin on other data.
  Column with_data(TypePtr type, std::vector<Chunk> chunks) const;

  // Calls visit(chunk, first, length, done) for each chunk's share of the rows [begin, begin + count):
  // `length` values from position `first` of the chunk, with `done` rows before them.
  template <class Visit>
  void for_each_span(size_t begin, size_t count, const Visit& visit) const {
    size_t chunk = std::upper_bound(starts().begin(), starts().end(), begin) - starts().begin() - 1;
    for (size_t done = 0; done < count; ++chunk) {
      const size_t length = std::min(count - done, starts()[chunk + 1] - begin - done);
      visit(chunks()[chunk], begin + done - starts()[chunk], length, done);
      done += length;
    }
  }

 private:
  struct Data {
    std::vector<Chunk> chunks;
    std::vector<size_t> starts;
    bool may_have_nulls = false;
  };
  TypePtr type_;
  std::shared_ptr<const Data> data_;
};

struct Table {
  std::vector<Column> columns;
  size_t rows = 0;

  std::vector<std::string> names() const;
  // `whose` names the table in the error: "the left table".
  const Column& column(std::string_view name, std::string_view whose) const;
  Table slice(size_t begin, size_t count) const;
};

// The position of `name`, or a `column-missing` or `column-ambiguous` error.
size_t find_column(std::span<const std::string> names, std::string_view name, std::string_view whose);

// Refuses a table whose positions would not fit a Row.
void check_row_limit(size_t rows);

// The rows of `parts`, which have the same columns, one after another. Nothing is copied.
Table concatenate(std::span<const Table> parts);

// first, first + 1, ... in no memory. It must be gathered before it is read or exported.
Column row_numbers(std::string name, size_t rows, size_t first = 0);

// A one-chunk column over `values`. `validity` is a bitmap, or empty.
template <class T>
Column make_column(std::string name, TypePtr type, Buffer<T> values, Buffer<uint64_t> validity = {}) {
  Chunk chunk{.length = values.bytes() / type->width, .fresh = true};
  chunk.adopt(std::move(validity));
  chunk.adopt(std::move(values));
  return {std::move(name), std::move(type), {std::move(chunk)}};
}

// A string or binary column in the layout of `type`, which has offsets. A view with no data is a null.
Column make_text_column(std::string name, TypePtr type, std::span<const std::string_view> values);

// 0, 1, ... up to `count`.
Buffer<Row> every_row(size_t count);

// The rows below `count` for which holds(row), in order.
template <class Holds>
Buffer<Row> rows_where(size_t count, const Holds& holds) {
  size_t found = 0;
  for (size_t row = 0; row < count; ++row) found += holds(row);
  Buffer<Row> rows(found);
  // Every row is written, and kept by moving on, so nothing branches. The last write may fall in the slack.
  size_t next = 0;
  for (size_t row = 0; row < count; ++row) {
    rows[next] = row;
    next += holds(row);
  }
  return rows;
}

// A bitmap of is_set(i) for each i below `count`.
template <class IsSet>
Buffer<uint64_t> make_bitmap(size_t count, const IsSet& is_set) {
  Buffer<uint64_t> words((count + 63) / 64);
  for (size_t begin = 0; begin < count; begin += 64) {
    uint64_t word = 0;
    for (size_t i = begin; i < std::min(count, begin + 64); ++i) word |= uint64_t{is_set(i)} << (i - begin);
    words[begin / 64] = word;
  }
  return words;
}

}  // namespace condjoin
