#include "keys/common_type.hpp"

#include "arrow/read.hpp"
#include "base/error.hpp"
#include "condjoin/arrow_abi.hpp"
#include "expr/binder.hpp"
#include "expr/evaluate.hpp"
#include "kernels/dictionary.hpp"
#include "kernels/gather.hpp"
#include "keys/ranking.hpp"

namespace condjoin {
namespace {

// An Arrow timestamp's format is a unit, such as "tsn:", and then a time zone.
constexpr size_t kTimestampUnitLength = 4;

bool is_whole(const Type& type) { return is_integer(type.kind) || type.kind == Kind::boolean; }

// The most decimal digits that an integer or a decimal of this type has before the point.
int whole_digits(const Type& type) {
  if (type.kind == Kind::decimal) return type.precision - type.scale;
  if (type.kind == Kind::boolean) return 1;
  const size_t sign_bits = type.kind == Kind::signed_integer ? 1 : 0;
  const size_t value_bits = 8 * type.width - sign_bits;
  return static_cast<int>(std::ceil(static_cast<double>(value_bits) * std::log10(2)));
}

// The type that holds every value of both, or failing that the likeliest to hold those that occur.
// Types are named by Arrow's format strings: U and Z are large text and bytes, g is float64, and s, i and l
// are int16, int32 and int64.
TypePtr widest(const TypePtr& a, const TypePtr& b) {
  if (a->kind == Kind::null || b->kind == Kind::null) return a->kind == Kind::null ? b : a;
  if (a->is_text()) return make_type(a->kind == Kind::string && b->kind == Kind::string ? "U" : "Z");
  if (a->kind == Kind::floating || b->kind == Kind::floating) return make_type("g");
  if (a->tick_ns) {
    const auto fineness = [](const Type& type) {
      return std::pair(-type.tick_ns, type.kind == Kind::timestamp);
    };
    if (a->kind == Kind::date && b->kind == Kind::timestamp) return b;
    if (a->kind == Kind::timestamp && b->kind == Kind::date) return a;
    if (fineness(*a) >= fineness(*b)) return a;
    return a->zone.empty() ? b : make_type(b->format.substr(0, kTimestampUnitLength) + a->zone);
  }
  if (is_whole(*a) && is_whole(*b)) {
    const TypePtr& wider = a->width >= b->width ? a : b;
    const bool has_boolean = std::min(a->width, b->width) == 0;
    if (a->kind == b->kind || has_boolean || (wider->kind == Kind::signed_integer && a->width != b->width))
      return wider;
    // A signed type of twice the width holds the unsigned one. Past 64 bits that takes a decimal.
    if (const size_t width = (a->kind == Kind::unsigned_integer ? a : b)->width; width < 8)
      return make_type(width == 1 ? "s" : width == 2 ? "i" : "l");
  }
  const int scale = std::max(a->scale, b->scale);
  const int precision = std::max(whole_digits(*a), whole_digits(*b)) + scale;
  // polars has no 256-bit decimals, so they are used only if an input is one.
  const bool wide = std::max(a->width, b->width) > 16;
  const int most_digits = wide ? kDecimal256Digits : kDecimal128Digits;
  return make_type(fmt::format("d:{},{}{}", std::min(precision, most_digits), scale, wide ? ",256" : ""));
}

// Stores the low bytes of `ticks`, or 0 if it has too many digits for a decimal type. Either way a value that
// does not fit comes out changed, which convert_losslessly then sees.
template <class Int>
void store_checked(const Int& ticks, const Type& type, const BigInt& limit, char* out) {
  const bool fits = type.kind != Kind::decimal || (ticks < limit && ticks > -limit);
  store_low_bytes(fits ? ticks : Int{0}, type.width, out);
}

// Converts without checking that the values survive.
Column convert(const Column& column, const TypePtr& type) {
  const size_t rows = column.size();
  if (column.type().same_storage(*type)) return column;
  if (column.type().kind == Kind::null)
    return take(Column(column.name, type, {}), Buffer<Row>(rows, kNoRow), true);
  if (type->is_text()) {
    std::vector<std::string_view> texts(rows);
    read_text(column, 0, rows, texts.data());
    return make_text_column(column.name, type, texts);
  }
  const bool as_real = type->kind == Kind::floating || column.type().kind == Kind::floating;
  const Values values = bind_column(column, as_real);
  const Affine rescale(as_real ? Rational(1) : values.unit / unit_of(*type), 0);
  const BigInt limit = numerator(power_of_ten(type->precision));
  Buffer<char> bytes(rows * type->width);
  parallel_blocks(rows, [&](size_t begin, size_t count) {
    char* out = &bytes[begin * type->width];
    if (type->kind == Kind::floating) return values.read_real(begin, count, reinterpret_cast<double*>(out));
    if (as_real) {
      double reals[kBlockRows];
      values.read_real(begin, count, reals);
      bool inexact = false;
      for (size_t i = 0; i < count; ++i) {
        store_checked(floor_of(Rational(std::isfinite(reals[i]) ? reals[i] : 0) / unit_of(*type), inexact),
                      *type, limit, out + i * type->width);
      }
      return;
    }
    ExactBlock block;
    values.read_exact(begin, count, block);
    block.visit([&](const auto* ticks) {
      for (size_t i = 0; i < count; ++i) {
        rescale.apply(ticks[i], [&](const auto& top, const auto& bottom) {
          store_checked(bottom == 1 ? top : top / bottom, *type, limit, out + i * type->width);
        });
      }
    });
  });
  const Buffer<uint8_t> missing = missing_flags(column);
  const auto is_valid = [&](size_t i) { return !missing[i]; };
  return make_column(column.name, type, std::move(bytes),
                     std::ranges::count(missing, 1) ? make_bitmap(rows, is_valid) : Buffer<uint64_t>());
}

// Converts, and then compares each value with its original. Nothing if one has changed.
std::optional<Column> convert_losslessly(const Column& column, const TypePtr& type) {
  Table both{{column, convert(column, type)}, column.size()};
  if (type->is_text() || column.type().same_storage(*type)) return both.columns[1];
  both.columns[0].name = "before";
  both.columns[1].name = "after";
  const Expr same = Expr::call(syntax::kNotDistinct,
                               {Expr::column(Side::left, "before"), Expr::column(Side::left, "after")});
  if (count_rows(rows_passing(same, Side::left, both)) < both.rows) return std::nullopt;
  return both.columns[1];
}

Column stack(const Column& left, const Column& right, Type type) {
  std::vector<Chunk> chunks = left.chunks();
  chunks.insert(chunks.end(), right.chunks().begin(), right.chunks().end());
  type.flags |= right.type().flags & ARROW_FLAG_NULLABLE;
  return {left.name, std::make_shared<Type>(std::move(type)), std::move(chunks)};
}

}  // namespace

Column stack_losslessly(const Column& left, const Column& right, bool by_types_alone) {
  if (left.type().same_storage(right.type()) && left.type().metadata == right.type().metadata) {
    const bool keeps_order = !left.type().is_ordered_dictionary() || by_types_alone || left.size() == 0 ||
                             right.size() == 0 || same_labels(unify_labels(left), unify_labels(right));
    if (keeps_order) return stack(left, right, left.type());
  }
  const Column a = left.type().labels ? decode_dictionary(left) : left,
               b = right.type().labels ? decode_dictionary(right) : right;
  std::vector<TypePtr> candidates{a.type().same_storage(b.type()) ? make_type(a.type().format)
                                                                  : widest(a.type_ptr(), b.type_ptr())};
  for (const Column* own : {&a, &b}) {
    if (!by_types_alone && own->type().layout == Layout::fixed && own->type().kind != Kind::floating)
      candidates.push_back(own->type_ptr());
  }
  for (const TypePtr& type : candidates) {
    const std::optional<Column> first = convert_losslessly(a, type), second = convert_losslessly(b, type);
    if (first && second) return stack(*first, *second, Type::parse(type->format));
  }
  fail(ErrorKind::type, "types-incomparable",
       "No type holds every value of the by column '{}', which is {} on the left and {} on the right. Cast "
       "one side, or keep both columns by writing the equality in `on`.",
       left.name, left.type().describe(), right.type().describe());
}

}  // namespace condjoin
