#include "expr/functions.hpp"

#include <cmath>

#include "base/error.hpp"
#include "expr/addresses.hpp"
#include "expr/arithmetic.hpp"
#include "expr/calendar.hpp"
#include "expr/choice.hpp"
#include "expr/geometry.hpp"
#include "expr/logic.hpp"
#include "expr/pattern.hpp"
#include "expr/real_math.hpp"
#include "expr/text_functions.hpp"

namespace condjoin {
namespace {

using namespace ops;
using enum ScalarFunction::Takes;
using Arguments = const std::vector<Values>&;

constexpr size_t kAny = SIZE_MAX;
constexpr int kMostRoundedDigits = 400;

const std::string& constant_text(const Values& values, std::string_view what) {
  if (values.is_finite_constant() && values.family == Family::text) return values.scalar.text;
  fail(ErrorKind::value, "condition-syntax", "{} must be a string in quotes or a parameter, and {} is not.",
       what, values.description());
}

int rounded_digits(const Values& digits) {
  const bool is_whole =
      digits.is_finite_constant() && digits.domain == Domain::exact && denominator(digits.constant) == 1;
  if (is_whole && abs(digits.constant) <= kMostRoundedDigits)
    return static_cast<int>(numerator(digits.constant));
  fail(ErrorKind::value, "condition-syntax",
       "The digits of round must be a whole constant from -{0} to {0}, and {1} is not.", kMostRoundedDigits,
       digits.description());
}

Values of_double(std::string_view name, const Values& x, double (*function)(double)) {
  return map_real(name, to_real(x), kDoublePrecision, function);
}

// std::pow gives 1 for a missing value to the power 0.
double power(double base, double exponent) {
  return std::isnan(base) || std::isnan(exponent) ? NAN : std::pow(base, exponent);
}

Values matches_pattern(Arguments x) {
  const std::string& pattern = constant_text(x[1], "The pattern of regexp_matches");
  check_pattern_syntax(pattern);
  const std::string name = "regexp " + x[1].signature;
  if (x[0].column) return test_cells(x[0], name, make_pattern_test(pattern));
  return test_blocks<StringBlock>(x[0], name,
                                  [pattern](const StringBlock& block, size_t count, uint64_t* mask) {
                                    keep_matching(pattern, {block.texts, count}, mask);
                                  });
}

[[noreturn]] Values network_out_of_place(Arguments) {
  fail(ErrorKind::value, "condition-syntax", "cidr goes after `in`, as in ip(l.address) in cidr(r.network).");
}

constexpr ScalarFunction kFunctions[] = {
    {"abs", 1, 1, alike, "abs(l.x - r.x)", [](Arguments x) { return absolute(x[0]); }},
    {"least", 1, kAny, alike, "least(l.x, r.x)",
     [](Arguments x) { return extreme(x, Op::lt, Missing::skipped); }},
    {"greatest", 1, kAny, alike, "greatest(l.x, r.x)",
     [](Arguments x) { return extreme(x, Op::gt, Missing::skipped); }},
    {"coalesce", 1, kAny, alike, "coalesce(r.end, inf)", [](Arguments x) { return coalesce(x); }},
    {"if", 3, 3, alike, "if(l.x > 0, l.a, l.b)", [](Arguments x) { return choose(x[0], x[1], x[2]); }},
    {"floor", 1, 1, numbers, "floor(l.x)", [](Arguments x) { return round_number(x[0], Rounding::down); }},
    {"ceil", 1, 1, numbers, "ceil(l.x)", [](Arguments x) { return round_number(x[0], Rounding::up); }},
    {"round", 1, 2, numbers, "round(l.x, 2)",
     [](Arguments x) {
       return round_number(x[0], Rounding::nearest, x.size() > 1 ? rounded_digits(x[1]) : 0);
     }},
    {"sqrt", 1, 1, numbers, "sqrt(l.x)", [](Arguments x) { return of_double("sqrt", x[0], std::sqrt); }},
    {"exp", 1, 1, numbers, "exp(l.x)", [](Arguments x) { return of_double("exp", x[0], std::exp); }},
    {"ln", 1, 1, numbers, "ln(l.x)", [](Arguments x) { return of_double("ln", x[0], std::log); }},
    {"pow", 2, 2, numbers, "pow(l.x, 2)",
     [](Arguments x) { return map_real("pow", to_real(x[0]), to_real(x[1]), kDoublePrecision, power); }},

    {"lower", 1, 1, text, "lower(l.mail)", [](Arguments x) { return lower_case(x[0]); }},
    {"upper", 1, 1, text, "upper(l.code)", [](Arguments x) { return upper_case(x[0]); }},
    {"trim", 1, 1, text, "trim(l.name)", [](Arguments x) { return trimmed(x[0]); }},
    {"length", 1, 1, text, "length(r.prefix)", [](Arguments x) { return text_length(x[0]); }},
    {"starts_with", 2, 2, text, "starts_with(l.number, r.prefix)",
     [](Arguments x) {
       return test_texts("starts_with", x[0], x[1], [](auto a, auto b) { return a.starts_with(b); });
     }},
    {"ends_with", 2, 2, text, "ends_with(l.host, r.domain)",
     [](Arguments x) {
       return test_texts("ends_with", x[0], x[1], [](auto a, auto b) { return a.ends_with(b); });
     }},
    {"contains", 2, 2, text, "contains(l.note, r.word)",
     [](Arguments x) {
       return test_texts("contains", x[0], x[1], [](auto a, auto b) { return a.find(b) != a.npos; });
     }},
    {syntax::kLike, 2, 2, text, "l.name like 'A%'",
     [](Arguments x) { return test_texts("like", x[0], x[1], is_like); }},
    {"regexp_matches", 2, 2, text, "regexp_matches(l.gene, '^MT-')", matches_pattern},

    {"date", 1, 1, times, "date(l.t)", [](Arguments x) { return date_of(x[0]); }},
    {"time", 1, 1, times, "time(l.t)", [](Arguments x) { return time_of_day(x[0]); }},
    {"year", 1, 1, times, "year(l.t)", [](Arguments x) { return date_part(x[0], DatePart::year); }},
    {"month", 1, 1, times, "month(l.t)", [](Arguments x) { return date_part(x[0], DatePart::month); }},
    {"day", 1, 1, times, "day(l.t)", [](Arguments x) { return date_part(x[0], DatePart::day); }},
    {"hour", 1, 1, times, "hour(l.t)", [](Arguments x) { return date_part(x[0], DatePart::hour); }},
    {"isodow", 1, 1, times, "isodow(l.t)", [](Arguments x) { return date_part(x[0], DatePart::isodow); }},
    {"date_trunc", 2, 2, times, "date_trunc('month', l.t)",
     [](Arguments x) { return start_of(constant_text(x[0], "The period of date_trunc"), x[1]); }},

    {"overlap", 2, 2, intervals, "overlap([l.a, l.b), [r.c, r.d))", [](Arguments x) { return overlap(x); }},
    {"gap", 2, 2, intervals, "gap([l.a, l.b), [r.c, r.d))", [](Arguments x) { return gap(x); }},
    {"distance", 2, 2, points, "distance((l.x, l.y), (r.x, r.y))", [](Arguments x) { return distance(x); }},
    {"haversine", 4, 4, numbers, "haversine(l.lat, l.lon, r.lat, r.lon)",
     [](Arguments x) { return haversine(x); }},

    {"ip", 1, 1, text, "ip(l.address)", [](Arguments x) { return address_of(x[0]); }},
    {"cidr", 1, 1, text, "ip(l.address) in cidr(r.network)", network_out_of_place},
    {"prefix_length", 1, 1, text, "prefix_length(r.network)",
     [](Arguments x) { return prefix_length(x[0]); }},
    {kFirstAddress, 1, 1, text, "", [](Arguments x) { return first_address(x[0]); }},
    {kLastAddress, 1, 1, text, "", [](Arguments x) { return last_address(x[0]); }},
};

}  // namespace

const ScalarFunction* find_scalar_function(std::string_view name) {
  const auto* found = std::ranges::find(kFunctions, name, &ScalarFunction::name);
  return found == std::end(kFunctions) ? nullptr : found;
}

const ScalarFunction& function_of(const Expr& call) {
  const ScalarFunction* function = find_scalar_function(call.name());
  if (!function) {
    std::vector<std::string> names;
    for (const ScalarFunction& known : kFunctions) {
      if (!known.example.empty()) names.emplace_back(known.name);
    }
    fail(ErrorKind::value, "function-unknown", "There is no function '{}'.{}", call.name(),
         suggestion(call.name(), names));
  }
  const size_t given = call.arguments().size();
  if (given < function->least_arguments || given > function->most_arguments) {
    fail(ErrorKind::value, "condition-syntax", "{} has the wrong number of arguments. Write it as in {}.",
         call.text(), function->example);
  }
  return *function;
}

}  // namespace condjoin
