// Sinks that fold a left row's matches into one value. A run costs O(1) or O(log m), however long it is.
#pragma once

#include <cmath>

#include "index/sweep.hpp"

namespace condjoin {

class Fold : public RoundSink {
 public:
  // Prepares for pieces of the index with these rows. Summaries cost O(m), and pay where matches are many.
  virtual void use_index(std::span<const Row> rows, bool summarize) = 0;
  virtual void add(std::span<const Piece> pieces) = 0;
};

// A monoid folds Values into a State; `neutral` is the value of a missing cell. No operation here takes a
// value back out unless it is exact, so a row's result depends on its own matches alone.

struct Tally {
  using Value = uint32_t;
  using State = uint32_t;
  static constexpr bool kInvertible = true;
  static constexpr Value kNeutral = 0;
  static State lift(Value value) { return value; }
  static State combine(State a, State b) { return a + b; }
};

// 2^31 values of 64 bits cannot overflow it.
struct ExactSum {
  using Value = int64_t;
  using State = Int128;
  static constexpr bool kInvertible = true;
  static constexpr Value kNeutral = 0;
  static State lift(Value value) { return value; }
  static State combine(State a, State b) { return a + b; }
};

// The rounded sum, and the sum of what each rounding lost.
struct FloatSum {
  using Value = double;
  struct State {
    double sum, lost;
    double value() const { return std::isfinite(sum) ? sum + lost : sum; }
  };
  static constexpr bool kInvertible = false;
  static constexpr Value kNeutral = 0;
  static State lift(Value value) { return {value, -0.0}; }
  static State combine(State a, State b) {
    const double sum = a.sum + b.sum, from_b = sum - a.sum;
    return {sum, a.lost + (b.lost + ((a.sum - (sum - from_b)) + (b.sum - from_b)))};
  }
};

// Exact up to 64 bits and a sign. Past that it only remembers that it is too large, until a zero comes.
struct ExactProduct {
  using Value = Int128;
  using State = Int128;
  static constexpr bool kInvertible = false;
  static constexpr Value kNeutral = 1;
  static constexpr Int128 kTooLarge = Int128{1} << 64;
  static State lift(Value value) { return value; }
  static State combine(State a, State b) {
    return __builtin_mul_overflow(a, b, &a) || a > kTooLarge || a < -kTooLarge ? kTooLarge : a;
  }
};

// The exponent is kept apart, so that no order of multiplying overflows on the way.
struct FloatProduct {
  using Value = double;
  struct State {
    double fraction;
    int64_t exponent;
    double value() const {
      return std::ldexp(fraction, static_cast<int>(std::clamp<int64_t>(exponent, -4096, 4096)));
    }
  };
  static constexpr bool kInvertible = false;
  static constexpr Value kNeutral = 1;
  static State lift(Value value) {
    int exponent = 0;
    const double fraction = std::frexp(value, &exponent);
    return {fraction, exponent};
  }
  static State combine(State a, State b) {
    const double fraction = a.fraction * b.fraction;
    const bool small = std::abs(fraction) < 0x1p-256;
    return {small ? fraction * 0x1p256 : fraction, a.exponent + b.exponent - (small ? 256 : 0)};
  }
};

struct LowestRank {
  using Value = uint32_t;
  using State = uint32_t;
  static constexpr bool kInvertible = false;
  static constexpr Value kNeutral = UINT32_MAX;
  static State lift(Value value) { return value; }
  static State combine(State a, State b) { return std::min(a, b); }
};

template <class Monoid>
class FoldOf final : public Fold {
 public:
  using Value = typename Monoid::Value;
  using State = typename Monoid::State;

  // `values` has one for each right row, and must outlive the fold. A Tally without values counts matches.
  FoldOf(const Value* values, size_t left_rows);

  void use_index(std::span<const Row> rows, bool summarize) override;
  void add(std::span<const Piece> pieces) override;
  void add_round(const Round& round) override;
  void add_listed(std::span<const Piece> pieces, const Row* rows) override;

  Buffer<State> totals;  // by left row

 private:
  State of_row(Row row) const;
  State of_run(size_t begin, size_t end) const;

  const Value* values_;
  const Row* rows_ = nullptr;
  Buffer<Value> ordered_;
  // Sums of the prefixes if the monoid is invertible, and otherwise a binary tree over blocks of values.
  Buffer<State> summary_;
};

}  // namespace condjoin
