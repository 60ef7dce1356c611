// Answers a join's equalities: it numbers the right rows' combinations of equality keys, and finds the
// number, or group, of each left row.
#pragma once

#include "kernels/integer_table.hpp"
#include "keys/axis.hpp"

namespace condjoin {

// A row's equality keys are the digits of one mixed-radix number. That number is the group itself if the
// possible combinations are few, and is looked up in a hash table if not. So two rows share a group exactly
// if all their keys are equal, and a group may be empty. A row costs O(1) for each equality.
class Groups {
 public:
  // `equalities` is not empty. `groups` gets each right row's group, or kNoGroup if a key is missing.
  // With at most `most_direct` possible numbers, no hash table is built.
  Groups(std::span<const Comparison* const> equalities, size_t rows, uint64_t most_direct, uint32_t* groups);

  size_t count() const { return count_; }
  const Axis& axis(size_t equality) const { return *digits_[equality].axis; }

  // The groups of at most kBlockRows left rows, given a locator on each axis. A row that matches nothing
  // gets kNoGroup or an empty group.
  void find(std::span<const std::unique_ptr<Locator>> locators, size_t begin, size_t count,
            uint32_t* groups) const;

 private:
  struct Digit {
    std::unique_ptr<Axis> axis;
    bool missing_matches;
    uint64_t base;  // how many values the digit can take
    // Where the number would outgrow 64 bits, the part so far, and then this key, are replaced by dense ids.
    std::optional<IntegerTable> earlier_ids, key_ids;
  };

  std::vector<Digit> digits_;
  // The group of each number, unless the numbers are the groups.
  std::optional<IntegerTable> ids_;
  size_t count_ = 1;
};

}  // namespace condjoin
