#pragma once

#include "aggregate/aggregate.hpp"
#include "arrow/column.hpp"
#include "expr/condition.hpp"

namespace condjoin {

enum class How { inner, left, right, outer, semi, anti };

// How many matches a row of each side may have.
struct Validate {
  bool one_per_left_row = false;
  bool one_per_right_row = false;
};

// Each throws `option-invalid`.
How parse_how(std::string_view text);
Validate parse_validate(std::string_view text);

struct JoinOptions {
  How how = How::inner;
  Keep keep;
  std::string suffix = "_right";
  bool indicator = false;
  bool positions = false;
  Validate validate;
  std::optional<uint64_t> max_rows;

  bool pads_right() const { return how == How::left || how == How::outer; }
  bool pads_left() const { return how == How::right || how == How::outer; }
  bool left_only() const { return how == How::semi || how == How::anti; }
};

// One side of a join. `keys` has the columns that are compared, ranked or aggregated; `payload` has those of
// the result, which need only be gathered. They have the same rows.
struct Input {
  Table keys;
  Table payload;

  size_t rows() const { return keys.rows; }
  Input slice(size_t begin, size_t count) const {
    return {keys.slice(begin, count), payload.slice(begin, count)};
  }
};

}  // namespace condjoin
