#include "join/join.hpp"

#include "base/trace.hpp"
#include "column/gather.hpp"
#include "janitor/janitor.hpp"
#include "janitor/rows.hpp"
#include "join/joiner.hpp"
#include "keys/sort_rows.hpp"

namespace condjoin::janitor {
namespace {

// Rows are written this many at a time, so that they stay in the first cache for every column.
constexpr size_t kWrittenRows = 4096;
// With this many pairs for each right row, it pays to put the right payload in order before gathering from
// it.
constexpr size_t kPairsToReorder = 8;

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

}  // namespace

// The engine lists matches by position, so it is given the right keys in the order wanted.
Joined join(const Conditions& conditions, const Input& left, const Input& right, Stretches wanted,
            const Keep& keep) {
  bind_conditions(conditions, left.keys, right.keys);
  if (!wanted.pairs) return anti_join(conditions, left, right, wanted.left_only);
  Buffer<Row> order = keep.rule == Keep::Rule::all ? listing_order(conditions, right.keys) : Buffer<Row>();
  if (order.size() == right.rows() && std::ranges::is_sorted(order)) order = Buffer<Row>();

  PreparedRight prepared(conditions, false);
  Search search(prepared, left.keys, order.empty() ? right.keys : take(right.keys, order));
  Joiner joiner({.how = wanted.right_only ? How::right : How::inner, .keep = keep}, search.right().rows);
  const SizeLimit limit(row_bytes(left, right));
  const Matches matches = select_within(joiner, search, limit, row_bytes(left, right));
  joiner.mark(matches);
  const std::span<const uint32_t> counts = matches.counts();
  const Buffer<Row> left_only =
      rows_where(wanted.left_only ? left.rows() : 0, [&](size_t row) { return counts[row] == 0; });
  const Buffer<Row> right_only = wanted.right_only && !order.empty()
                                     ? rows_outside_or_at(order, joiner.unmatched(), right.rows())
                                     : joiner.unmatched();
  const uint64_t size = matches.pairs() + left_only.size() + right_only.size();
  limit.require(static_cast<double>(size));

  const Phase phase("gather");
  const bool reorders = !order.empty() && right_only.empty() && size >= kPairsToReorder * order.size();
  const SideOutput lefts(left.payload, size, !right_only.empty()),
      rights(reorders ? take(right.payload, order) : right.payload, size, !left_only.empty());
  if (reorders) order = Buffer<Row>();
  matches.read(matches.parts(0, left.rows(), false), false,
               [&](uint64_t at, std::span<const Row> left_rows, std::span<const Row> right_rows) {
                 lefts.write(at, left_rows);
                 rights.write(at, right_rows, order);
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
