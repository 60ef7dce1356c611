#include "keys/bounds.hpp"

#include <cmath>

#include "expr/choice.hpp"
#include "expr/constants.hpp"
#include "expr/geometry.hpp"
#include "expr/logic.hpp"
#include "expr/real_math.hpp"
#include "keys/edges.hpp"
#include "keys/key_kernels.hpp"

namespace condjoin {
namespace {

using Form = Meaning::Form;
using ops::Rounding;
using ops::Term;

bool are_across(const Values& a, const Values& b) {
  return (a.reads_left && b.reads_right) || (a.reads_right && b.reads_left);
}

// The types were checked as they were written. Once terms change places, only their numbers matter.
Values as_number(Values values) {
  if (values.family != Family::any) values.family = Family::number;
  values.scalar.is_fraction = false;
  return values;
}

Values negative(const Values& values) {
  return values.domain == Domain::real ? ops::real_negative(values)
                                       : ops::linear({{-1, values}}, Family::number);
}

// Opens up the sums that mix the sides, and leaves the others whole.
void collect_terms(const Values& values, const Rational& coefficient, std::vector<Term>& terms) {
  if (!values.reads_both() || values.meaning.form != Form::linear)
    return terms.push_back({coefficient, values});
  for (size_t i = 0; i < values.meaning.operands.size(); ++i)
    collect_terms(*values.meaning.operands[i], coefficient * values.meaning.coefficients[i], terms);
}

// Whether one term may be inf while another is -inf. Then it matters which of them are added first.
bool may_cancel(std::span<const Term> terms) {
  bool any_high = false, any_low = false;
  for (const auto& [coefficient, values] : terms) {
    const bool high = coefficient > 0 ? values.may_be_highest : values.may_be_lowest;
    const bool low = coefficient > 0 ? values.may_be_lowest : values.may_be_highest;
    if ((high && any_low) || (low && any_high)) return true;
    any_high |= high;
    any_low |= low;
  }
  return false;
}

Values sum_over(std::vector<Term> terms, const Rational& divisor) {
  for (Term& term : terms) term.coefficient /= divisor;
  return ops::linear(std::move(terms), Family::number);
}

class BoundFinder {
 public:
  Bounds found;

  void compare(const Values& a, Op op, const Values& b) {
    if (!a.reads_both() && !b.reads_both()) return emit(a, op, b);
    if (a.domain == Domain::text) return give_up();
    if (a.domain == Domain::exact && b.domain == Domain::exact) return compare_exact(a, op, b);
    if (!a.reads_both()) return compare(b, mirrored(op), a);
    if (b.reads_both() || op == Op::ne) return give_up();
    if (op == Op::eq) {
      compare(a, Op::le, b);
      return compare(a, Op::ge, b);
    }
    if (a.domain == Domain::exact) {
      // `a` takes only multiples of its grain, so the float can be rounded to one.
      const Rational grain = a.family == Family::any ? Rational(1) : grain_of(a);
      return compare_exact(
          a, op, ops::rounded_to(b, grain, op == Op::le || op == Op::gt ? Rounding::down : Rounding::up));
    }
    const Values limit = bounds_from_above(op) ? b : negative(b);
    const bool strict = op == Op::lt || op == Op::gt;
    const Values most =
        strict ? double_below(ops::to_real(limit, Rounding::up)) : ops::to_real(limit, Rounding::down);
    at_most(bounds_from_above(op) ? a : negative(a), most, !strict && most.may_be_highest);
  }

 private:
  void give_up() { found.exact = false; }

  void emit(const Values& a, Op op, const Values& b) {
    if (are_across(a, b)) return found.comparisons.push_back(across_sides(a, op, b));
    const Values test = ops::compare(as_number(a), op, as_number(b));
    if (!test.is_finite_constant() || test.constant == 0) found.comparisons.push_back(one_sided(test));
  }

  void compare_exact(const Values& a, Op op, const Values& b) {
    std::vector<Term> terms;
    collect_terms(a, 1, terms);
    collect_terms(b, -1, terms);
    const auto mixes = [](const Term& term) { return term.values.reads_both(); };
    const auto mixed = std::ranges::find_if(terms, mixes);
    if (mixed == terms.end()) return separate_sides(std::move(terms), op);
    if (std::ranges::count_if(terms, mixes) > 1 || (terms.size() > 2 && may_cancel(terms))) return give_up();
    const Term function = *mixed;
    terms.erase(mixed);
    compare_function(function.values, function.coefficient > 0 ? op : mirrored(op),
                     sum_over(std::move(terms), -function.coefficient));
  }

