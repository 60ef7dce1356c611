// The leaves of a bound tree that read a column. They read stretches only: see pair_values.hpp for pairs.
#include "arrow/read.hpp"
#include "base/error.hpp"
#include "expr/values.hpp"
#include "kernels/dictionary.hpp"

namespace condjoin {
namespace {

using Width = ExactBlock::Width;

Family family_of(const Column& column) {
  const Type& type = column.type().values();
  switch (type.kind) {
    case Kind::null:
      return Family::any;
    case Kind::date:
      return Family::local_time;
    case Kind::timestamp:
      return type.zone.empty() ? Family::local_time : Family::instant;
    case Kind::time:
      return Family::time;
    case Kind::duration:
      return Family::duration;
    case Kind::string:
    case Kind::binary:
      return Family::text;
    case Kind::other:
      fail(ErrorKind::type, "types-incomparable",
           "Column '{}' ({}) cannot be compared. Use a column of numbers, times or strings.", column.name,
           type.describe());
    default:
      return Family::number;
  }
}

Width width_of(const Type& type) {
  if (type.width > sizeof(Int128)) return Width::big;
  const bool is_uint64 = type.kind == Kind::unsigned_integer && type.width == sizeof(uint64_t);
  return type.width > sizeof(int64_t) || is_uint64 ? Width::wide : Width::narrow;
}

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
    if constexpr (std::is_same_v<Int, BigInt>) {
      for (size_t i = 0; i < length; ++i) out[done + i] = big_at(type, chunk, first + i);
    } else if (type.layout == Layout::bits) {
      for (size_t i = 0; i < length; ++i) out[done + i] = int{bit_at(values, from + i)};
    } else if (type.width <= sizeof(int64_t)) {
      visit_integer_storage(type, copy);
    } else {
      copy(Int128{});
    }
  });
}

void read_ticks(const Column& column, size_t begin, size_t count, ExactBlock& out) {
  if (column.type().labels) return read_ticks(decode_dictionary(column.slice(begin, count)), 0, count, out);
  out.width = width_of(column.type());
  out.all_finite = !column.may_have_nulls();
  if (out.width == Width::big) out.big.resize(count);
  static_assert(kMissing == 1, "read_nulls gives the states");
  if (!out.all_finite) read_nulls(column, begin, count, out.states);
  out.edit([&]<class Int>(Int* ticks) {
    load_ticks(column, begin, count, ticks);
    if (out.all_finite) return;
    for (size_t i = 0; i < count; ++i) {
      if constexpr (std::is_same_v<Int, BigInt>) {
        if (out.states[i] == kMissing) ticks[i] = 0;
      } else {
        // Zeroes a missing value without a branch: the mask is 0 for kMissing, and all ones for kFinite.
        ticks[i] &= Int{out.states[i]} - 1;
      }
    }
  });
  out.shrink(count);
}

Values exact_column(const Column& column, Family family, TypePtr type) {
  Values values = ops::exact_shape(family, std::move(type), unit_of(column.type().values()));
  values.reader = Values::ReadExact([column, family](Inputs, const RowBlock& block, ExactBlock& out) {
    if (block.is_padding || family == Family::any) return out.reset(block.count, kMissing);
    read_ticks(column, block.begin, block.count, out);
  });
  return values;
}

Values real_column(const Column& column) {
  Values values = ops::real_shape(float_precision(column.type().values().width));
  values.reader = Values::ReadReal([column](Inputs, const RowBlock& block, double* out) {
    if (block.is_padding) return void(std::fill_n(out, block.count, NAN));
    if (!column.type().labels) return read_floats(column, block.begin, block.count, out);
    read_floats(decode_dictionary(column.slice(block.begin, block.count)), 0, block.count, out);
  });
  return values;
}

Values text_column(const Column& column) {
  Values values = ops::text_shape(make_type(column.type().values().kind == Kind::string ? "U" : "Z"));
  values.reader = Values::ReadText([column](Inputs, const RowBlock& block, StringBlock& out) {
    if (block.is_padding) {
      std::fill_n(out.texts, block.count, std::string_view());
    } else {
      read_text(column, block.begin, block.count, out.texts);
    }
    for (size_t i = 0; i < block.count; ++i) out.states[i] = out.texts[i].data() ? kFinite : kMissing;
  });
  return values;
}

}  // namespace

Values ops::column(const Column& column, Side side) {
  const Family family = family_of(column);
  TypePtr type = column.type_ptr();
  while (type->labels) type = type->labels;
  Values values = family == Family::text         ? text_column(column)
                  : type->kind == Kind::floating ? real_column(column)
                                                 : exact_column(column, family, type);
  (side == Side::left ? values.reads_left : values.reads_right) = true;
  values.rows = column.size();
  if (family != Family::any) values.column = column;
  values.signature = fmt::format("{}:{}", column.name.size(), column.name);
  return values;
}

}  // namespace condjoin
