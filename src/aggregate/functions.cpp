#include "aggregate/functions.hpp"

#include "aggregate/exact_results.hpp"
#include "aggregate/listed_functions.hpp"
#include "aggregate/order_statistics.hpp"
#include "arrow/read.hpp"
#include "kernels/text_form.hpp"

namespace condjoin {
namespace {

bool any_type(const Type&) { return true; }

bool is_numeric(const Type& type) {
  return type.kind == Kind::null || type.kind == Kind::boolean || is_number(type.kind);
}
bool can_add(const Type& type) { return is_numeric(type) || type.kind == Kind::duration; }
bool can_average(const Type& type) { return can_add(type) || type.kind == Kind::timestamp; }

// A float64 that the monoid's own `result` gives.
template <class Monoid>
std::unique_ptr<Result> float_result(Call& call) {
  return call.never_null<double>(
      "g", [&totals = call.floats<Monoid>()](const MatchBlock& block, double* values, uint8_t*) {
        std::transform(totals.of(block), totals.of(block) + block.rows(), values,
                       [](const typename Monoid::State& state) { return Monoid::result(state); });
      });
}

std::unique_ptr<Result> count(Call& call) {
  return call.never_null<int64_t>(
      "l", [&tally = call.counts()](const MatchBlock& block, int64_t* counts, uint8_t*) {
        std::copy_n(tally.of(block), block.rows(), counts);
      });
}

std::unique_ptr<Result> sum(Call& call) {
  return call.type().kind == Kind::floating ? float_result<FloatSum>(call) : exact_sum(call);
}

std::unique_ptr<Result> product(Call& call) {
  const bool has_fractions = call.type().kind == Kind::floating || call.type().kind == Kind::decimal;
  return has_fractions ? float_result<FloatProduct>(call) : exact_product(call);
}

std::unique_ptr<Result> mean(Call& call) {
  if (call.type().kind != Kind::floating) return exact_mean(call);
  const Totals<Tally>& tally = call.counts();
  const Totals<FloatSum>& totals = call.floats<FloatSum>();
  return call.nullable<double>("g",
                               [&tally, &totals](const MatchBlock& block, double* means, uint8_t* nulls) {
                                 const std::span counts(tally.of(block), block.rows());
                                 float_means(counts, totals.of(block), means);
                                 mark_nulls_below(1, counts, nulls);
                               });
}

template <class Monoid, class T = typename Monoid::State>
std::unique_ptr<Result> folded_extreme(Call& call, const Totals<Monoid>& extremes) {
  return call.nullable<T>(call.type().format, [&tally = call.counts(), &extremes](const MatchBlock& block,
                                                                                  T* values, uint8_t* nulls) {
    std::copy_n(extremes.of(block), block.rows(), values);
    mark_nulls_below(1, {tally.of(block), block.rows()}, nulls);
  });
}

// Plain numbers are folded themselves. For the rest, the best row is picked.
template <bool kGreatest>
std::unique_ptr<Result> extreme(Call& call) {
  const Column* source =
      has_plain_extremes(*call.argument) && call.carried_is_argument ? call.carried : nullptr;
  if (!source || call.presence().has_negative_zero)
    return call.picked(kGreatest ? Keep::Rule::largest : Keep::Rule::smallest);
  return std::make_unique<OwnValues>(call.type().kind == Kind::floating
                                         ? folded_extreme(call, call.floats<Extreme<double, kGreatest>>())
                                         : folded_extreme(call, call.integers<Extreme<int64_t, kGreatest>>()),
                                     *source);
}

template <Keep::Rule kRule>
std::unique_ptr<Result> picked(Call& call) {
  return call.picked(kRule);
}

template <bool kTakesRoot>
std::unique_ptr<Result> spread(Call& call) {
  return call.nullable<double>(
      "g", [&totals = call.floats<Moments>()](const MatchBlock& block, double* values, uint8_t* nulls) {
        const Moments::State* moments = totals.of(block);
        const size_t rows = block.rows();
#pragma omp simd
        for (size_t i = 0; i < rows; ++i) values[i] = Moments::variance(moments[i]);
        for (size_t i = 0; kTakesRoot && i < rows; ++i) values[i] = std::sqrt(values[i]);
        for (size_t i = 0; i < rows; ++i) nulls[i] = std::isnan(values[i]);
      });
}

std::unique_ptr<Result> median(Call& call) { return quantile(call, 0.5); }

std::unique_ptr<Result> given_quantile(Call& call) {
  const Column& given = call.further[0];
  Buffer<double> copy;
  const double fraction = is_numeric(given.type()) ? *read_doubles(given, true, NAN, copy) : NAN;
  if (!(fraction >= 0 && fraction <= 1)) {
    fail(ErrorKind::value, "option-invalid",
         "Aggregate '{}' needs a number from 0 to 1 as its quantile, as in quantile(x, 0.9).",
         call.site.aggregate);
  }
  return quantile(call, fraction);
}

std::unique_ptr<Result> separated_texts(Call& call) {
  if (call.further.empty()) return string_agg(call, ",");
  std::string_view separator;
  if (call.further[0].type().kind == Kind::string) read_text(call.further[0], 0, 1, &separator);
  if (!separator.data()) {
    fail(ErrorKind::value, "option-invalid",
         "Aggregate '{}' needs text as its separator, as in string_agg(x, ',').", call.site.aggregate);
  }
  return string_agg(call, separator);
}

std::vector<Expr> shared_ends(std::span<const Expr> arguments) {
  const std::optional<IntervalExpr> first = as_interval(arguments[0]), second = as_interval(arguments[1]);
  return first && second ? shared_part(*first, *second) : std::vector<Expr>();
}

using enum ArgumentUse;
using enum Method;

const AggregateFunction kFunctions[] = {
    {"count", counted, folded, any_type, count},
    {"sum", computed, folded, can_add, sum},
    {"prod", computed, folded, is_numeric, product},
    {"mean", computed, folded, can_average, mean},
    {"avg", computed, folded, can_average, mean},
    {"min", ordered, folded, any_type, extreme<false>},
    {"max", ordered, folded, any_type, extreme<true>},
    {"first", carried, folded, any_type, picked<Keep::Rule::first>},
    {"last", carried, folded, any_type, picked<Keep::Rule::last>},
    {"var", computed, folded, is_numeric, spread<false>},
    {"std", computed, folded, is_numeric, spread<true>},
    {"median", computed, ranked, can_average, median},
    {"quantile", computed, ranked, can_average, given_quantile, {"x, 0.9", 2, 2}},
    {"list", carried, by_pairs, any_type, list},
    {"string_agg", carried, by_pairs, has_text_form, separated_texts, {"x, ','", 1, 2}},
    {"covered", computed, by_pairs, any_type, covered, {"[l.a, l.b), [r.c, r.d)", 2, 2, shared_ends}},
};

const AggregateFunction kCountDistinct{"count distinct", counted, ranked, any_type, count_distinct};

}  // namespace

std::string AggregateFunction::form() const { return fmt::format("{}({})", name, signature.example); }

const AggregateFunction* find_aggregate_function(std::string_view name) {
  const auto* found = std::ranges::find(kFunctions, name, &AggregateFunction::name);
  return found == std::end(kFunctions) ? nullptr : found;
}

std::vector<std::string> aggregate_function_names() {
  std::vector<std::string> names;
  for (const AggregateFunction& each : kFunctions) names.emplace_back(each.name);
  return names;
}

const AggregateFunction& count_distinct_function() { return kCountDistinct; }

}  // namespace condjoin
