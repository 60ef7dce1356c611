// Every strategy and every sink against a nested loop.

#include <gtest/gtest.h>

#include <numeric>
#include <thread>

#include "base/context.hpp"
#include "base/machine.hpp"
#include "base/parallel.hpp"
#include "exec/join_stream.hpp"
#include "join_oracle.hpp"
#include "kernels/gather.hpp"
#include "plan/strategy.hpp"

namespace condjoin::fixtures {
namespace {

// Left and right positions, with -1 on a padded side.
using Pairs = std::vector<std::pair<int64_t, int64_t>>;

Pairs pairs_of(const Expected& expected, bool padded = false) {
  Pairs pairs;
  for (int64_t i = 0; i < std::ssize(expected); ++i) {
    for (const int64_t j : expected[i]) pairs.emplace_back(i, j);
    if (padded && expected[i].empty()) pairs.emplace_back(i, -1);
  }
  return pairs;
}

Pairs pairs_of(const Matches& matches) {
  std::vector<int64_t> left(matches.pairs()), right(matches.pairs());
  const size_t cut = left.size() / 3;
  matches.copy_pairs(0, std::span(left).first(cut), std::span(right).first(cut));
  matches.copy_pairs(cut, std::span(left).subspan(cut), std::span(right).subspan(cut));
  Pairs pairs(left.size());
  for (size_t i = 0; i < left.size(); ++i) pairs[i] = {left[i], right[i]};
  return pairs;
}

// What the operators of one check share.
struct Setting {
  Conditions conditions;
  Context context;
  std::shared_ptr<PreparedRight> prepared;
};

class Checker {
 public:
  Checker(const Setting& setting, const Sample& left, const Sample& right, const Expected& expected)
      : setting_(setting), left_(left), right_(right), expected_(expected) {}

  void check_every_sink() {
    check_joins();
    check_matches();
    check_picks();
    check_existence();
    check_aggregates();
    check_stream();
  }

 private:
  JoinOperator operator_for(const Input& right, const ResultOptions& options,
                            std::vector<Aggregate> aggregates = {}) const {
    return {JoinRequest(setting_.conditions, options, std::move(aggregates)), right, setting_.context,
            setting_.prepared};
  }

  static Input carrying(const Sample& sample, const char* name) {
    return {sample.input.keys, {{sample.input.keys.column(name, "")}, sample.input.rows()}};
  }

  // Also checks that the right values are those of the positions.
  Pairs positions_in(const Table& joined) const {
    const Table table = materialize(joined);
    const Integers left = cells_of(table.column("left_row", "")),
                   right = cells_of(table.column("right_row", ""));
    Pairs pairs(table.rows);
    Integers values(table.rows);
    for (size_t i = 0; i < table.rows; ++i) {
      pairs[i] = {left[i].value_or(-1), right[i].value_or(-1)};
      if (pairs[i].second >= 0) values[i] = right_.records.at(pairs[i].second).v;
    }
    EXPECT_EQ(cells_of(table.column("v", "")), values);
    return pairs;
  }

  Pairs outer_pairs() const {
    Pairs pairs = pairs_of(expected_, true);
    std::vector<bool> matched(right_.records.size());
    for (const auto& pair : pairs) {
      if (pair.second >= 0) matched[pair.second] = true;
    }
    for (int64_t j = 0; j < std::ssize(matched); ++j) {
      if (!matched[j]) pairs.emplace_back(-1, j);
    }
    return pairs;
  }

  void check_joins() {
    const Input left = carrying(left_, "s"), right = carrying(right_, "v");
    EXPECT_EQ(positions_in(operator_for(right, {.positions = true}).run(left)), pairs_of(expected_));
    EXPECT_EQ(positions_in(operator_for(right, {.how = How::outer, .positions = true}).run(left)),
              outer_pairs());
  }

  Matches find(std::string_view keep) {
    return operator_for(right_.input, {.keep = std::string(keep)}).matches(left_.input.keys);
  }

