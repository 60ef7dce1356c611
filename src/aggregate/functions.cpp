#include "aggregate/functions.hpp"

#include "aggregate/exact_results.hpp"

namespace condjoin {
namespace {

bool any_type(const Type&) { return true; }

bool is_number(const Type& type) {
  return type.kind == Kind::null || type.kind == Kind::boolean || type.kind == Kind::signed_integer ||
         type.kind == Kind::unsigned_integer || type.kind == Kind::floating || type.kind == Kind::decimal;
}
bool can_add(const Type& type) { return is_number(type) || type.kind == Kind::duration; }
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
  const Column* source = has_plain_extremes(*call.argument) ? call.argument_in_payload() : nullptr;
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

constexpr AggregateFunction kFunctions[] = {
    {"count", ArgumentUse::counted, any_type, count},
    {"sum", ArgumentUse::computed, can_add, sum},
    {"prod", ArgumentUse::computed, is_number, product},
    {"mean", ArgumentUse::computed, can_average, mean},
    {"min", ArgumentUse::ordered, any_type, extreme<false>},
    {"max", ArgumentUse::ordered, any_type, extreme<true>},
    {"first", ArgumentUse::carried, any_type, picked<Keep::Rule::first>},
    {"last", ArgumentUse::carried, any_type, picked<Keep::Rule::last>},
};

}  // namespace

const AggregateFunction& find_aggregate_function(std::string_view function, std::string_view aggregate) {
  std::vector<std::string> names;
  for (const AggregateFunction& each : kFunctions) names.emplace_back(each.name);
  return kFunctions[choose_option(fmt::format("The function of aggregate '{}'", aggregate), function, names)];
}

}  // namespace condjoin
