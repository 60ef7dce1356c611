#include "keys/distances.hpp"

#include <atomic>
#include <bit>
#include <cmath>
#include <limits>

#include "base/error.hpp"
#include "expr/evaluate.hpp"
#include "expr/exact_math.hpp"
#include "expr/parser.hpp"
#include "expr/real_math.hpp"
#include "expr/typing.hpp"
#include "kernels/in_place.hpp"

namespace condjoin {
namespace {

using Arithmetic = Distance::Arithmetic;

constexpr int64_t kLargestExactDouble = int64_t{1} << kDoublePrecision;

// Whether the ticks of every row are missing, or finite and within `limit` of 0.
bool ticks_are_within(const Values& values, size_t rows, int64_t limit) {
  std::atomic<bool> are_within = true;
  parallel_blocks(rows, [&](size_t begin, size_t count) {
    const Scratch<ExactBlock> block;
    values.read_exact(begin, count, *block);
    block->shrink(count);
    bool fits = block->width == ExactBlock::Width::narrow;
    for (size_t i = 0; fits && i < count; ++i) {
      const State state = block->state(i);
      fits = (state == kFinite || state == kMissing) && block->narrow[i] <= limit &&
             block->narrow[i] >= -limit - 1;
    }
    if (!fits) are_within = false;
  });
  return are_within;
}

bool is_signed_column(const Values& values) {
  if (!values.column || values.may_be_lowest || values.may_be_highest) return false;
  const Type& type = values.column->type().values();
  return type.kind != Kind::unsigned_integer && type.width <= sizeof(int64_t);
}

class DistanceFinder {
 public:
  DistanceFinder(const Table& left, const Table& right) : binder_(left, right), left_(left), right_(right) {}

  std::optional<Distance> of_nearest(const Keep& keep) const {
    std::vector<Values> values{binder_.bind(keep.nearest_value(Side::left)),
                               binder_.bind(keep.nearest_value(Side::right))};
    // The side that a right value is on decides ties, so no rounding may move it onto the left value.
    if (values[0].domain != values[1].domain &&
        !(is_exact_as_double(values[0]) && is_exact_as_double(values[1])))
      return std::nullopt;
    return on_a_line(Distance::Kind::nearest, std::move(values));
  }

  std::optional<Distance> of_value(const Expr& written) const {
    const Values value = binder_.bind(written);
    if (written.is_call("abs") && written[0].is_call(syntax::kSubtract))
      return on_a_line(Distance::Kind::gap, {binder_.bind(written[0][0]), binder_.bind(written[0][1])});
    std::vector<Values> operands;
    for (const ValuesPtr& operand : value.meaning.operands) operands.push_back(*operand);
    if (written.is_call("gap") && value.meaning.form == Meaning::Form::gap)
      return on_a_line(Distance::Kind::gap, std::move(operands));
    if (written.is_call("distance") && value.meaning.form == Meaning::Form::distance)
      return by_side({Distance::Kind::straight, Arithmetic::float64}, std::move(operands));
    if (written.is_call("haversine") && value.meaning.form == Meaning::Form::arc)
      return by_side({Distance::Kind::arc, Arithmetic::float64}, std::move(operands));
    return std::nullopt;
  }

 private:
  size_t rows_of(const Values& values) const {
    return values.is_constant() ? 1 : values.reads_left ? left_.rows : right_.rows;
  }

  bool is_exact_as_double(const Values& values) const {
    if (values.domain == Domain::real) return true;
    return values.unit == 1 && values.constant == 0 &&
           ticks_are_within(values, rows_of(values), kLargestExactDouble - 1);
  }

  std::optional<Distance> on_a_line(Distance::Kind kind, std::vector<Values> operands) const {
    const auto cannot_be_placed = [&](const Values& each) {
      return each.reads_both() || each.domain == Domain::text || each.family == Family::any ||
             each.family != operands[0].family;
    };
    if (std::ranges::any_of(operands, cannot_be_placed)) return std::nullopt;
    ops::unify_domains(operands);
    if (operands[0].domain == Domain::real) {
      const int precision = std::ranges::max(operands, {}, &Values::precision).precision;
      if (precision < std::numeric_limits<float>::digits) return std::nullopt;
      return by_side({kind, precision == kDoublePrecision ? Arithmetic::float64 : Arithmetic::float32},
                     std::move(operands));
    }
    ops::to_common_unit(operands);
    for (const Values& each : operands) {
      if (!is_signed_column(each) && !ticks_are_within(each, rows_of(each), INT64_MAX)) return std::nullopt;
    }
    return by_side({kind, Arithmetic::integer}, std::move(operands));
  }

