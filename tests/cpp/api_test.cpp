// The public interface, and the interrupts that it offers.
#include <gtest/gtest.h>

#include <atomic>
#include <thread>

#include "arrow/export.hpp"
#include "arrow/import.hpp"
#include "base/context.hpp"
#include "base/machine.hpp"
#include "base/parallel.hpp"
#include "condjoin/condjoin.hpp"
#include "tables.hpp"

namespace condjoin::fixtures {
namespace {

using Names = std::vector<std::string>;
constexpr std::nullopt_t kNull = std::nullopt;

// A stream with a batch for each row.
class Stream {
 public:
  Stream(std::initializer_list<std::pair<const char*, Integers>> columns) {
    Table table;
    for (const auto& [name, cells] : columns) table.columns.push_back(column_of<int64_t>(name, "l", cells));
    table.rows = table.columns[0].size();
    const auto next = [table, row = size_t{0}]() mutable {
      return row < table.rows ? std::optional(table.slice(row++, 1)) : std::nullopt;
    };
    export_stream(table, next, &stream_);
  }
  operator ArrowArrayStream*() { return &stream_; }

 private:
  Owned<ArrowArrayStream> stream_;
};

Stream points() { return {{"x", {5, 15, kNull, 40}}, {"g", {1, 1, 1, 2}}}; }
Stream ranges() { return {{"lo", {0, 4, 10, 0}}, {"hi", {9, 20, 12, 9}}, {"g", {1, 1, 1, 2}}}; }
Query within() { return {"l.x between r.lo and r.hi", {{"g", "g"}}}; }
Table read(ArrowArrayStream stream) { return StreamReader(&stream).read_all(); }

TEST(Api, JoinAndItsBatchesGiveTheSameRows) {
  const ResultOptions options{.how = "outer", .right_columns = Names{"hi", "hi"}, .positions = true};
  for (const Table& result : {read(join(points(), ranges(), within(), options)),
                              read(join_batches(points(), ranges(), within(), options, 1))}) {
    EXPECT_EQ(result.names(), (Names{"x", "g", "hi", "left_row", "right_row"}));
    EXPECT_EQ(cells_of(result.columns[1]), (Integers{1, 1, 1, 1, 2, 1, 2}));
    EXPECT_EQ(cells_of(result.columns[2]), (Integers{9, 20, 20, kNull, kNull, 12, 9}));
    EXPECT_EQ(cells_of(result.columns[3]), (Integers{0, 0, 1, 2, 3, kNull, kNull}));
  }
  EXPECT_EQ(read(join(points(), ranges(), within(), {.how = "anti"})).names(), (Names{"x", "g"}));
}

TEST(Api, AnIndexServesManyLeftTables) {
  const Index index(ranges(), within());
  const Table last = read(index.join(points(), {.how = How::left, .keep = KeepRule::last}));
  EXPECT_EQ(cells_of(last.column("lo", "the result")), (Integers{4, 4, kNull, kNull}));
  EXPECT_EQ(read(index.join_batches(points(), {}, 2)).rows, 3);
  EXPECT_EQ(index.count(Stream{{"x", {11}}, {"g", {1}}}), 2);
  EXPECT_EQ(index.matches(points(), KeepRule::first).size(), 2);
  EXPECT_EQ(cells_of(read(index.aggregate(points(), {{"n"}})).columns.back()), (Integers{2, 1, 0, 0}));
  EXPECT_THROW(read(index.join(points(), {.validate = Validate::many_to_one})), Error);
}

TEST(Api, ExplainNamesThePlan) {
  EXPECT_TRUE(explain(points(), ranges(), within()).starts_with("strategy: scan"));
  EXPECT_NE(Index(ranges(), within()).explain(points()).find("l.g == r.g"), std::string::npos);
}

TEST(Api, AggregatesAsText) {
  const Table result =
      read(aggregate(points(), ranges(), within(), {{"both", "min(hi) + count(distinct hi)"}},
                     {.how = "inner", .columns = Names{}}));
  EXPECT_EQ(cells_of(result.columns[0]), (Integers{11, 21}));
}

TEST(Api, PicksAddsAndRenames) {
  const ResultOptions options{.keep = "nearest(l.x, r.lo)",
                              .k = 2,
                              .reuse = false,
                              .right_columns = NamedTexts{{"lo", "start"}},
                              .add = {{"past", "l.x - r.lo"}}};
  const Table result = read(join(points(), ranges(), Query{}, options));
  EXPECT_EQ(result.names(), (Names{"x", "g", "start", "past"}));
  EXPECT_EQ(cells_of(result.columns[2]), (Integers{4, 0, 10, 0}));
  EXPECT_EQ(cells_of(result.columns[3]), (Integers{1, 5, 5, 15}));
  EXPECT_EQ(matches(points(), ranges(), Query{}, ResultOptions{.keep = "nearest(l.x, r.lo)", .k = 2}).size(),
            6U);
  EXPECT_EQ(matches(points(), ranges(), within(), KeepRule::random).size(), 2U);
}

TEST(Api, AggregatesCountsAndMatches) {
  const Table result = read(aggregate(points(), ranges(), within(), {{"n"}, {"least", "min", "hi"}},
                                      {.how = "inner", .columns = Names{"x"}}));
  EXPECT_EQ(result.names(), (Names{"x", "n", "least"}));
  EXPECT_EQ(cells_of(result.columns[1]), (Integers{2, 1}));
  EXPECT_EQ(cells_of(result.columns[2]), (Integers{9, 20}));
  EXPECT_EQ(count(points(), ranges(), within()), 3);
  EXPECT_EQ(matches(points(), ranges(), within(), "last").size(), 2);

  const MatchedPairs pairs = matches(points(), ranges(), within());
  EXPECT_TRUE(std::ranges::equal(pairs.counts(), std::vector<uint32_t>{2, 1, 0, 0}));
  std::vector<int64_t> left(3, -1), right(3, -1);
  EXPECT_EQ(pairs.read(1, left, right), 2);
  EXPECT_EQ(left, (std::vector<int64_t>{0, 1, -1}));
  EXPECT_EQ(right, (std::vector<int64_t>{1, 1, -1}));
  EXPECT_EQ(pairs.read(9, left, right), 0);
}

TEST(Api, ParametersReachConditionsAndFilters) {
  const ParameterValues params{{"step", int64_t{1}},
                               {"share", 0.5},
                               {"groups", std::vector<int64_t>{1}},
                               {"most", SpelledConstant{"4e1"}}};
  EXPECT_EQ(count(points(), ranges(), {.on = "l.x - $step = r.lo or l.x * $share = r.hi", .params = params}),
            2);
  ArrowArrayStream kept = filter_rows(points(), "g in $groups and x < $most", params);
  EXPECT_EQ(count(&kept, ranges(), {.on = "r.lo = 4"}), 2);
}

TEST(Api, Membership) {
  const auto kept = [](bool anti) {
    return cells_of(read(filter_in(points(), "x", Stream{{"id", {40, 5, 6}}}, anti)).columns[0]);
  };
  EXPECT_EQ(kept(false), (Integers{5, 40}));
  EXPECT_EQ(kept(true), (Integers{15, kNull}));
  EXPECT_EQ(code_of([] { read(filter_in(points(), "x", ranges())); }), "type-unsupported");
}

TEST(Api, ErrorsAreCodedAndStillTakeOverBothStreams) {
  const auto code = [](const Query& query, const ResultOptions& options) {
    Stream left = points(), right = ranges();
    std::string found = code_of([&] { read(join(left, right, query, options)); });
    for (ArrowArrayStream* stream : std::array<ArrowArrayStream*, 2>{left, right})
      EXPECT_EQ(stream->release, nullptr);
    return found;
  };
  EXPECT_EQ(code({}, {}), "condition-syntax");
  EXPECT_EQ(code({"l.x < r.x"}, {}), "column-missing");
  EXPECT_EQ(code(within(), {.how = "sideways"}), "option-invalid");
  EXPECT_EQ(code(within(), {.validate = "m:1"}), "validation-failed");
  EXPECT_EQ(code(within(), {.max_rows = 2}), "result-too-large");
  EXPECT_EQ(code_of([] { read(join_batches(points(), ranges(), within(), {}, 0)); }), "option-invalid");
  EXPECT_EQ(code_of([] { read(aggregate(points(), ranges(), within(), {})); }), "option-invalid");
}

TEST(Interrupt, ReachesAHelperAfterTheCallerHasRunOutOfTasks) {
  if (default_threads() < 2) GTEST_SKIP();
  struct Stop {};
  const Context context{.threads = 2, .poll = [] { throw Stop(); }};
  const ActiveContext active(context);
  std::atomic<bool> helper_started{false};
  const auto body = [&](size_t, size_t worker) {
    if (worker != 0) helper_started = true;
    while (worker != 0 || !helper_started) {
      if (worker != 0) check_interrupt();
      std::this_thread::sleep_for(std::chrono::milliseconds(1));
    }
  };
  EXPECT_THROW(parallel_tasks(2, body), Stop);
}

}  // namespace
}  // namespace condjoin::fixtures
