// Reading the Arrow C stream interface. With export.hpp, it is written here and not taken from Arrow's C++
// library so that any producer's memory is used in place, with no tie to one version of that library.
#pragma once

#include <optional>

#include "arrow/column.hpp"
#include "condjoin/arrow_abi.hpp"

namespace condjoin {

// Owns one struct of the Arrow C interface and releases it.
template <class Struct>
struct Owned : Struct {
  Owned() : Struct{} {}
  // Moves from `source`, as the interface defines a move.
  explicit Owned(Struct* source) : Struct(*source) { source->release = nullptr; }
  Owned(const Owned&) = delete;
  Owned& operator=(const Owned&) = delete;
  ~Owned() {
    if (this->release) this->release(this);
  }
};

// Takes over a stream and reads it without copying. A stream that is not of structs gives one column.
class StreamReader {
 public:
  explicit StreamReader(ArrowArrayStream* stream);

  // The columns, with no rows.
  Table empty_table() const;
  std::optional<Table> next();
  Table read_all();

 private:
  void check(int status);
  // Appends the next batch to `chunks`, which has a list for each column, and returns its length.
  std::optional<size_t> read_batch(std::vector<std::vector<Chunk>>& chunks);
  Table make_table(std::vector<std::vector<Chunk>> chunks, size_t rows) const;

  Owned<ArrowArrayStream> stream_;
  TypePtr batch_type_;
  std::vector<Field> fields_;
  bool ended_ = false;
};

}  // namespace condjoin
