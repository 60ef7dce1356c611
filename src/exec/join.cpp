#include "exec/join.hpp"

#include <numeric>

#include "aggregate/aggregation.hpp"
#include "base/error.hpp"
#include "base/machine.hpp"
#include "exec/joiner.hpp"
#include "exec/output.hpp"

namespace condjoin {
namespace {

// A refusal gives the exact size if counting is estimated to take less than this, in nanoseconds.
constexpr double kPromptCount = 6e8;

struct OverLimit : std::exception {};

// Counts the rows, to refuse by their number. If that is slow, it counts those of every so many left rows: a
// refusal stands once they alone are too many.
void require_counted(Search& search, const SizeLimit& limit, bool padded) {
  const auto rows_of = [padded](Search& some) {
    double rows = 0;
    for (const uint32_t count : some.counts()) rows += std::max<uint32_t>(count, padded);
    return rows;
  };
  const Plan plan = search.plan({Need::Purpose::folds});
  if (plan.cost <= kPromptCount) return limit.require(rows_of(search));
  size_t step = 1;
  while (step < search.left_rows() &&
         !limit.allows(plan.matches_per_row * static_cast<double>(search.left_rows()) /
                       static_cast<double>(4 * step)))
    step *= 2;
  if (step == 1) return;
  Search share(search.prepared(),
               search.left_at(rows_where(search.left_rows(), [=](size_t row) { return row % step == 0; })),
               search.right());
  if (const double rows = rows_of(share); !limit.allows(rows))
    limit.require(rows * static_cast<double>(step), "about ");
}

}  // namespace

Matches select_within(Joiner& joiner, Search& search, const SizeLimit& limit, double row_bytes) {
  const Need pairs{Need::Purpose::pairs};
  const bool padded = joiner.options().pads_right();
  const auto left_rows = static_cast<double>(search.left_rows());
  if (joiner.lists_all_pairs() && !limit.allows(search.plan(pairs).matches_per_row * left_rows))
    require_counted(search, limit, padded);
  const auto watch = [&](uint64_t found) {
    if (!limit.allows(static_cast<double>(found))) throw OverLimit();
  };
  try {
    const size_t budget = (size_t{4} << 20) + 16 * (search.left_rows() + search.right().rows);
    return joiner.select(search, 0, {budget, 0.08 * row_bytes, true, watch});
  } catch (const OverLimit&) {
    require_counted(search, limit, padded);
    limit.require(search.estimated_pairs(pairs), "about ");
    limit.refuse_unknown();
  }
}

Table join(PreparedRight& prepared, const Input& left, const Input& right, const JoinOptions& options) {
  Search search(prepared, left.keys, right.keys);
  const Output output(left, right, prepared.conditions(), options, 0, false);
  const SizeLimit limit(output.row_bytes(), options.max_rows);
  Joiner joiner(options, right.rows());
  const Matches matches = select_within(joiner, search, limit, output.row_bytes());
  joiner.mark(matches);
  const std::vector<Matches::Part> parts = matches.parts(0, left.rows(), options.pads_right());
  const Buffer<Row> unmatched = joiner.unmatched();
  limit.require(static_cast<double>(Matches::total(parts) + unmatched.size()));
  const bool each_left_once = Matches::total(parts) == left.rows() &&
                              (options.pads_right() || std::ranges::count(matches.counts(), 0) == 0);
  return output.build(matches, parts, unmatched, each_left_once);
}

Table join_aggregate(PreparedRight& prepared, const Input& left, const Input& right,
                     std::span<const Aggregate> aggregates, How how) {
  if (how != How::left && how != How::inner)
    fail(ErrorKind::value, "option-invalid", "Aggregates are for left rows, so how must be left or inner.");
  Search search(prepared, left.keys, right.keys);
  std::vector<std::string> names = left.payload.names();
  for (const Aggregate& aggregate : aggregates) {
    if (std::ranges::count(names, aggregate.name))
      fail_clash(aggregate.name, "Give the aggregate another name, or leave the column out with `columns`.");
    names.push_back(aggregate.name);
  }
  Aggregation aggregation(aggregates, left.keys, right.keys, right.payload, prepared.aggregate_cache(),
                          how == How::inner ? Aggregation::Rows::matched : Aggregation::Rows::all);
  search.fold(aggregation.folds(), aggregation.value_folds());
  return aggregation.finish(left.payload);
}

uint64_t count_pairs(PreparedRight& prepared, const Table& left, const Table& right) {
  const Buffer<uint32_t> counts = Search(prepared, left, right).counts();
  return std::accumulate(counts.begin(), counts.end(), uint64_t{0});
}

Matches find_matches(PreparedRight& prepared, const Table& left, const Table& right, const Keep& keep) {
  Search search(prepared, left, right);
  if (keep.rule != Keep::Rule::all) return Matches(search.pick(keep));
  const bool surely_small = left.rows * right.rows < kAlwaysAvailable;
  return {search.prober({Need::Purpose::compact}),
          {.bytes = surely_small ? SIZE_MAX : available_memory() / 4}};
}

}  // namespace condjoin