  void check_matches() {
    const Pairs pairs = pairs_of(expected_);
    EXPECT_EQ(operator_for(right_.input, {}).count_pairs(left_.input.keys), pairs.size());
    const Matches matches = find("all");
    EXPECT_EQ(pairs_of(matches), pairs);
    const Matches::Blocks blocks = matches.blocks([](uint64_t) {});
    Expected sliced(expected_.size());
    for (size_t i = 0; i < sliced.size(); ++i) {
      sliced[i].assign(blocks.positions.data() + blocks.starts[i], blocks.positions.data() + blocks.ends[i]);
      std::ranges::sort(sliced[i]);
    }
    EXPECT_EQ(sliced, expected_);
  }

  // The match with the least rank(left record, right record, right position) must be the one kept.
  template <class Rank>
  void check_pick(const char* keep, const Rank& rank) {
    Pairs best;
    for (int64_t i = 0; i < std::ssize(expected_); ++i) {
      const auto by_rank = [&](int64_t j) { return rank(left_.records[i], right_.records[j], j); };
      if (!expected_[i].empty()) best.emplace_back(i, std::ranges::min(expected_[i], {}, by_rank));
    }
    EXPECT_EQ(pairs_of(find(keep)), best) << keep;
  }

  void check_picks() {
    check_pick("first", [](auto&, auto&, int64_t j) { return j; });
    check_pick("last", [](auto&, auto&, int64_t j) { return -j; });
    check_pick("smallest(r.lo)", [](auto&, auto& r, int64_t j) { return std::pair(r.lo, j); });
    check_pick("largest(r.y)", [](auto&, auto& r, int64_t j) { return std::pair(-r.y, -j); });
    check_pick("nearest(l.lo, r.lo)", [](auto& l, auto& r, int64_t j) {
      return std::tuple(std::abs(l.lo - r.lo), r.lo, r.lo <= l.lo ? -j : j);
    });
    const Pairs any = pairs_of(find("any"));
    EXPECT_EQ(std::ssize(any), std::ranges::count_if(expected_, [](auto& rows) { return !rows.empty(); }));
    EXPECT_TRUE(std::ranges::includes(pairs_of(expected_), any));
  }

  void check_existence() {
    for (const How how : {How::semi, How::anti}) {
      Integers kept;
      for (size_t i = 0; i < expected_.size(); ++i) {
        if (expected_[i].empty() == (how == How::anti)) kept.emplace_back(left_.records[i].y);
      }
      const Table result = operator_for(right_.input, {.how = how}).run(carrying(left_, "y"));
      const auto found = cells_of<int32_t>(result.columns.at(0));
      EXPECT_EQ(Integers(found.begin(), found.end()), kept);
    }
  }

  void check_aggregates() {
    std::vector aggregates{parse_aggregate("matches", "count", std::nullopt),
                           parse_aggregate("floats", "sum", "f")};
    for (const char* function : {"count", "sum", "min", "max", "first", "last"})
      aggregates.push_back(parse_aggregate(function, function, "v"));
    std::map<std::string, Integers> wanted;
    std::vector<std::optional<double>> float_sums;
    for (const std::vector<int64_t>& rows : expected_) {
      std::vector<int64_t> values;
      double quarters = 0;  // exact in any order
      for (const int64_t j : rows) {
        const Record& record = right_.records[j];
        if (record.v) values.push_back(*record.v);
        if (!std::isnan(record.f)) quarters += record.f;
      }
      float_sums.emplace_back(quarters);
      wanted["matches"].emplace_back(rows.size());
      wanted["count"].emplace_back(values.size());
      wanted["sum"].emplace_back(std::accumulate(values.begin(), values.end(), int64_t{0}));
      for (const char* name : {"min", "max", "first", "last"}) wanted[name].emplace_back();
      if (values.empty()) continue;
      wanted["min"].back() = std::ranges::min(values);
      wanted["max"].back() = std::ranges::max(values);
      wanted["first"].back() = values.front();
      wanted["last"].back() = values.back();
    }
    const Table result = operator_for(right_.input, {.how = How::left}, aggregates).run(left_.input);
    for (const auto& [name, cells] : wanted) EXPECT_EQ(cells_of(result.column(name, "")), cells) << name;
    EXPECT_EQ(cells_of<double>(result.column("floats", "")), float_sums);
  }

