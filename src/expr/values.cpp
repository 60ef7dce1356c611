#include "expr/values.hpp"

#include <cmath>

#include "base/error.hpp"
#include "expr/cell_test.hpp"
#include "expr/constants.hpp"
#include "expr/typing.hpp"
#include "kernels/mask_kernels.hpp"

namespace condjoin {
namespace {

// Some functions read an argument twice, so nesting them doubles the work each time.
constexpr size_t kMaxSteps = 100'000;

void read_test_as_ticks(const Values& values, const RowBlock& block, ExactBlock& out) {
  uint64_t is_true[kMaskWords], is_false[kMaskWords];
  set_rows(block.count, is_true);
  values.test(block, is_true, is_false);
  out.width = ExactBlock::Width::narrow;
  out.all_finite = false;
  for (size_t i = 0; i < block.count; ++i) {
    out.narrow[i] = int64_t{bit_at(is_true, i)};
    out.states[i] = bit_at(is_true, i) || bit_at(is_false, i) ? kFinite : kMissing;
  }
}

void test_ticks(const Values& values, const RowBlock& block, uint64_t* is_true, uint64_t* is_false) {
  const Scratch<ExactBlock> ticks;
  values.read(block, *ticks);
  ticks->shrink(block.count);
  const size_t words = ceil_div(block.count, 64);
  uint8_t flags[kBlockRows] = {};
  if (!ticks->all_finite) {
    for (size_t i = 0; i < block.count; ++i) flags[i] = ticks->states[i] == kFinite;
    keep_flagged(flags, words, is_true);
  }
  if (is_false) std::copy_n(is_true, words, is_false);
  const bool always = values.constant != 0;
  for (size_t i = 0; i < block.count; ++i) flags[i] = always || ticks->narrow[i] != 0;
  keep_flagged(flags, words, is_true);
  for (size_t word = 0; is_false && word < words; ++word) is_false[word] &= ~is_true[word];
}

}  // namespace

const Column* Values::plain_column() const {
  if (!column || meaning.form == Meaning::Form::linear) return nullptr;
  return &*column;
}

std::string Values::identity() const { return constant == 0 ? signature : signature + "+" + constant.str(); }

std::string Values::description() const {
  const Column* plain = plain_column();
  const std::string text = written ? written->text() : plain ? plain->name : "A value";
  return plain && family != Family::category ? fmt::format("{} ({})", text, plain->type().describe()) : text;
}

void Values::read(const RowBlock& block, ExactBlock& out) const {
  if (std::holds_alternative<Test>(reader)) return read_test_as_ticks(*this, block, out);
  std::get<ReadExact>(reader)(inputs, block, out);
}

void Values::read(const RowBlock& block, double* out) const {
  std::get<ReadReal>(reader)(inputs, block, out);
}

void Values::read(const RowBlock& block, StringBlock& out) const {
  out.bytes.clear();
  std::get<ReadText>(reader)(inputs, block, out);
}

void Values::test(const RowBlock& block, uint64_t* is_true, uint64_t* is_false) const {
  const auto* own = std::get_if<Test>(&reader);
  own ? (*own)(inputs, block, is_true, is_false) : test_ticks(*this, block, is_true, is_false);
}

Rational unit_of(const Type& type) {
  return type.tick_ns ? Rational(type.tick_ns) : power_of_ten(-type.scale);
}

std::pair<BigInt, BigInt> stored_range(const Type& type) {
  const BigInt count = BigInt(1) << (8 * type.width);
  const BigInt least = type.kind == Kind::unsigned_integer ? BigInt(0) : -count / 2;
  return {least, least + count - 1};
}

Rational grain_of(const Values& values) {
  if (values.family == Family::any) return 0;
  if (values.is_constant()) return abs(values.constant);
  return values.constant == 0 ? values.unit : common_unit(values.unit, values.constant);
}

double round_to_precision(double value, int precision) {
  if (precision == kDoublePrecision || !std::isfinite(value) || value == 0) return value;
  if (precision == float_precision(sizeof(float))) return static_cast<float>(value);
  // A float16 has 10 bits after its first, no exponent below -14, and no value above 65504.
  const int last_place = std::max(std::ilogb(value), -14) - 10;
  const double rounded = std::ldexp(std::nearbyint(std::ldexp(value, -last_place)), last_place);
  return std::abs(rounded) > 65504 ? std::copysign(INFINITY, value) : rounded;
}

namespace ops {

Values node(Values result, std::string_view name, std::vector<Values> inputs) {
  result.signature = fmt::format("{}:{}(", name, result.precision);
  for (Values& input : inputs) {
    result.reads_left |= input.reads_left;
    result.reads_right |= input.reads_right;
    result.rows = std::max(result.rows, input.rows);
    result.steps += input.steps;
    result.signature += input.identity() + ",";
    result.inputs.push_back(share(std::move(input)));
  }
  result.signature += ")";
  if (result.steps > kMaxSteps) {
    fail(ErrorKind::value, "limit-exceeded",
         "An expression takes over {} steps for each row. Compute a part of it as a column first.",
         with_commas(kMaxSteps));
  }
  return result.is_constant() ? first_value(result) : result;
}

Values with_meaning(Values values, Meaning::Form form, std::vector<Values> operands) {
  if (values.is_constant()) return values;
  values.meaning = {form};
  for (Values& operand : operands) values.meaning.operands.push_back(share(std::move(operand)));
  return values;
}

Values exact_shape(Family family, TypePtr type, Rational unit) {
  return {.family = family,
          .type = std::move(type),
          .unit = std::move(unit),
          .moments = is_moment(family) ? 1 : 0};
}

Values real_shape(int precision) {
  return {.domain = Domain::real,
          .family = Family::number,
          .type = make_type(precision == kDoublePrecision ? "g" : "f"),
          .precision = precision,
          .may_be_lowest = true,
          .may_be_highest = true};
}

Values text_shape(TypePtr type) {
  return {.domain = Domain::text, .family = Family::text, .type = std::move(type)};
}

Values boolean_shape() { return exact_shape(Family::number, make_type("b")); }

}  // namespace ops
}  // namespace condjoin
