// A number stands for its remainder modulo the prime 2^61 - 1. Remainders respect sums, products and
// quotients, so ticks * unit + constant and mantissa * 2^exponent agree whenever they are the same number.
#include "partition/key_hash.hpp"

#define XXH_INLINE_ALL
#include <xxhash.h>

#include <cmath>
#include <limits>

#include "base/floor_division.hpp"
#include "expr/values.hpp"
#include "keys/right_keys.hpp"
#include "keys/row_test.hpp"

namespace condjoin {
namespace {

constexpr int kPrimeBits = 61;
constexpr int64_t kPrime = (int64_t{1} << kPrimeBits) - 1;

// Missing values and infinities get codes that no remainder has.
constexpr uint64_t code_of(State state) { return kPrime + state; }

// Modulo the prime. 2^61 leaves the remainder 1, so the high bits are added to the low ones.
uint64_t multiply(uint64_t a, uint64_t b) {
  const UInt128 product = UInt128{a} * b;
  return (static_cast<uint64_t>(product & kPrime) + static_cast<uint64_t>(product >> kPrimeBits)) % kPrime;
}

template <class Int>
uint64_t residue(const Int& value) {
  const auto rest = static_cast<int64_t>(value % kPrime);
  return rest < 0 ? rest + kPrime : rest;
}

// Dividing is multiplying by denominator^(prime - 2), by Fermat's little theorem, with repeated squaring.
// The prime does not divide the denominator, unless a condition divides by that very number.
uint64_t residue(const Rational& value) {
  uint64_t result = residue<BigInt>(numerator(value)), power = residue<BigInt>(denominator(value));
  for (uint64_t exponent = kPrime - 2; exponent > 0; exponent >>= 1, power = multiply(power, power)) {
    if (exponent & 1) result = multiply(result, power);
  }
  return result;
}

uint64_t code_of(double value) {
  if (!std::isfinite(value)) return code_of(state_of(value));
  constexpr int kMantissaBits = std::numeric_limits<double>::digits;
  constexpr auto kMantissaScale = static_cast<double>(int64_t{1} << kMantissaBits);
  int exponent = 0;
  const auto mantissa = static_cast<int64_t>(std::frexp(value, &exponent) * kMantissaScale);
  // Powers of two repeat every 61, so a negative exponent becomes one from 0 to 60.
  const int64_t shift = floor_remainder(exponent - kMantissaBits, kPrimeBits);
  return multiply(residue(mantissa), uint64_t{1} << shift);
}

// One side of one equality.
class KeyCoder {
 public:
  KeyCoder(ValuesPtr values, bool missing_matches)
      : values_(std::move(values)),
        unit_(residue(values_->unit)),
        constant_(residue(values_->constant)),
        missing_matches_(missing_matches) {}

  // Mixes the keys of at most kBlockRows rows into their hashes, and marks the rows that lack one.
  void mix(size_t begin, size_t count, uint64_t* hashes, uint32_t* groups) const {
    uint64_t codes[kBlockRows];
    read(begin, count, codes);
    for (size_t i = 0; i < count; ++i) {
      // The top bit stays clear, so that no hash is kNoHash.
      hashes[i] = XXH3_64bits_withSeed(&codes[i], sizeof(uint64_t), hashes[i]) >> 1;
      if (codes[i] == code_of(kMissing) && !missing_matches_) groups[i] = kNoGroup;
    }
  }

 private:
  void read(size_t begin, size_t count, uint64_t* codes) const {
    if (values_->domain == Domain::text) return read_text(begin, count, codes);
    if (values_->domain == Domain::exact) return read_exact(begin, count, codes);
    double reals[kBlockRows];
    values_->read_real(begin, count, reals);
    for (size_t i = 0; i < count; ++i) codes[i] = code_of(reals[i]);
  }

  void read_exact(size_t begin, size_t count, uint64_t* codes) const {
    ExactBlock block;
    values_->read_exact(begin, count, block);
    block.visit([&]<class Int>(const Int* ticks) {
      for (size_t i = 0; i < count; ++i) {
        codes[i] = block.state(i) == kFinite ? (multiply(residue<Int>(ticks[i]), unit_) + constant_) % kPrime
                                             : code_of(block.state(i));
      }
    });
  }

  void read_text(size_t begin, size_t count, uint64_t* codes) const {
    const Scratch<StringBlock> block;
    values_->read({begin, count}, *block);
    for (size_t i = 0; i < count; ++i) {
      const std::string_view text = block->texts[i];
      const State state{block->states[i]};
      codes[i] = state == kFinite ? XXH3_64bits(text.data(), text.size()) % kPrime : code_of(state);
    }
  }

  ValuesPtr values_;
  uint64_t unit_, constant_;
  bool missing_matches_;
};

}  // namespace

Buffer<uint64_t> hash_keys(const Conditions& conditions, Side side, const Table& rows, const Table& partner) {
  const bool is_left = side == Side::left;
  std::vector<KeyCoder> coders;
  std::vector<RowTest> tests;
  for (const Comparison& comparison :
       bind_conditions(conditions, is_left ? rows : partner, is_left ? partner : rows)) {
    if (comparison.only_side == side) tests.emplace_back(comparison);
    if (is_group_key(comparison))
      coders.emplace_back(is_left ? comparison.bound : comparison.subject,
                          comparison.missing_matches_missing);
  }
  Buffer<uint64_t> hashes(rows.rows, 0);
  parallel_blocks(rows.rows, [&](size_t begin, size_t count) {
    uint32_t groups[kBlockRows] = {};
    for (const KeyCoder& coder : coders) coder.mix(begin, count, &hashes[begin], groups);
    for (const RowTest& test : tests) test.apply(begin, count, groups);
    for (size_t i = 0; i < count; ++i) {
      if (groups[i] == kNoGroup) hashes[begin + i] = kNoHash;
    }
  });
  return hashes;
}

}  // namespace condjoin
