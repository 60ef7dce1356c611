// Finds a type under which every cell of a text column would be written back exactly as it is. Each cell
// strikes out the candidates that would change it.
#pragma once

#include <bitset>

#include "arrow/column.hpp"

namespace condjoin {

class LosslessType {
 public:
  // Null if there is none, or no cell to go by.
  TypePtr type() const;

  void add(const Column& text);
  void add_cell(std::string_view cell);
  void merge(const LosslessType& later);

 private:
  // In order of preference.
  enum Candidate : size_t { kInteger, kFloat, kBoolean, kDate, kTimestamp, kCandidates };

  bool has_cells_ = false;
  std::bitset<kCandidates> candidates_ = std::bitset<kCandidates>().set();
};

}  // namespace condjoin
