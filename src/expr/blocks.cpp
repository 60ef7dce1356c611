#include "expr/blocks.hpp"

#include <cmath>
#include <functional>

namespace condjoin {
namespace {

using Width = ExactBlock::Width;

// The largest powers of two that the signed types hold.
constexpr size_t kNarrowBits = 62;
constexpr size_t kWideBits = 126;

template <class Use>
void with_comparator(Op op, const Use& use) {
  switch (op) {
    case Op::eq:
      return use(std::equal_to());
    case Op::ne:
      return use(std::not_equal_to());
    case Op::lt:
      return use(std::less());
    case Op::le:
      return use(std::less_equal());
    case Op::gt:
      return use(std::greater());
    case Op::ge:
      return use(std::greater_equal());
  }
}

// Corrects the flags of the rows where a value is missing or infinite.
void flag_by_states(const uint8_t* a, Op op, const uint8_t* b, size_t count, uint8_t* flags) {
  // -1 for -inf, 1 for inf and 0 otherwise, which orders any pair that has an infinity.
  const auto height = [](uint8_t state) {
    return int8_t(int8_t{state == kHighest} - int8_t{state == kLowest});
  };
  with_comparator(op, [&](auto holds) {
    for (size_t i = 0; i < count; ++i) {
      const uint8_t both_finite = (a[i] | b[i]) == kFinite, present = (a[i] != kMissing) & (b[i] != kMissing);
      flags[i] = present & (both_finite ? flags[i] : uint8_t{holds(height(a[i]), height(b[i]))});
    }
  });
}

void match_widths(ExactBlock& a, ExactBlock& b, size_t count) {
  a.widen(b.width, count);
  b.widen(a.width, count);
}

template <class T>
void copy_flagged(T* out, const T* other, size_t count, const uint8_t* flags) {
  for (size_t i = 0; i < count; ++i) {
    if constexpr (std::is_same_v<T, int64_t>) {
      // Flags come at random, so they are masked and not branched on.
      out[i] ^= (out[i] ^ other[i]) & -int64_t{flags[i]};
    } else {
      out[i] = flags[i] ? other[i] : out[i];
    }
  }
}

}  // namespace

void ExactBlock::reset(size_t count, State state) {
  width = Width::narrow;
  all_finite = state == kFinite;
  std::fill_n(narrow, count, 0);
  if (!all_finite) std::fill_n(states, count, state);
}

void ExactBlock::spell_out_states(size_t count) {
  if (all_finite) std::fill_n(states, count, kFinite);
  all_finite = false;
}

void ExactBlock::set(size_t i, const BigInt& value, size_t count) {
  make_room(magnitude_bits(value), count);
  edit([&]<class Int>(Int* out) { out[i] = narrowed<Int>(value); });
}

size_t ExactBlock::bits(size_t count) const {
  if (width == Width::big) return kWideBits + 1;
  // A negative value counts by its complement, which is one less than its magnitude.
  if (width == Width::narrow) {
    uint64_t seen = 0;
    for (size_t i = 0; i < count; ++i) seen |= narrow[i] ^ (narrow[i] >> 63);
    return std::bit_width(seen);
  }
  UInt128 seen = 0;
  for (size_t i = 0; i < count; ++i) seen |= wide[i] ^ (wide[i] >> 127);
  return 64 + std::bit_width(static_cast<uint64_t>(seen >> 64));
}

void ExactBlock::make_room(size_t bits, size_t count) {
  if (bits > kNarrowBits) widen(bits > kWideBits ? Width::big : Width::wide, count);
}

void ExactBlock::widen(Width least, size_t count) {
  if (least == Width::narrow || least == width || width == Width::big) return;
  if (width == Width::narrow) std::copy_n(narrow, count, wide);
  if (least == Width::big) big.assign(wide, wide + count);
  width = least;
}

void ExactBlock::shrink(size_t count) {
  if (width == Width::big) {
    if (!std::all_of(big.data(), big.data() + count,
                     [](const BigInt& value) { return magnitude_bits(value) <= kWideBits; })) {
      return;
    }
    for (size_t i = 0; i < count; ++i) wide[i] = wrap(big[i]);
    width = Width::wide;
  }
  if (width == Width::narrow) return;
  bool fits = true;
  for (size_t i = 0; i < count; ++i) {
    narrow[i] = static_cast<int64_t>(wide[i]);
    fits &= narrow[i] == wide[i];
  }
  if (fits) width = Width::narrow;
}

void flag_missing(const ExactBlock& block, size_t count, uint8_t* flags) {
  if (block.all_finite) return void(std::fill_n(flags, count, 0));
  for (size_t i = 0; i < count; ++i) flags[i] = block.states[i] == kMissing;
}

void flag_missing(const RealBlock& block, size_t count, uint8_t* flags) {
  for (size_t i = 0; i < count; ++i) flags[i] = std::isnan(block.values[i]);
}

void flag_missing(const StringBlock& block, size_t count, uint8_t* flags) {
  for (size_t i = 0; i < count; ++i) flags[i] = block.states[i] == kMissing;
}

void flag_holding(ExactBlock& a, Op op, ExactBlock& b, size_t count, uint8_t* flags) {
  match_widths(a, b, count);
  a.edit([&]<class Int>(const Int* first) {
    const Int* second = b.ticks<Int>();
    with_comparator(op, [=](auto holds) {
      for (size_t i = 0; i < count; ++i) flags[i] = holds(first[i], second[i]);
    });
  });
  if (a.all_finite && b.all_finite) return;
  a.spell_out_states(count);
  b.spell_out_states(count);
  flag_by_states(a.states, op, b.states, count, flags);
}

void flag_holding(RealBlock& a, Op op, RealBlock& b, size_t count, uint8_t* flags) {
  if (op == Op::ne) {
    for (size_t i = 0; i < count; ++i) flags[i] = std::islessgreater(a.values[i], b.values[i]);
    return;
  }
  with_comparator(op, [=, first = a.values, second = b.values](auto holds) {
    for (size_t i = 0; i < count; ++i) flags[i] = holds(first[i], second[i]);
  });
}

void flag_holding(StringBlock& a, Op op, StringBlock& b, size_t count, uint8_t* flags) {
  with_comparator(op, [&](auto holds) {
    for (size_t i = 0; i < count; ++i) flags[i] = holds(a.texts[i], b.texts[i]);
  });
  flag_by_states(a.states, op, b.states, count, flags);
}

void take_flagged(ExactBlock& out, ExactBlock& other, size_t count, const uint8_t* flags) {
  match_widths(out, other, count);
  out.edit([&]<class Int>(Int* ticks) { copy_flagged(ticks, other.ticks<Int>(), count, flags); });
  if (out.all_finite && other.all_finite) return;
  out.spell_out_states(count);
  other.spell_out_states(count);
  copy_flagged(out.states, other.states, count, flags);
}

void take_flagged(RealBlock& out, RealBlock& other, size_t count, const uint8_t* flags) {
  for (size_t i = 0; i < count; ++i) {
    const auto own = std::bit_cast<uint64_t>(out.values[i]), taken = std::bit_cast<uint64_t>(other.values[i]);
    // Selects without a branch: a negated flag is all ones or all zeros.
    out.values[i] = std::bit_cast<double>(own ^ ((own ^ taken) & -uint64_t{flags[i]}));
  }
}

void take_flagged(StringBlock& out, StringBlock& other, size_t count, const uint8_t* flags) {
  copy_flagged(out.texts, other.texts, count, flags);
  copy_flagged(out.states, other.states, count, flags);
  std::ranges::move(other.bytes, std::back_inserter(out.bytes));
  other.bytes.clear();
}

}  // namespace condjoin