  void check_stream() {
    const Input left = carrying(left_, "s");
    JoinStream stream(operator_for(carrying(right_, "v"), {.how = How::outer, .positions = true}), left,
                      3000);
    Pairs pairs;
    const auto drain = [&] {
      while (const std::optional<Table> batch = stream.next()) {
        EXPECT_LE(batch->rows, 3000);
        std::ranges::copy(positions_in(*batch), std::back_inserter(pairs));
      }
    };
    const size_t cut = left.rows() / 2;
    for (const Input& part : {left.slice(0, cut), left.slice(cut, left.rows() - cut)}) {
      stream.push(part);
      drain();
    }
    stream.finish();
    drain();
    EXPECT_EQ(pairs, outer_pairs());
  }

  const Setting& setting_;
  const Sample &left_, &right_;
  const Expected& expected_;
};

// The parameters are a strategy's name, or "planned", and whether only baseline instructions are used.
class Join : public testing::TestWithParam<std::tuple<std::string, bool>> {
 protected:
  void SetUp() override { use_baseline_instructions(std::get<1>(GetParam())); }
  void TearDown() override { use_baseline_instructions(false); }

  static Context context_with(size_t threads) {
    const std::string& strategy = std::get<0>(GetParam());
    return {.threads = threads, .forced_strategy = strategy == "planned" ? "" : strategy};
  }

  static void check(const Sample& left, const Sample& right, const Case& join, size_t threads) {
    SCOPED_TRACE(testing::Message() << join.on << ", " << left.input.rows() << " x " << right.input.rows());
    Checker({conditions_of(join.on), context_with(threads)}, left, right, nested_loop(left, right, join))
        .check_every_sink();
  }

  // Differs between the parameters, so that together they cover more.
  static size_t turn() { return std::get<0>(GetParam()).size() * 2 + std::get<1>(GetParam()); }
};

TEST_P(Join, SizesAroundVectorsAndBlocks) {
  constexpr std::pair<size_t, size_t> kSizes[] = {{0, 5},   {5, 0},    {1, 1},  {17, 63},
                                                  {65, 64}, {33, 257}, {130, 9}};
  uint64_t seed = 100 * turn();
  for (const Case& join : kCases) {
    for (const auto& [left_rows, right_rows] : kSizes) {
      const int64_t range = ++seed % 2 ? 12 : 300;
      check({left_rows, range, seed}, {right_rows, range, seed + 50}, join, 1 + seed / 2 % 2);
    }
  }
}

TEST_P(Join, TablesLargeEnoughForThreads) {
  const Sample large(70'000, 50'000, turn()), small(150, 50'000, turn() + 1);
  check(small, large, kCases[turn() % kSelectiveCases], 2);
  check(large, small, kCases[(turn() + 2) % kSelectiveCases], 2);
}

TEST_P(Join, OnePreparedRightServesManyThreads) {
  const Sample right(2100, 4000, turn());
  for (const Case& join : std::span(kCases).first(kSelectiveCases)) {
    const auto prepared = std::make_shared<PreparedRight>(true);
    std::vector<std::jthread> callers;
    for (size_t caller = 0; caller < 4; ++caller) {
      callers.emplace_back([&, caller] {
        SCOPED_TRACE(join.on);
        const Sample left(40 + 100 * caller, 4000, caller);
        Checker({conditions_of(join.on), context_with(1 + caller % 2), prepared}, left, right,
                nested_loop(left, right, join))
            .check_every_sink();
      });
    }
  }
}

std::vector<std::string> plans() {
  std::vector<std::string> names = strategy_names();
  names.emplace_back("planned");
  return names;
}

INSTANTIATE_TEST_SUITE_P(Strategies, Join, testing::Combine(testing::ValuesIn(plans()), testing::Bool()),
                         [](const auto& test) {
                           return std::get<0>(test.param) + (std::get<1>(test.param) ? "_baseline" : "");
                         });

}  // namespace
}  // namespace condjoin::fixtures
