#include "keys/values.hpp"

#include "arrow/read.hpp"
#include "kernels/dictionary.hpp"

namespace condjoin {
namespace {

using Width = ExactBlock::Width;

BigInt big_at(const Type& type, const Chunk& chunk, size_t i) {
  const auto* bytes = static_cast<const uint8_t*>(chunk.buffers[1]) + (chunk.offset + i) * type.width;
  BigInt value;
  import_bits(value, bytes, bytes + type.width, 8, false);
  const bool negative = type.kind != Kind::unsigned_integer && bytes[type.width - 1] >= 0x80;
  return negative ? value - (BigInt(1) << (8 * type.width)) : value;
}

// The stored integers, whatever lies under the nulls. Int is wide enough for the type.
template <class Int>
void load_ticks(const Column& column, size_t begin, size_t count, Int* out) {
  const Type& type = column.type();
  column.for_each_span(begin, count, [&](const Chunk& chunk, size_t first, size_t length, size_t done) {
    const void* values = chunk.buffers[1];
    const size_t from = chunk.offset + first;
    const auto copy = [&]<class Stored>(Stored) {
      if constexpr (std::is_same_v<Stored, Int>) {
        std::memcpy(static_cast<void*>(out + done), static_cast<const char*>(values) + from * sizeof(Int),
                    length * sizeof(Int));
      } else {
        for (size_t i = 0; i < length; ++i)
          out[done + i] = static_cast<Int>(load_at<Stored>(values, from + i));
      }
    };
    if (type.layout == Layout::bits) {
      for (size_t i = 0; i < length; ++i) out[done + i] = int{bit_at(values, from + i)};
    } else if (type.width <= 8) {
      visit_integer_storage(type, copy);
    } else if constexpr (std::is_same_v<Int, BigInt>) {
      for (size_t i = 0; i < length; ++i) out[done + i] = big_at(type, chunk, first + i);
    } else {
      copy(Int128{});
    }
  });
}

// Calls use(plain column, begin) for the rows, decoding them first if they are in a dictionary.
template <class Use>
void with_plain(const Column& column, size_t begin, size_t count, const Use& use) {
  column.type().labels ? use(decode_dictionary(column.slice(begin, count)), 0) : use(column, begin);
}

size_t stored_bits(const Type& type) {
  return type.layout == Layout::bits ? 1 : 8 * type.width - (type.kind != Kind::unsigned_integer);
}

State flipped(State state, bool subtracted) {
  return !subtracted || state < kLowest ? state : state == kLowest ? kHighest : kLowest;
}

// The state of a sum: opposite infinities have no value.
uint8_t combine(uint8_t a, uint8_t b) {
  return a == kFinite || a == b ? b : b == kFinite ? a : uint8_t{kMissing};
}

template <class Int>
Int narrowed(const BigInt& value) {
  if constexpr (std::is_same_v<Int, BigInt>) {
    return value;
  } else {
    return static_cast<Int>(wrap(value));
  }
}

// Reads one summand's ticks. `states` is set only if the result is false, which means not all are finite.
template <class Int>
bool read_summand(const Summand& summand, size_t begin, size_t count, Int* out, uint8_t* states) {
  bool has_nulls = true;
  if (summand.column) {
    with_plain(*summand.column, begin, count, [&](const Column& column, size_t from) {
      load_ticks(column, from, count, out);
      has_nulls = column.may_have_nulls();
      if (has_nulls) read_nulls(column, from, count, states);
    });
  } else {
    std::fill_n(out, count, 0);
    std::fill_n(states, count, 1);
  }
  if (summand.factor != 1) {
    const auto factor = narrowed<Int>(summand.factor);
    for (size_t i = 0; i < count; ++i) out[i] *= factor;
  }
  if (!has_nulls) return true;
  const auto fallback = narrowed<Int>(summand.fallback_ticks);
  const State state = flipped(summand.fallback.state, summand.subtracted);
  for (size_t i = 0; i < count; ++i) {
    if constexpr (std::is_same_v<Int, BigInt>) {
      if (states[i]) out[i] = fallback;
    } else {
      out[i] ^= (out[i] ^ fallback) & -Int{states[i]};
    }
  }
  for (size_t i = 0; i < count; ++i) states[i] *= state;
  return state == kFinite;
}

template <class Int>
void read_sum(const Values& values, size_t begin, size_t count, Int* out, ExactBlock& block) {
  block.all_finite = true;
  if (values.summands.empty()) return (void)std::fill_n(out, count, 0);
  block.all_finite = read_summand(values.summands[0], begin, count, out, block.states);
  if (values.summands.size() == 1) return;
  std::vector<Int> part(count);
  uint8_t states[kBlockRows];
  for (const Summand& summand : std::span(values.summands).subspan(1)) {
    const bool finite = read_summand(summand, begin, count, part.data(), states);
    for (size_t i = 0; i < count; ++i) out[i] += part[i];
    if (finite) continue;
    for (size_t i = 0; i < count; ++i) block.states[i] = combine(block.state(i), states[i]);
    block.all_finite = false;
  }
  for (size_t i = 0; !block.all_finite && i < count; ++i) {
    if (block.states[i] != kFinite) out[i] = 0;
  }
}

Width width_of(const Values& values) {
  size_t bits = 0;
  for (const Summand& summand : values.summands) {
    const size_t scaling = summand.factor == 1 ? 0 : magnitude_bits(summand.factor);
    bits = std::max({bits, (summand.column ? stored_bits(summand.column->type().values()) : 0) + scaling,
                     magnitude_bits(summand.fallback_ticks)});
  }
  bits += values.summands.empty() ? 0 : std::bit_width(values.summands.size() - 1);
  return bits < 64 ? Width::narrow : bits < 128 ? Width::wide : Width::big;
}

// An exact column in a float expression: each value becomes the nearest double.
void read_rounded(const Column& column, size_t begin, size_t count, double* out) {
  Values exact{.summands = {{column}}};
  ExactBlock block;
  exact.read_exact(begin, count, block);
  const Affine scale(unit_of(column.type().values()), 0);
  block.visit([&](const auto* ticks) {
    for (size_t i = 0; i < count; ++i) {
      const double value = scale.apply(ticks[i], [](const auto& top, const auto& bottom) {
        if (bottom == 1 && top > INT64_MIN && top < INT64_MAX)
          return static_cast<double>(static_cast<int64_t>(top));
        constexpr int64_t kExact = int64_t{1} << 53;
        if (top > -kExact && top < kExact && bottom < kExact)
          return static_cast<double>(top) / static_cast<double>(bottom);
        return static_cast<double>(Rational(BigInt(top), BigInt(bottom)));
      });
      out[i] = block.state(i) == kFinite ? value : NAN;
    }
  });
}

void read_real_summand(const Summand& summand, size_t begin, size_t count, double* out) {
  if (!summand.column) {
    std::fill_n(out, count, summand.fallback_real);
  } else if (summand.column->type().values().kind == Kind::floating) {
    with_plain(*summand.column, begin, count,
               [&](const Column& column, size_t from) { read_floats(column, from, count, out); });
  } else {
    read_rounded(*summand.column, begin, count, out);
  }
  if (summand.column && summand.fallback.state != kMissing) {
    for (size_t i = 0; i < count; ++i) out[i] = std::isnan(out[i]) ? summand.fallback_real : out[i];
  }
  for (size_t i = 0; summand.subtracted && i < count; ++i) out[i] = -out[i];
}

}  // namespace

void Values::read_exact(size_t begin, size_t count, ExactBlock& out) const {
  out.width = width_of(*this);
  if (out.width == Width::narrow) return read_sum(*this, begin, count, out.narrow, out);
  if (out.width == Width::big) {
    out.big.resize(count);
    return read_sum(*this, begin, count, out.big.data(), out);
  }
  read_sum(*this, begin, count, out.wide, out);
  bool fits = true;
  for (size_t i = 0; i < count; ++i)
    fits &= (out.narrow[i] = static_cast<int64_t>(out.wide[i])) == out.wide[i];
  if (fits) out.width = Width::narrow;
}

void Values::read_real(size_t begin, size_t count, double* out) const {
  read_real_summand(summands[0], begin, count, out);
  double part[kBlockRows];
  for (const Summand& summand : std::span(summands).subspan(1)) {
    read_real_summand(summand, begin, count, part);
    for (size_t i = 0; i < count; ++i) out[i] += part[i];
    for (size_t i = 0; summand.precision < 53 && i < count; ++i)
      out[i] = round_to_precision(out[i], summand.precision);
  }
}

void Values::read_text(size_t begin, size_t count, std::string_view* out, uint8_t* states) const {
  const Summand& only = summands[0];
  if (only.column) condjoin::read_text(*only.column, begin, count, out);
  for (size_t i = 0; i < count; ++i) {
    const bool missing = !only.column || !out[i].data();
    states[i] = missing ? only.fallback.state : kFinite;
    if (missing) out[i] = only.fallback.text;
  }
}

Rational unit_of(const Type& type) {
  return type.tick_ns ? Rational(type.tick_ns) : power_of_ten(-type.scale);
}

double round_to_precision(double value, int precision) {
  if (precision == 53 || !std::isfinite(value) || value == 0) return value;
  if (precision == 24) return static_cast<float>(value);
  const int last_place = std::max(std::ilogb(value), -14) - 10;
  const double rounded = std::ldexp(std::nearbyint(std::ldexp(value, -last_place)), last_place);
  return std::abs(rounded) > 65504 ? std::copysign(INFINITY, value) : rounded;
}

}  // namespace condjoin