  // Half of the operands belong to each side, in either order.
  static std::optional<Distance> by_side(Distance distance, std::vector<Values> operands) {
    for (size_t i = 0; i < operands.size(); ++i)
      (2 * i < operands.size() ? distance.left : distance.right).push_back(share(std::move(operands[i])));
    if (std::ranges::any_of(distance.left, &Values::reads_right)) std::swap(distance.left, distance.right);
    if (std::ranges::any_of(distance.left, &Values::reads_right) ||
        std::ranges::any_of(distance.right, &Values::reads_left))
      return std::nullopt;
    return distance;
  }

  Binder binder_;
  const Table& left_;
  const Table& right_;
};

// Null unless the values are a column's own 64 bits, in one aligned piece of memory.
const Coordinate* in_place(const Values& values) {
  return values.column
             ? static_cast<const Coordinate*>(words_in_place(*values.column, 0, values.column->size()))
             : nullptr;
}

}  // namespace

std::optional<Distance> find_distance(const Keep& keep, const Table& left, const Table& right) {
  if (keep.rule == Keep::Rule::nearest) return DistanceFinder(left, right).of_nearest(keep);
  if (!keep.ranks_by_value() || keep.ranking[0].descending || !keep.ranking[0].value.reads_both())
    return std::nullopt;
  return DistanceFinder(left, right).of_value(keep.ranking[0].value);
}

void read_coordinates(const Values& values, size_t begin, size_t count, Coordinate* out, uint8_t* missing) {
  if (values.domain == Domain::real) {
    const Scratch<RealBlock> block;
    values.read({begin, count}, *block);
    const double* reals = block->values;
    for (size_t i = 0; i < count; ++i) out[i] = std::bit_cast<Coordinate>(reals[i]);
    for (size_t i = 0; i < count; ++i) missing[i] |= std::isnan(reals[i]);
    return;
  }
  const Scratch<ExactBlock> block;
  values.read({begin, count}, *block);
  block->shrink(count);
  std::copy_n(block->narrow, count, out);
  for (size_t i = 0; !block->all_finite && i < count; ++i) missing[i] |= block->states[i] != kFinite;
}

CoordinateColumn::CoordinateColumn(ValuesPtr values, size_t rows, uint8_t* missing)
    : values_(std::move(values)), data_(missing ? nullptr : in_place(*values_)) {
  if (data_) return;
  copy_ = Buffer<Coordinate>(rows);
  data_ = copy_.data();
  parallel_blocks(rows, [&](size_t begin, size_t count) {
    uint8_t unused[kBlockRows] = {};
    read_coordinates(*values_, begin, count, &copy_[begin], missing ? missing + begin : unused);
  });
}

void require_distances(const Keep& nearest, const Table& left, const Table& right) {
  const Binder binder(left, right);
  for (const RankedBy& each : nearest.ranking) {
    const Values values = binder.bind_ordered(each.value);
    if (values.family == Family::text || values.family == Family::category ||
        values.family == Family::address) {
      fail(ErrorKind::type, "types-incomparable",
           "nearest needs numbers or times, and {} is neither. Use smallest or largest.",
           binder.bind(each.value).description());
    }
  }
  const Expr &value = nearest.nearest_value(Side::left), &target = nearest.nearest_value(Side::right);
  binder.bind_operands(value, Op::le, target);
  const Values left_values = binder.bind(value), right_values = binder.bind(target);
  if (std::minmax({left_values.family, right_values.family}) ==
      std::minmax({Family::duration, Family::time})) {
    fail(ErrorKind::type, "types-incomparable",
         "nearest cannot measure from {} to {}. Subtract time('00:00') from the time of day to make it a "
         "duration.",
         left_values.description(), right_values.description());
  }
}

Expr distance_of_nearest(const Keep& nearest) {
  const Expr &value = nearest.nearest_value(Side::left), &target = nearest.nearest_value(Side::right);
  const Expr distance = Expr::call("abs", {Expr::call(syntax::kSubtract, {value, target})});
  const Expr least = Expr::literal({.form = Literal::Form::infinity, .negative = true});
  return Expr::call("if", {Expr::compare(value, Op::eq, target), least, distance});
}

RowMask nearer_above(const Column& value, const Column& below, const Column& above) {
  Table table{{value, below, above}, value.size()};
  table.columns[0].name = "value";
  table.columns[1].name = "below";
  table.columns[2].name = "above";
  return rows_passing(parse_expression("l.above - l.value < l.value - l.below"), Side::left, table);
}

}  // namespace condjoin
