#include "expr/evaluate.hpp"

#include <atomic>
#include <cmath>

#include "base/error.hpp"
#include "base/time_text.hpp"
#include "expr/binder.hpp"
#include "expr/cell_test.hpp"
#include "expr/real_math.hpp"

namespace condjoin {
namespace {

using BlockOf = std::function<RowBlock(size_t, size_t)>;

// Blocks start at multiples of 64, so threads write whole words of it.
class Validity {
 public:
  explicit Validity(size_t rows) : words_(ceil_div(rows, 64)) {}

  template <class Block>
  void record(const Block& block, size_t begin, size_t count) {
    uint8_t missing[kBlockRows];
    flag_missing(block, count, missing);
    uint64_t* words = &words_[begin / 64];
    set_rows(count, words);
    if (!std::memchr(missing, 1, count)) return;
    has_nulls_ = true;
    for (size_t i = 0; i < count; ++i) words[i / 64] ^= uint64_t{missing[i]} << (i % 64);
  }
  Buffer<uint64_t> finish() { return has_nulls_ ? std::move(words_) : Buffer<uint64_t>(); }

 private:
  Buffer<uint64_t> words_;
  std::atomic<bool> has_nulls_ = false;
};

[[noreturn]] void refuse_value(const Values& values, size_t row, bool is_infinite) {
  fail(ErrorKind::overflow, "arithmetic-overflow", "At row {}, {} is {} its type, {}. {}", row,
       values.description(), is_infinite ? "infinite, which does not fit" : "too large for",
       values.type->describe(),
       is_infinite ? "Use a finite constant in place of inf." : "Make it a float, as in x / 1.");
}

// The least and the most ticks of an exact type.
std::pair<BigInt, BigInt> range_of(const Type& type) {
  if (type.kind == Kind::time) return {0, kSecondsInDay * kNanosecondsInSecond / type.tick_ns - 1};
  if (type.kind != Kind::decimal) return stored_range(type);
  const BigInt most = numerator(power_of_ten(type.precision)) - 1;
  return {-most, most};
}

// The limit nearest to `limit` that Int holds.
template <class Int>
Int clamped(const BigInt& limit) {
  if constexpr (std::is_same_v<Int, BigInt>) {
    return limit;
  } else {
    const BigInt edge = BigInt(1) << (8 * sizeof(Int) - 1);
    return narrowed<Int>(std::clamp<BigInt>(limit, -edge, edge - 1));
  }
}

template <class Int>
void store_ticks(const Int* ticks, size_t count, size_t width, char* out) {
  if (std::is_same_v<Int, int64_t> && width == sizeof(Int))
    return void(std::memcpy(out, static_cast<const void*>(ticks), count * width));
  for (size_t i = 0; i < count; ++i) store_low_bytes(ticks[i], width, out + i * width);
}

Column exact_column(const Values& values, size_t rows, const BlockOf& block_of) {
  const Type& type = *values.type;
  const Rational unit = unit_of(type);
  // Only a duration with a fraction of a nanosecond, or a decimal of too many places, is ever rounded.
  const Values ticks = denominator(grain_of(values) / unit) == 1
                           ? ops::in_unit(values, unit)
                           : ops::in_unit(ops::rounded_to(values, unit, ops::Rounding::nearest), unit);
  const auto [least, most] = range_of(type);
  Buffer<char> bytes(rows * type.width);
  Validity validity(rows);
  parallel_blocks(rows, [&, least = least, most = most](size_t begin, size_t count) {
    const Scratch<ExactBlock> block;
    ticks.read(block_of(begin, count), *block);
    validity.record(*block, begin, count);
    block->visit([&]<class Int>(const Int* read) {
      const Int low = clamped<Int>(least), high = clamped<Int>(most);
      for (size_t i = 0; i < count; ++i) {
        const bool is_infinite = block->state(i) == kLowest || block->state(i) == kHighest;
        if (is_infinite || read[i] < low || read[i] > high) refuse_value(values, begin + i, is_infinite);
      }
      store_ticks(read, count, type.width, &bytes[begin * type.width]);
    });
  });
  return make_column("", make_type(type.format), std::move(bytes), validity.finish());
}

Column boolean_column(const Values& values, size_t rows, const BlockOf& block_of) {
  Buffer<uint64_t> is_true(ceil_div(rows, 64)), is_valid(is_true.size());
  parallel_blocks(rows, [&](size_t begin, size_t count) {
    set_rows(count, &is_true[begin / 64]);
    values.test(block_of(begin, count), &is_true[begin / 64], &is_valid[begin / 64]);
    for (size_t word = begin / 64; word < ceil_div(begin + count, 64); ++word)
      is_valid[word] |= is_true[word];
  });
  Chunk chunk{.length = rows, .fresh = true};
  chunk.adopt(count_rows(is_valid) == rows ? Buffer<uint64_t>() : std::move(is_valid));
  chunk.adopt(std::move(is_true));
  return {"", make_type("b"), {std::move(chunk)}};
}

template <class Float>
Column real_column(const Values& values, size_t rows, const BlockOf& block_of) {
  Buffer<Float> floats(rows);
  Validity validity(rows);
  parallel_blocks(rows, [&](size_t begin, size_t count) {
    const Scratch<RealBlock> block;
    values.read(block_of(begin, count), *block);
    validity.record(*block, begin, count);
    std::copy_n(block->values, count, &floats[begin]);
  });
  return make_column("", values.type, std::move(floats), validity.finish());
}

// Each task makes a chunk, since the lengths are not known beforehand.
Column text_column(const Values& values, size_t rows, const BlockOf& block_of) {
  if (rows == 0) return make_text_column("", values.type, {});
  std::vector<Chunk> chunks(ceil_div(rows, kLightGrain));
  parallel_ranges(rows, kLightGrain, [&](size_t first, size_t end) {
    const Scratch<StringBlock> block;
    std::vector<std::string_view> texts;
    std::vector<Buffer<char>> bytes;
    texts.reserve(end - first);
    for_each_block(first, end, [&](size_t begin, size_t count) {
      values.read(block_of(begin, count), *block);
      for (size_t i = 0; i < count; ++i) {
        if (block->states[i] == kLowest || block->states[i] == kHighest)
          refuse_value(values, begin + i, true);
        texts.push_back(block->states[i] == kFinite ? block->texts[i] : std::string_view());
      }
      std::ranges::move(block->bytes, std::back_inserter(bytes));
    });
    chunks[first / kLightGrain] = make_text_column("", values.type, texts).chunks()[0];
  });
  return {"", values.type, std::move(chunks)};
}

}  // namespace

Column evaluate_blocks(const Values& values, size_t rows, const BlockOf& block_of) {
  if (values.family == Family::address || values.family == Family::months) {
    fail(ErrorKind::type, "type-unsupported",
         "{} has no column type. Compare it with something, or add months to a date.", values.description());
  }
  if (values.domain == Domain::text) return text_column(values, rows, block_of);
  if (values.domain == Domain::real) {
    return values.type->width == sizeof(double) ? real_column<double>(values, rows, block_of)
                                                : real_column<float>(values, rows, block_of);
  }
  if (values.is_boolean()) return boolean_column(values, rows, block_of);
  if (values.family != Family::any) return exact_column(values, rows, block_of);
  if (!values.may_be_lowest && !values.may_be_highest) return {"", make_type("n"), {Chunk{.length = rows}}};
  return real_column<double>(ops::to_real(values), rows, block_of);
}

Column evaluate(const Values& values, size_t rows) {
  const Column* column = values.plain_column();
  if (column) return *column;
  return evaluate_blocks(values, rows, [](size_t begin, size_t count) { return RowBlock{begin, count}; });
}

RowMask rows_passing(const Values& condition, size_t rows) {
  return make_row_mask(rows, [&](size_t begin, size_t count, uint64_t* mask) {
    condition.test({begin, count}, mask);
  });
}

Column evaluate(const Expr& expr, Side side, const Table& table) {
  if (expr.as_column()) return table.column(expr.as_column()->name, table_name(side));
  const Table none;
  return evaluate((side == Side::left ? Binder(table, none) : Binder(none, table)).bind(expr), table.rows);
}

RowMask rows_passing(const Expr& condition, Side side, const Table& table) {
  const Table none;
  return rows_passing(
      (side == Side::left ? Binder(table, none) : Binder(none, table)).bind_condition(condition), table.rows);
}

}  // namespace condjoin
