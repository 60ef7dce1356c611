#include "compat/threshold.hpp"

#include <cmath>

#include "arrow/read.hpp"
#include "base/number_text.hpp"
#include "expr/constants.hpp"
#include "expr/logic.hpp"
#include "expr/real_math.hpp"

namespace condjoin {
namespace {

// No stored number has a digit this far from the point, so digits beyond it matter only by not being 0.
constexpr int64_t kFarthestDigit = 1100;

bool holds(Op op, std::strong_ordering order) {
  if (std::is_eq(order)) return op == Op::le || op == Op::ge;
  return op == Op::lt || op == Op::le ? std::is_lt(order) : std::is_gt(order);
}

// Compares the text of each cell with a number, exactly.
class TextThreshold final : public CellTest {
 public:
  TextThreshold(Op op, const std::string& number, std::atomic<bool>& met_non_number)
      : op_(op),
        exact_(number),
        nearest_(parse_number(number).value_or(0)),
        met_non_number_(met_non_number) {}

  void narrow(const Column& column, size_t begin, size_t count, uint64_t* mask) const override {
    std::string_view cells[kMaskRows];
    read_text(column, begin, count, cells);
    bool met_non_number = false;
    const bool keeps_low = op_ == Op::lt || op_ == Op::le;
    narrow_each(count, mask, [&](size_t i) {
      double value = 0;
      if (!parse_number(cells[i], value)) {
        met_non_number = true;
        return true;
      }
      // Rounding keeps order, so only a tie needs the digits.
      if (value == nearest_) return holds(op_, ExactNumber(cells[i]) <=> exact_);
      return keeps_low ? value < nearest_ : value > nearest_;
    });
    if (met_non_number) met_non_number_ = true;
  }

 private:
  Op op_;
  ExactNumber exact_;
  double nearest_;
  std::atomic<bool>& met_non_number_;
};

// A finite number. One with very many digits, or a huge exponent, is replaced by a shorter one that compares
// with every stored number in the same way.
Rational value_of(const ExactNumber& number) {
  std::string digits = number.digits().substr(0, 2 * kFarthestDigit);
  if (digits.size() < number.digits().size()) digits += '1';
  const int64_t before_point = std::clamp(number.exponent(), -kFarthestDigit, kFarthestDigit);
  return number.sign() * NumberText{.whole = digits}.digits<BigInt>() *
         power_of_ten(static_cast<int>(before_point - std::ssize(digits)));
}

Values constant_for(const Values& cells, const std::string& spelled) {
  // The only numbers without digits are the infinities.
  if (!NumberText::read(spelled))
    return ops::untyped_constant(parse_number(spelled) < 0 ? kLowest : kHighest);
  Values constant = ops::exact_constant(value_of(ExactNumber(spelled)));
  // A fraction takes a float column's type, unless it is too large for it.
  constant.scalar.is_fraction = cells.domain == Domain::real &&
                                spelled.find_first_of(".eE") != std::string::npos &&
                                ops::to_real_like(constant, cells.precision).is_finite_constant();
  return constant;
}

}  // namespace

Values compare_as_numbers(const Values& cells, Op op, const std::string& number,
                          std::atomic<bool>& met_non_number) {
  if (cells.family == Family::any) return ops::untyped_constant(kMissing);
  if (is_number(cells.column->type().values().kind))
    return ops::compare(cells, op, constant_for(cells, number));
  return ops::test_cells(cells, "threshold",
                         on_text_form(std::make_shared<TextThreshold>(op, number, met_non_number)));
}

}  // namespace condjoin
