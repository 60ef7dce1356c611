#pragma once

#include "keys/text_table.hpp"

namespace condjoin {

// A list of identifiers, hashed once. Immutable, so filters and threads can share it.
class KeySet {
 public:
  // Strings match a cell's text form, and values of other types match by value. Nulls are left out.
  explicit KeySet(const Column& values) : text_(values, nullptr) {}

  // The number of distinct identifiers.
  size_t size() const { return text_.size(); }

 private:
  TextTable text_;
};

}  // namespace condjoin
