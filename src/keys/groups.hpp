#pragma once

#include "kernels/integer_table.hpp"
#include "keys/axis.hpp"

namespace condjoin {

// Numbers the combinations of equality keys on the right. Keys are digits of one number, which is the group
// itself if the combinations are few, and is looked up in a hash table if not.
class Groups {
 public:
  // `equalities` is not empty. `groups` gets each right row's group, or kNoGroup if a key is missing.
  // Numbers below `most_direct` are the groups themselves.
  Groups(std::span<const Comparison* const> equalities, size_t rows, uint64_t most_direct, uint32_t* groups);

  size_t count() const { return count_; }
  const Axis& axis(size_t equality) const { return *digits_[equality].axis; }

  // The groups of at most kBlockRows left rows, given a locator on each axis.
  void find(std::span<const std::unique_ptr<Locator>> locators, size_t begin, size_t count,
            uint32_t* groups) const;

 private:
  struct Digit {
    std::unique_ptr<Axis> axis;
    bool missing_matches;
    uint64_t base;
    // Where the number would outgrow 64 bits, the part so far, and then this key, are replaced by dense ids.
    std::optional<IntegerTable> earlier_ids, key_ids;
  };

  std::vector<Digit> digits_;
  std::optional<IntegerTable> ids_;
  size_t count_ = 1;
};

}  // namespace condjoin