  // The terms add up to something that is `op` 0.
  void separate_sides(std::vector<Term> terms, Op op) {
    if (may_cancel(terms)) give_up();
    std::vector<Term> left, right;
    for (Term& term : terms) (term.values.reads_right ? right : left).push_back(std::move(term));
    if (may_cancel(left) || may_cancel(right)) return;
    // A lone right column then stands as it is, and shares its keys with other conditions on it.
    const Rational scale = right[0].coefficient;
    emit(sum_over(std::move(right), scale), scale > 0 ? op : mirrored(op), sum_over(std::move(left), -scale));
  }

  // Of exact values.
  void compare_function(const Values& function, Op op, const Values& limit) {
    const Form form = function.meaning.form;
    if (op == Op::ne) return give_up();
    if (op == Op::eq) {
      give_up();
      return compare_function(function, form == Form::overlap ? Op::ge : Op::le, limit);
    }
    if (form == Form::absolute && bounds_from_above(op)) {
      compare(*function.meaning.operands[0], op, limit);
      return compare(*function.meaning.operands[0], mirrored(op), negative(limit));
    }
    if (form == Form::gap && bounds_from_above(op) && !limit.reads_both())
      return limit_gap(function, op, limit);
    if (form == Form::overlap && !bounds_from_above(op) && !limit.reads_both())
      return limit_overlap(function, mirrored(op), negative(limit));
    give_up();
  }

  // `values <= most`, of reals, where `most` does not mix the sides. If `most` may be inf, a sum needs a
  // second bound to rule out inf - inf, and `guards_sums` asks for it.
  void at_most(const Values& values, const Values& most, bool guards_sums) {
    const bool negated = values.meaning.form == Form::negative;
    const Values& inner = negated ? *values.meaning.operands[0] : values;
    if (!inner.reads_both()) return negated ? emit(inner, Op::ge, negative(most)) : emit(inner, Op::le, most);
    const Form form = inner.meaning.form;
    if (form == Form::sum) {
      undo_sum(inner, negated, most);
      if (guards_sums) undo_sum(inner, !negated, ops::real_constant(INFINITY));
    } else if (form == Form::product || form == Form::quotient) {
      undo_product(inner, negated, most, guards_sums);
    } else if (form == Form::as_real) {
      give_up();
      const Values beyond = double_above(most);
      compare(*inner.meaning.operands[0], negated ? Op::ge : Op::le, negated ? negative(beyond) : beyond);
    } else if (form == Form::absolute && !negated) {
      at_most(*inner.meaning.operands[0], most, false);
      at_most(negative(*inner.meaning.operands[0]), most, false);
    } else if (form == Form::gap && !negated) {
      limit_gap(inner, Op::le, most);
    } else if (form == Form::overlap && negated) {
      limit_overlap(inner, Op::le, most);
    } else if ((form == Form::distance || form == Form::arc) && !negated) {
      limit_distance(inner, most);
    } else {
      give_up();
    }
  }

  // Of two operands, the one that can join `limit` on its side. If both can, it is the left one, so that the
  // right one stays as it is for the index.
  static std::optional<size_t> movable(const Values& a, const Values& b, const Values& limit) {
    const auto can_move = [&](const Values& operand) {
      return !operand.reads_both() && !are_across(operand, limit);
    };
    if (can_move(a) && !(can_move(b) && a.reads_right)) return 0;
    return can_move(b) ? std::optional<size_t>(1) : std::nullopt;
  }

  void undo_sum(const Values& sum, bool negated, const Values& most) {
    const std::vector<ValuesPtr>& operands = sum.meaning.operands;
    const std::optional<size_t> moved = movable(*operands[0], *operands[1], most);
    if (!moved) return give_up();
    const auto with_sign = [&](size_t i) { return negated ? negative(*operands[i]) : *operands[i]; };
    at_most(with_sign(1 - *moved), edge_of_sum(with_sign(*moved), most, sum.precision), false);
  }

  void undo_product(const Values& product, bool negated, const Values& most, bool guards_sums) {
    const std::vector<ValuesPtr>& operands = product.meaning.operands;
    const bool divides = product.meaning.form == Form::quotient;
    const std::optional<size_t> moved = movable(*operands[0], *operands[1], most);
    const bool divisor_moves = !operands[1]->reads_both() && !are_across(*operands[1], most);
    if (divides ? !divisor_moves : !moved) return give_up();
    const size_t at = divides ? 1 : *moved;
    Values factor = *operands[at];
    if (factor.is_constant() && factor.scalar.real < 0) {
      factor = negative(factor);
      negated = !negated;
    }
    const bool is_exact = factor.is_finite_constant() && factor.scalar.real > 0;
    if (!is_exact) give_up();
    const Values& rest = *operands[1 - at];
    at_most(negated ? negative(rest) : rest, edge_of_product(factor, divides, most, product.precision),
            guards_sums && is_exact);
  }

