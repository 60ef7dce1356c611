#pragma once

#include <cstdint>
#include <string>
#include <string_view>

namespace condjoin {

// Joins Parquet files of one schema into one, so that a library which writes on one thread can encode
// several row groups at once. Pages hold no file positions, so only the footers need rewriting. The files
// must have no page index or Bloom filter, whose positions are not moved.
class ParquetJoiner {
 public:
  // The part of the whole `file` to append to the output.
  std::string_view add(std::string_view file);
  // What ends the output.
  std::string footer() const;

 private:
  std::string first_footer_;
  std::string row_groups_;
  uint64_t row_group_count_ = 0;
  uint64_t rows_ = 0;
  uint64_t written_ = 0;
};

}  // namespace condjoin
