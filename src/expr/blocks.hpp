// Expressions are evaluated a block at a time: up to kBlockRows rows or pairs, which stay in the first cache.
// There is a kind of block for each domain, and all have the same few operations.
#pragma once

#include <cmath>
#include <memory>
#include <string_view>
#include <vector>

#include "base/block.hpp"
#include "base/exact_number.hpp"
#include "expr/tree.hpp"

namespace condjoin {

// The rows of one block: a stretch, or the pairs (left[i], right[i]).
struct RowBlock {
  size_t begin = 0;
  size_t count = 0;
  const Row* left = nullptr;
  const Row* right = nullptr;
  bool is_padding = false;  // the row that an outer join adds, in which every column is null
};

// Every ordered type has the two infinities.
enum State : uint8_t { kFinite, kMissing, kLowest, kHighest };

inline State state_of(double value) {
  if (std::isfinite(value)) return kFinite;
  if (std::isnan(value)) return kMissing;
  return value < 0 ? kLowest : kHighest;
}

// The double that stands for a state other than kFinite.
inline double double_of(State state) {
  if (state == kMissing) return NAN;
  return state == kLowest ? -INFINITY : INFINITY;
}

// Whole numbers of ticks, in an array that is wide enough for all of them. Values that are not finite are 0.
struct ExactBlock {
  enum class Width { narrow, wide, big };
  Width width;
  bool all_finite;
  alignas(64) int64_t narrow[kBlockRows];
  Int128 wide[kBlockRows];
  std::vector<BigInt> big;
  uint8_t states[kBlockRows];  // not set if all_finite

  State state(size_t i) const { return all_finite ? kFinite : State{states[i]}; }

  // Calls use(ticks) with the array that is in use.
  template <class Use>
  void visit(const Use& use) const {
    width == Width::narrow ? use(narrow) : width == Width::wide ? use(wide) : use(big.data());
  }
  template <class Use>
  void edit(const Use& use) {
    width == Width::narrow ? use(narrow) : width == Width::wide ? use(wide) : use(big.data());
  }
  template <class Int>
  Int* ticks() {
    if constexpr (std::is_same_v<Int, int64_t>) {
      return narrow;
    } else if constexpr (std::is_same_v<Int, Int128>) {
      return wide;
    } else {
      return big.data();
    }
  }

  // Makes every row narrow and 0, in this state.
  void reset(size_t count, State state = kFinite);
  // Sets `states` even if all are finite, so that some can be changed.
  void spell_out_states(size_t count);
  void set(size_t i, const BigInt& value, size_t count);
  // No magnitude is above 2 to this power. Of a big block, it says only that it is big.
  size_t bits(size_t count) const;
  // Widens the array, if need be, for magnitudes up to 2^bits.
  void make_room(size_t bits, size_t count);
  void widen(Width least, size_t count);
  // Goes back to the narrow array if all values fit.
  void shrink(size_t count);
};

// A missing value is NaN.
struct RealBlock {
  alignas(64) double values[kBlockRows];
};

// A text that is not finite is empty.
struct StringBlock {
  std::string_view texts[kBlockRows];
  uint8_t states[kBlockRows];
  // The bytes of computed texts. Others point into their columns.
  std::vector<Buffer<char>> bytes;
};

// A block for a step's own use. Blocks are too large for the stack of a deep tree, so each thread reuses
// some.
template <class Block>
class Scratch {
 public:
  Scratch() {
    if (spare().empty()) spare().push_back(std::make_unique<Block>());
    // The destructor must not allocate.
    spare().reserve(kMostSpare);
    block_ = std::move(spare().back());
    spare().pop_back();
  }
  ~Scratch() {
    if constexpr (std::is_same_v<Block, StringBlock>) block_->bytes.clear();
    if (spare().size() < kMostSpare) spare().push_back(std::move(block_));
  }
  Scratch(const Scratch&) = delete;
  Scratch& operator=(const Scratch&) = delete;

  Block& operator*() const { return *block_; }
  Block* operator->() const { return block_.get(); }

 private:
  static constexpr size_t kMostSpare = 16;
  static std::vector<std::unique_ptr<Block>>& spare() {
    thread_local std::vector<std::unique_ptr<Block>> blocks;
    return blocks;
  }

  std::unique_ptr<Block> block_;
};

// `value` fits Int.
template <class Int>
Int narrowed(const BigInt& value) {
  if constexpr (std::is_same_v<Int, BigInt>) {
    return value;
  } else {
    return static_cast<Int>(wrap(value));
  }
}

// Each flag is 1 for a missing value, and 0 for the others.
void flag_missing(const ExactBlock& block, size_t count, uint8_t* flags);
void flag_missing(const RealBlock& block, size_t count, uint8_t* flags);
void flag_missing(const StringBlock& block, size_t count, uint8_t* flags);

// Each flag is 1 where `a op b` is true, which it never is of a missing value. Ticks are in one unit.
void flag_holding(ExactBlock& a, Op op, ExactBlock& b, size_t count, uint8_t* flags);
void flag_holding(RealBlock& a, Op op, RealBlock& b, size_t count, uint8_t* flags);
void flag_holding(StringBlock& a, Op op, StringBlock& b, size_t count, uint8_t* flags);

// Replaces the flagged values of `out` by those of `other`, which is used up.
void take_flagged(ExactBlock& out, ExactBlock& other, size_t count, const uint8_t* flags);
void take_flagged(RealBlock& out, RealBlock& other, size_t count, const uint8_t* flags);
void take_flagged(StringBlock& out, StringBlock& other, size_t count, const uint8_t* flags);

}  // namespace condjoin
