// Seeded fuzzing of the condition parser and of binding to typed columns. CONDJOIN_FUZZ_CASES sets the
// length.
#include <gtest/gtest.h>

#include <set>

#include "exec/join_operator.hpp"
#include "expr/binder.hpp"
#include "expr/evaluate.hpp"
#include "expr/pair_values.hpp"
#include "expr/parser.hpp"
#include "join_oracle.hpp"

namespace condjoin::fixtures {
namespace {

using Words = std::vector<std::string>;

// A column for each kind of key, with the extremes of its storage.
Table typed_table() {
  const Integers wide{INT64_MIN, -1, 0, std::nullopt, 86'400, INT64_MAX};
  const Integers narrow{INT32_MIN, -1, 0, std::nullopt, 7, INT32_MAX};
  const std::vector<std::optional<double>> reals{-INFINITY, -0.0, 0.05, std::nullopt, NAN, 3e38};
  const std::vector<std::string_view> texts{"", "a", {}, "2024-01-01", "\xff", "a longer piece of text"};
  return {{column_of<int64_t>("i", "l", wide), column_of<uint64_t>("u", "L", wide),
           column_of<int8_t>("c", "c", wide), column_of<double>("f", "g", reals),
           column_of<float>("h", "f", reals), column_of<Int128>("m", "d:38,4", wide),
           column_of<int32_t>("d", "tdD", narrow), column_of<int64_t>("t", "tsn:", wide),
           column_of<int64_t>("e", "tss:", wide), column_of<int64_t>("z", "tsu:UTC", wide),
           column_of<int64_t>("p", "tDm", wide), column_of<int32_t>("k", "tts", Integers(6, 3600)),
           make_text_column("s", make_type("u"), texts), Column("n", make_type("n"), {Chunk{.length = 6}})},
          6};
}

class Writer {
 public:
  explicit Writer(uint64_t seed) : random_(seed) {}

  std::string conditions() {
    std::string text = condition();
    while (one_in(4)) text += " and " + condition();
    while (one_in(4)) damage(text);
    return text;
  }

  std::string value() {
    family_ = random_();
    return computed("l.");
  }

 private:
  bool one_in(size_t n) { return random_() % n == 0; }
  std::string pick(const Words& words) { return words[random_() % words.size()]; }

  std::string literal() {
    static const Words kLiterals{"0",
                                 "1",
                                 "-1",
                                 "0.05",
                                 "2.5",
                                 "1e3",
                                 "1e-400",
                                 "1e400",
                                 "1e99999999999",
                                 "inf",
                                 "-inf",
                                 "true",
                                 "9223372036854775807",
                                 "-9223372036854775808",
                                 "18446744073709551616",
                                 std::string(38, '9'),
                                 std::string(90, '9'),
                                 "0." + std::string(60, '0') + "1",
                                 "5s",
                                 "-30d",
                                 "1.5h",
                                 "1ns",
                                 "0.1ns",
                                 "99999999999999999999w",
                                 "'a'",
                                 "''",
                                 "'it''s'",
                                 "'2024-01-01'",
                                 "'9999-12-31 23:59:59.999999999'",
                                 "'2024-02-30'",
                                 "'2024-01-01T00:00:00+02:00'",
                                 "'12:30'",
                                 "null",
                                 "3mo",
                                 "-1y",
                                 "1h30m",
                                 "1mo1d"};
    return pick(kLiterals);
  }

  // Columns of one family are mostly comparable, which gets past the type check.
  std::string column(const char* side) {
    static const Words kFamilies{"iucfhm", "iucm", "dte", "dtep", "z", "zp", "p", "k", "s", "iufmdtzpksn"};
    const std::string& family = kFamilies[family_ % kFamilies.size()];
    return std::string(side) + family[random_() % family.size()];
  }

  std::string operand(const char* side) {
    if (one_in(10)) return literal();
    if (depth_ < kMostDepth && one_in(4)) return computed(side);
    std::string text = column(side);
    if (one_in(6)) text = "coalesce(" + text + ", " + literal() + ")";
    while (one_in(4)) text += pick({" + ", " - "}) + (one_in(2) ? literal() : column(side));
    return text;
  }

  // Each # of a form is an operand, and each ? a condition.
  std::string filled(std::string_view form, const char* side) {
    ++depth_;
    std::string text;
    for (const char c : form) {
      const char* own = one_in(3) ? (one_in(2) ? "l." : "r.") : side;
      text += c == '#' ? operand(own) : c == '?' ? condition() : std::string(1, c);
    }
    --depth_;
    return text;
  }

  std::string computed(const char* side) {
    static const Words kForms{"(# - #)",
                              "(# - #)",
                              "(# + #)",
                              "(# * #)",
                              "(# / #)",
                              "(-#)",
                              "abs(# - #)",
                              "least(#, #)",
                              "greatest(#, #, #)",
                              "coalesce(#, #)",
                              "if(?, #, #)",
                              "floor(#)",
                              "ceil(#)",
                              "round(#, -1)",
                              "sqrt(#)",
                              "pow(#, #)",
                              "lower(#)",
                              "upper(#)",
                              "trim(#)",
                              "length(#)",
                              "date(#)",
                              "time(#)",
                              "year(#)",
                              "isodow(#)",
                              "hour(#)",
                              "date_trunc('month', #)",
                              "date_trunc('hour', #)",
                              "(# + 1mo)",
                              "overlap([#, #), [#, #))",
                              "gap([#, #), [#, #))",
                              "distance((#, #), (#, #))",
                              "haversine(#, #, #, #)",
                              "ip(#)",
                              "count(distinct # order by # desc)"};
    return filled(pick(kForms), side);
  }

  std::string logic(const char* side) {
    static const Words kForms{"(? or ?)",
                              "(? or ?)",
                              "(? and ?)",
                              "not ?",
                              "# is null",
                              "# is distinct from #",
                              "# in (#, #)",
                              "# not in [#, #)",
                              "# like #",
                              "starts_with(#, #)",
                              "regexp_matches(#, 'a|^$')",
                              "(?) = (?)",
                              "# in cidr(#)"};
    return filled(pick(kForms), side);
  }

  std::string interval(const char* side) {
    return pick({"[", "("}) + operand(side) + ", " + operand(side) + pick({"]", ")"});
  }

  std::string condition() {
    if (depth_ == 0) family_ = random_();
    const char *a = "l.", *b = "r.";
    if (one_in(2)) std::swap(a, b);
    if (depth_ < kMostDepth && one_in(4)) return logic(a);
    if (one_in(12)) b = a;
    if (one_in(12)) return column("");
    if (one_in(8)) return operand(a) + " between " + operand(b) + " and " + operand(b);
    if (one_in(8)) return interval(a) + " overlaps " + interval(b);
    if (one_in(6)) return "abs(" + column(a) + " - " + column(b) + pick({") <= ", ") < "}) + literal();
    return operand(a) + pick({" == ", " != ", " < ", " <= ", " > ", " >= "}) + operand(b);
  }

  void damage(std::string& text) {
    const size_t at = random_() % (text.size() + 1), length = random_() % 4;
    if (one_in(3)) {
      text.erase(at, length);
    } else if (one_in(3)) {
      text.insert(at, length, static_cast<char>(random_()));
    } else {
      text.insert(at, pick({"(", ")", "\"", "'", ".", ",", "-", " or ", "abs(", "l.", "e", "\n", "é"}));
    }
  }

  static constexpr int kMostDepth = 3;
  int depth_ = 0;
  std::mt19937_64 random_;
  size_t family_ = 0;
};

// Evaluates the conditions on every pair, with no index and no rewriting.
uint64_t count_by_evaluating(const Conditions& conditions, const Table& table) {
  std::vector<Row> left, right;
  for (Row pair = 0; pair < table.rows * table.rows; ++pair) {
    left.push_back(pair / table.rows);
    right.push_back(pair % table.rows);
  }
  const PairValues all(Binder(table, table).bind_condition(Expr::all_of(conditions.all())));
  uint64_t passing = low_bits(left.size());
  all.values().test({.count = left.size(), .left = left.data(), .right = right.data()}, &passing);
  return std::popcount(passing);
}

TEST(ConditionFuzz, EveryTextJoinsConsistentlyOrGetsACodedError) {
  const char* asked = std::getenv("CONDJOIN_FUZZ_CASES");
  const size_t cases = asked ? std::stoul(asked) : 20'000;
  const Table table = typed_table();
  std::map<std::string, size_t> outcomes;
  for (size_t seed = 0; seed < cases && !HasFailure(); ++seed) {
    const std::string text = Writer(seed).conditions();
    SCOPED_TRACE(text);
    ++outcomes[code_of([&] {
      const Conditions conditions = conditions_of(text);
      const JoinOperator join(JoinRequest(conditions), {table}, {}),
          mirrored(JoinRequest(conditions.swapped()), {table}, {});
      const uint64_t pairs = join.count_pairs(table);
      const std::string later = code_of([&] {
        EXPECT_EQ(join.matches(table).pairs(), pairs);
        EXPECT_EQ(mirrored.count_pairs(table), pairs);
        EXPECT_EQ(count_by_evaluating(conditions, table), pairs);
        for (const Expr& condition : conditions.on)
          EXPECT_EQ(parse_expression(condition.text()).text(), condition.text());
      });
      // Whether a bad value is met depends on which rows a plan has to look at.
      EXPECT_TRUE(later.empty() || later == "address-invalid" || later == "arithmetic-overflow") << later;
    })];
  }
  for (const char* code : {"", "condition-syntax", "column-missing", "types-incomparable"})
    EXPECT_GT(outcomes[code], cases / 500) << code;
}

TEST(ConditionFuzz, EveryValueBecomesAColumnOrGetsACodedError) {
  const Table table = typed_table();
  const std::vector<Row> left{0, 1, 2, 3, 4, 5, kNoRow}, right{kNoRow, 5, 4, 3, 2, 1, 0};
  size_t columns = 0;
  for (size_t seed = 0; seed < 5000 && !HasFailure(); ++seed) {
    const std::string text = Writer(seed).value();
    SCOPED_TRACE(text);
    code_of([&] {
      EXPECT_EQ(PairValues(parse_expression(text), table, table).column_at(left, right).size(), left.size());
      ++columns;
    });
  }
  EXPECT_GT(columns, 500);
}

TEST(ConditionFuzz, HugeTextsAreRefused) {
  const auto repeated = [](std::string_view piece) {
    std::string text;
    for (int i = 0; i < 200'000; ++i) text += piece;
    return text;
  };
  const Table table = typed_table();
  for (const std::string& text :
       {repeated("("), repeated("abs("), repeated("coalesce("), "l.i < " + repeated("-"),
        repeated("l.i < r.i and ") + "i", "l.i < r.i" + repeated(" + r.i")}) {
    const std::string code =
        code_of([&] { JoinOperator(JoinRequest(conditions_of(text)), {table}, {}).count_pairs(table); });
    EXPECT_TRUE(code == "condition-syntax" || code == "limit-exceeded") << text.substr(0, 30) << code;
  }
}

}  // namespace
}  // namespace condjoin::fixtures
