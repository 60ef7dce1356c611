#include "keys/edges.hpp"

#include <fmt/format.h>

#include <cmath>

#include "expr/float_order.hpp"
#include "expr/real_math.hpp"

namespace condjoin {
namespace {

// Far above the rounding error of a distance, and far below any difference that matters.
constexpr double kReachMargin = 1e-9;
// The square of a smaller difference can round to 0.
constexpr double kLeastReach = 1e-150;
// A grid step is about 2 cm on the earth.
constexpr double kGridSteps = 0x1p28;

// The last double that passes. Nearly always it is `guess` or the one below, which takes no search.
template <class Test>
double last_passing_near(double guess, const Test& passes) {
  if (std::isfinite(guess)) {
    const int64_t found = ordinal_of(guess) - int64_t{!passes(guess)};
    if (passes(float_of(found)) && !passes(float_of(found + 1))) return float_of(found);
  }
  const int64_t found = last_passing(std::isnan(guess) ? 0 : ordinal_of(guess), passes);
  return found < -kInfinityOrdinal ? NAN : float_of(found);
}

template <class Round>
double sum_edge(double addend, double limit, const Round& round) {
  if (std::isnan(addend) || std::isnan(limit)) return NAN;
  // Opposite infinities have no sum, so these two do not follow from the search.
  if (addend == -INFINITY) return std::numeric_limits<double>::max();
  if (addend == INFINITY) return limit == INFINITY ? INFINITY : NAN;
  return last_passing_near(limit - addend, [&](double y) { return round(y + addend) <= limit; });
}

}  // namespace

Values edge_of_sum(const Values& addend, const Values& limit, int precision) {
  const std::string name = fmt::format("edge of sum {}", precision);
  if (precision == kDoublePrecision) {
    return ops::map_real(name, addend, limit, kDoublePrecision,
                         [](double a, double most) { return sum_edge(a, most, std::identity()); });
  }
  return ops::map_real(name, addend, limit, kDoublePrecision, [precision](double a, double most) {
    return sum_edge(a, most, [precision](double sum) { return round_to_precision(sum, precision); });
  });
}

Values edge_of_product(const Values& factor, bool divides, const Values& limit, int precision) {
  const auto edge = [=](double by, double most) -> double {
    if (std::isnan(by) || std::isnan(most)) return NAN;
    if (by <= 0 || std::isinf(by)) return INFINITY;
    return last_passing_near(divides ? most * by : most / by, [=](double y) {
      return round_to_precision(divides ? y / by : y * by, precision) <= most;
    });
  };
  return ops::map_real(fmt::format("edge of product {} {}", divides, precision), factor, limit,
                       kDoublePrecision, edge);
}

Values double_below(const Values& values) {
  return ops::map_real("below", values, kDoublePrecision,
                       [](double x) { return x == -INFINITY ? NAN : std::nextafter(x, -INFINITY); });
}

Values double_above(const Values& values) {
  return ops::map_real("above", values, kDoublePrecision,
                       [](double x) { return std::nextafter(x, INFINITY); });
}

Values reach_of(const Values& limit, double scale) {
  return ops::map_real(fmt::format("reach {}", scale), limit, kDoublePrecision,
                       [scale](double length) { return length * scale * (1 + kReachMargin) + kLeastReach; });
}

Values edge_of_reach(const Values& centre, const Values& step) {
  return ops::map_real("edge of reach", centre, step, kDoublePrecision,
                       [](double x, double by) { return std::isinf(by) ? by : x + by; });
}

int64_t steps_on_fine_grid(double reach) {
  return static_cast<int64_t>(std::ceil(std::clamp(reach, -1.0, 4.0) * kGridSteps)) + 1;
}

Values on_fine_grid(const Values& coordinate) {
  Values result = ops::exact_shape(Family::number, make_type("l"));
  result.reader = Values::ReadExact([](Inputs in, const RowBlock& block, ExactBlock& out) {
    const Scratch<RealBlock> read;
    in[0]->read(block, *read);
    out.width = ExactBlock::Width::narrow;
    out.all_finite = false;
    flag_missing(*read, block.count, out.states);
    for (size_t i = 0; i < block.count; ++i) {
      // An edge may lie anywhere, but no place is beyond 1. NaN fails the first test, and becomes 0.
      const double shifted = read->values[i] + 2;
      const double positive = shifted > 0 ? shifted : 0;
      out.narrow[i] = static_cast<int32_t>((positive < 4 ? positive : 4) * kGridSteps);
    }
  });
  return ops::node(std::move(result), "grid", {coordinate});
}

}  // namespace condjoin
