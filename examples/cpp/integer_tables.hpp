// Tables of int64 columns as Arrow C streams, so that the example needs no Arrow library. A real program gets
// its streams from Arrow C++, nanoarrow, DuckDB or an ADBC driver.
#pragma once

#include <condjoin/arrow_abi.hpp>
#include <iostream>
#include <stdexcept>
#include <string>
#include <utility>
#include <vector>

// The streams point into the table, which must outlive them and any result made from them.
class IntegerTable {
 public:
  using Columns = std::vector<std::pair<std::string, std::vector<int64_t>>>;

  explicit IntegerTable(Columns columns) : columns_(std::move(columns)), parts_(columns_.size()) {
    for (size_t i = 0; i < columns_.size(); ++i) {
      const auto& [name, values] = columns_[i];
      Part& part = parts_[i];
      part.buffers[1] = values.data();
      part.schema = {.format = "l", .name = name.c_str(), .release = release<ArrowSchema>};
      part.array = {.length = std::ssize(values),
                    .n_buffers = 2,
                    .buffers = part.buffers,
                    .release = release<ArrowArray>};
      schemas_.push_back(&part.schema);
      arrays_.push_back(&part.array);
    }
  }

  // A stream of one batch, valid until the next call.
  ArrowArrayStream* stream() {
    consumed_ = false;
    stream_ = {get_schema, get_next, [](ArrowArrayStream*) -> const char* { return nullptr; },
               release<ArrowArrayStream>, this};
    return &stream_;
  }

 private:
  struct Part {
    const void* buffers[2] = {};
    ArrowSchema schema;
    ArrowArray array;
  };

  template <class Struct>
  static void release(Struct* released) {
    released->release = nullptr;
  }

  static int get_schema(ArrowArrayStream* stream, ArrowSchema* out) {
    auto& table = *static_cast<IntegerTable*>(stream->private_data);
    *out = {.format = "+s",
            .n_children = std::ssize(table.schemas_),
            .children = table.schemas_.data(),
            .release = release<ArrowSchema>};
    return 0;
  }

  static int get_next(ArrowArrayStream* stream, ArrowArray* out) {
    auto& table = *static_cast<IntegerTable*>(stream->private_data);
    *out = {.length = table.arrays_[0]->length,
            .n_buffers = 1,
            .n_children = std::ssize(table.arrays_),
            .buffers = &table.no_bitmap_,
            .children = table.arrays_.data(),
            .release = std::exchange(table.consumed_, true) ? nullptr : release<ArrowArray>};
    return 0;
  }

  Columns columns_;
  std::vector<Part> parts_;
  std::vector<ArrowSchema*> schemas_;
  std::vector<ArrowArray*> arrays_;
  const void* no_bitmap_ = nullptr;
  ArrowArrayStream stream_{};
  bool consumed_ = false;
};

// Prints a stream of int64 columns without nulls, and releases it.
inline void print(ArrowArrayStream stream) {
  const auto check = [&](int status) {
    if (status != 0) throw std::runtime_error("The stream failed.");
  };
  ArrowSchema schema;
  check(stream.get_schema(&stream, &schema));
  for (int64_t i = 0; i < schema.n_children; ++i) std::cout << (i ? " " : "") << schema.children[i]->name;
  std::cout << '\n';
  schema.release(&schema);
  for (ArrowArray batch; check(stream.get_next(&stream, &batch)), batch.release; batch.release(&batch)) {
    for (int64_t row = 0; row < batch.length; ++row) {
      for (int64_t i = 0; i < batch.n_children; ++i) {
        const ArrowArray& column = *batch.children[i];
        std::cout << (i ? " " : "") << static_cast<const int64_t*>(column.buffers[1])[column.offset + row];
      }
      std::cout << '\n';
    }
  }
  stream.release(&stream);
}