  // Let g be the later start minus the earlier end. A gap is the greater of 0 and g.
  void limit_gap(const Values& gap, Op op, const Values& most) {
    emit(ops::exact_constant(0), op, most);
    limit_starts_past_ends(gap, op, most);
  }

  // Minus an overlap is the lesser of 0 and g. So in a row where 0 passes, g may be anything.
  void limit_overlap(const Values& overlap, Op op, const Values& most) {
    const Values zero_passes = ops::compare(ops::exact_constant(0), op, as_number(most));
    if (zero_passes.is_constant())
      return zero_passes.constant != 0 ? give_up() : limit_starts_past_ends(overlap, op, most);
    limit_starts_past_ends(overlap, op,
                           ops::choose(zero_passes, ops::untyped_constant(kHighest), as_number(most)));
  }

  // g is within a limit exactly if each start minus each end is.
  void limit_starts_past_ends(const Values& length, Op op, const Values& most) {
    std::vector<Values> ends;
    for (const ValuesPtr& operand : length.meaning.operands) {
      Values& end = ends.emplace_back(as_number(*operand));
      end.precision = length.precision;
      // A start at inf or an end at -inf can give inf - inf, although g passes an infinite limit.
      const State stray = ends.size() % 2 == 1 ? kHighest : kLowest;
      if (!most.may_be_highest || !(stray == kHighest ? end.may_be_highest : end.may_be_lowest)) continue;
      give_up();
      end = ops::choose(ops::compare(end, Op::eq, ops::untyped_constant(stray)), ops::exact_constant(0), end);
      (stray == kHighest ? end.may_be_highest : end.may_be_lowest) = false;
    }
    for (const Values* start : {&ends[0], &ends[2]}) {
      for (const Values* end : {&ends[1], &ends[3]}) {
        if (length.domain == Domain::real) {
          at_most(ops::real_sum(*start, *end, true), most, false);
        } else {
          compare(ops::linear({{1, *start}, {-1, *end}}, Family::number), op, most);
        }
      }
    }
  }

  // No coordinate differs by more than the distance, and no chord is longer than its arc.
  void limit_distance(const Values& distance, const Values& most) {
    give_up();
    const bool on_sphere = distance.meaning.form == Form::arc;
    const Values reach = reach_of(most, on_sphere ? 1 / ops::kEarthRadiusMetres : 1);
    const auto edge = [&](const Values& centre, bool upper) {
      if (on_sphere && reach.is_finite_constant()) {
        const Values steps = ops::exact_constant(steps_on_fine_grid(reach.scalar.real));
        return ops::linear({{1, on_fine_grid(centre)}, {upper ? 1 : -1, steps}}, Family::number);
      }
      const Values moved = edge_of_reach(centre, upper ? reach : negative(reach));
      return on_sphere ? on_fine_grid(moved) : moved;
    };
    const std::vector<ValuesPtr>& coordinates = distance.meaning.operands;
    const size_t dimensions = coordinates.size() / 2;
    for (size_t d = 0; d < dimensions; ++d) {
      const Values *centre = coordinates[d].get(), *other = coordinates[dimensions + d].get();
      if (centre->reads_both() || other->reads_both() || !are_across(*centre, *other)) continue;
      if (movable(*centre, *other, most) == 1) std::swap(centre, other);
      const Values key = on_sphere ? on_fine_grid(*other) : *other;
      emit(key, Op::le, edge(*centre, true));
      emit(key, Op::ge, edge(*centre, false));
    }
  }
};

}  // namespace

Bounds find_bounds(const Values& a, Op op, const Values& b) {
  BoundFinder finder;
  finder.compare(a, op, b);
  return std::move(finder.found);
}

Comparison across_sides(const Values& a, Op op, const Values& b) {
  return a.reads_right ? Comparison{share(a), op, share(b)} : Comparison{share(b), mirrored(op), share(a)};
}

Comparison one_sided(const Values& condition) {
  return {.subject = share(condition), .only_side = condition.reads_right ? Side::right : Side::left};
}

}  // namespace condjoin
