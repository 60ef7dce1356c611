#include "exec/join.hpp"

#include "base/trace.hpp"
#include "compat/janitor.hpp"
#include "compat/janitor_rows.hpp"
#include "exec/joiner.hpp"
#include "kernels/gather.hpp"
#include "kernels/sort_rows.hpp"

namespace condjoin::janitor {
namespace {

// Rows are written this many at a time, so that they stay in the first cache for every column.
constexpr size_t kWrittenRows = 4096;
// With this many pairs for each right row, it pays to put the right payload in order before gathering from
// it.
constexpr size_t kPairsToReorder = 8;
// Up to this many pairs for each right row, sorting the pairs costs less than reordering the right keys.
constexpr double kFewPairs = 3;
constexpr double kLopsided = 8;

// The result's columns from one side.
class SideOutput {
 public:
  SideOutput(const Table& payload, uint64_t size, bool padded) {
    for (const Column& column : payload.columns) gathers_.push_back(Gather::make(column, size, padded));
  }

  // Writes `rows`, or with an `order`, the rows at those places of it.
  void write(uint64_t at, std::span<const Row> rows, std::span<const Row> order = {}) const {
    Row mapped[kWrittenRows];
    for (size_t done = 0; done < rows.size() && !gathers_.empty(); done += kWrittenRows) {
      std::span<const Row> some = rows.subspan(done, std::min(kWrittenRows, rows.size() - done));
      if (!order.empty()) {
        std::ranges::transform(some, mapped, [order](Row place) { return order[place]; });
        some = {mapped, some.size()};
      }
      for (const auto& gather : gathers_) gather->write(at + done, some);
    }
  }

  void finish(Table& result) const {
    for (const auto& gather : gathers_) result.columns.push_back(gather->finish());
  }

 private:
  std::vector<std::unique_ptr<Gather>> gathers_;
};

void write_unmatched(uint64_t at, std::span<const Row> rows, const SideOutput& own, const SideOutput& other) {
  const std::vector<Row> padding(std::min(kWrittenRows, rows.size()), kNoRow);
  parallel_ranges(rows.size(), kWrittenRows, [&](size_t begin, size_t end) {
    own.write(at + begin, rows.subspan(begin, end - begin));
    other.write(at + begin, std::span(padding).first(end - begin));
  });
}

double row_bytes(const Input& left, const Input& right) {
  double bytes = 0;
  for (const Input* side : {&left, &right}) {
    for (const Column& column : side->payload.columns) bytes += least_value_bytes(column.type());
  }
  return std::max(bytes, 1.0);
}

// The rows, of `rows` in all, that are not in `order` or are at one of its `places`.
Buffer<Row> rows_outside_or_at(std::span<const Row> order, std::span<const Row> places, size_t rows) {
  Buffer<uint8_t> chosen(rows, 1);
  for (const Row row : order) chosen[row] = 0;
  for (const Row place : places) chosen[order[place]] = 1;
  return rows_where(rows, [&](size_t row) { return chosen[row] != 0; });
}

Buffer<Row> rows_without_match(const Conditions& conditions, const Table& left, const Table& right) {
  PreparedRight prepared(conditions, false);
  const Buffer<Row> picks = Search(prepared, left, right).pick({Keep::Rule::any});
  return rows_where(picks.size(), [&](size_t row) { return picks[row] == kNoRow; });
}

Joined anti_join(const Conditions& conditions, const Input& left, const Input& right, bool of_left) {
  const Buffer<Row> rows = of_left ? rows_without_match(conditions, left.keys, right.keys)
                                   : rows_without_match(conditions.swapped(), right.keys, left.keys);
  SizeLimit(row_bytes(left, right)).require(static_cast<double>(rows.size()));
  const SideOutput lefts(left.payload, rows.size(), !of_left && !rows.empty()),
      rights(right.payload, rows.size(), of_left && !rows.empty());
  write_unmatched(0, rows, of_left ? lefts : rights, of_left ? rights : lefts);
  Joined result{.table = {.rows = rows.size()}, .left_only = of_left ? rows.size() : 0};
  lefts.finish(result.table);
  rights.finish(result.table);
  return result;
}

// Empty if it would change nothing.
Buffer<Row> order_unless_given(const Conditions& conditions, const Table& right) {
  Buffer<Row> order = listing_order(conditions, right);
  return order.size() == right.rows && std::ranges::is_sorted(order) ? Buffer<Row>() : std::move(order);
}

// Asking for a plan reads the right keys, which is wasted if the answer is no. So it is asked only where
// putting those keys in order would be much of the work.
bool expects_few_pairs(const Conditions& conditions, Search& search) {
  const auto left_rows = static_cast<double>(search.left_rows()),
             right_rows = static_cast<double>(search.right().rows);
  return (has_equality(conditions) || kLopsided * left_rows < right_rows) &&
         search.plan({Need::Purpose::pairs}).matches_per_row * left_rows <= kFewPairs * right_rows;
}

// Turns each left row's matches into their places in an order, ascending.
class PlaceSorter {
 public:
  PlaceSorter(std::span<const Row> order, size_t rows) : places_(order.empty() ? 0 : rows) {
    parallel_ranges(order.size(), kLightGrain, [&](size_t begin, size_t end) {
      for (size_t place = begin; place < end; ++place) places_[order[place]] = place;
    });
  }

  bool empty() const { return places_.empty(); }

  std::vector<Row> sorted(std::span<const Row> left_rows, std::span<const Row> right_rows) const {
    std::vector<Row> found(right_rows.size());
    std::ranges::transform(right_rows, found.begin(), [&](Row row) { return places_[row]; });
    for (size_t begin = 0, end = 0; begin < found.size(); begin = end) {
      while (end < found.size() && left_rows[end] == left_rows[begin]) ++end;
      std::ranges::sort(std::span(found).subspan(begin, end - begin));
    }
    return found;
  }

 private:
  Buffer<Row> places_;
};

}  // namespace

// The engine lists matches by position. So either it is given the right keys in the order wanted or, where
// pairs are few, each left row's matches are sorted afterwards.
Joined join(const Conditions& conditions, const Input& left, const Input& right, Stretches wanted,
            const Keep& keep) {
  if (!wanted.pairs) return anti_join(conditions, left, right, wanted.left_only);
  std::optional<PreparedRight> prepared(std::in_place, conditions, false);
  std::optional<Search> search(std::in_place, *prepared, left.keys, right.keys);
  const bool ordered = keep.rule == Keep::Rule::all && !lists_by_position(conditions);
  const bool sorts_after = ordered && expects_few_pairs(conditions, *search);
  Buffer<Row> order = ordered && !sorts_after ? order_unless_given(conditions, right.keys) : Buffer<Row>();
  if (!order.empty()) {
    search.reset();
    search.emplace(prepared.emplace(conditions, false), left.keys, take(right.keys, order));
  }

  Joiner joiner({.how = wanted.right_only ? How::right : How::inner, .keep = keep}, search->right().rows);
  const SizeLimit limit(row_bytes(left, right));
  const Matches matches = select_within(joiner, *search, limit, row_bytes(left, right));
  joiner.mark(matches);
  const std::span<const uint32_t> counts = matches.counts();
  const Buffer<Row> left_only =
      rows_where(wanted.left_only ? left.rows() : 0, [&](size_t row) { return counts[row] == 0; });
  const Buffer<Row> right_only = wanted.right_only && !order.empty()
                                     ? rows_outside_or_at(order, joiner.unmatched(), right.rows())
                                     : joiner.unmatched();
  const uint64_t size = matches.pairs() + left_only.size() + right_only.size();
  limit.require(static_cast<double>(size));
  if (sorts_after && std::ranges::any_of(counts, [](uint32_t count) { return count > 1; }))
    order = order_unless_given(conditions, right.keys);
  const PlaceSorter sorter(sorts_after ? std::span<const Row>(order) : std::span<const Row>(), right.rows());

  const Phase phase("gather");
  // Row numbers show padding as -1 only in their first gather.
  const bool reorders = !order.empty() && size == matches.pairs() && size >= kPairsToReorder * order.size();
  const SideOutput lefts(left.payload, size, !right_only.empty()),
      rights(reorders ? take(right.payload, order) : right.payload, size, !left_only.empty());
  if (reorders) order = Buffer<Row>();
  matches.read(matches.parts(0, left.rows(), false), false,
               [&](uint64_t at, std::span<const Row> left_rows, std::span<const Row> right_rows) {
                 lefts.write(at, left_rows);
                 if (sorter.empty()) return rights.write(at, right_rows, order);
                 rights.write(at, sorter.sorted(left_rows, right_rows), order);
               });
  write_unmatched(matches.pairs(), left_only, lefts, rights);
  write_unmatched(size - right_only.size(), right_only, rights, lefts);
  Joined result{{.rows = size}, matches.pairs(), left_only.size()};
  lefts.finish(result.table);
  rights.finish(result.table);
  return result;
}

Blocks blocks(const Conditions& conditions, const Table& left, const Table& right) {
  PreparedRight prepared(conditions, false);
  const Matches matches = find_matches(prepared, left, right, {});
  Matches::Blocks all =
      matches.blocks([](uint64_t size) { SizeLimit(sizeof(int64_t)).require(static_cast<double>(size)); });
  const Buffer<Row> matched = rows_where(left.rows, [&](size_t row) { return matches.counts()[row] > 0; });
  Blocks result{
      {permute(all.starts.data(), matched), permute(all.ends.data(), matched), std::move(all.positions)},
      Buffer<int64_t>(matched.size())};
  std::ranges::copy(matched, result.left_rows.data());
  return result;
}

}  // namespace condjoin::janitor
