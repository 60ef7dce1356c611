// pyjanitor's join. It lists a left row's matches in an order of the right rows that depends on the
// conditions (see listing_order). A right row's place is its position in that order.
#include "base/trace.hpp"
#include "compat/janitor.hpp"
#include "compat/janitor_rows.hpp"
#include "exec/join_operator.hpp"
#include "exec/row_writer.hpp"

namespace condjoin::janitor {
namespace {

// With this many pairs for each right row, it pays to put the right payload in order before the gather.
constexpr size_t kPairsToReorder = 8;
// Up to this many pairs for each right row, sorting the pairs costs less than reordering the right keys.
constexpr double kFewPairs = 3;
// With over this many right rows for each left row, reordering the right keys would be much of the work.
constexpr size_t kLopsided = 8;

// pyjanitor names the columns itself, so they are taken as they are.
std::vector<ResultColumn> result_columns(const Table& left, const Table& right) {
  std::vector<ResultColumn> columns;
  for (const Column& column : left.columns) columns.push_back({ResultColumn::From::left, column});
  for (const Column& column : right.columns) columns.push_back({ResultColumn::From::right, column});
  return columns;
}

// The rows, of `rows` in all, that are not in `order` or are at one of its `places`.
Buffer<Row> rows_outside_or_at(std::span<const Row> order, std::span<const Row> places, size_t rows) {
  Buffer<uint8_t> chosen(rows, 1);
  for (const Row row : order) chosen[row] = 0;
  for (const Row place : places) chosen[order[place]] = 1;
  return rows_where(rows, [&](size_t row) { return chosen[row] != 0; });
}

Joined anti_join(const Conditions& conditions, const Input& left, const Input& right, Side side,
                 const Context& context) {
  const bool of_left = side == Side::left;
  const Buffer<Row> rows = of_left ? rows_without_match(conditions, left.keys, right.keys, context)
                                   : rows_without_match(conditions.swapped(), right.keys, left.keys, context);
  const std::vector<ResultColumn> columns = result_columns(left.payload, right.payload);
  SizeLimit(context, RowWriter::row_bytes(columns)).require(static_cast<double>(rows.size()));
  const RowWriter writer(
      columns,
      {.rows = rows.size(), .pads_left = !of_left && !rows.empty(), .pads_right = of_left && !rows.empty()});
  writer.write_unmatched(0, side, rows);
  return {.table = writer.finish(), .left_only = of_left ? rows.size() : 0};
}

// The listing order, or nothing if the right rows have it already.
Buffer<Row> order_unless_given(const Conditions& conditions, const Table& right) {
  Buffer<Row> order = listing_order(conditions, right);
  return order.size() == right.rows && std::ranges::is_sorted(order) ? Buffer<Row>() : std::move(order);
}

// Planning reads the right keys, which is wasted if they are then reordered. So it is done first only where
// that reordering would be much of the work.
std::optional<JoinPlan> plan_if_few_pairs(const JoinOperator& join, const Table& left) {
  const size_t right_rows = join.right().rows();
  if (!has_equality(join.request().conditions) && kLopsided * left.rows >= right_rows) return std::nullopt;
  JoinPlan plan = join.plan(left);
  if (plan.estimated_pairs() > kFewPairs * static_cast<double>(right_rows)) return std::nullopt;
  return plan;
}

// Turns each left row's matches into their places in an order, ascending.
class PlaceSorter {
 public:
  PlaceSorter(std::span<const Row> order, size_t rows) : places_(order.empty() ? 0 : rows) {
    parallel_ranges(order.size(), kLightGrain, [&](size_t begin, size_t end) {
      for (size_t place = begin; place < end; ++place) places_[order[place]] = place;
    });
  }

  // Without an order, the matches are places already.
  std::vector<Row> places(std::span<const Row> left_rows, std::span<const Row> matches) const {
    std::vector<Row> found(matches.begin(), matches.end());
    if (places_.empty()) return found;
    for (Row& row : found) row = places_[row];
    for (size_t begin = 0, end = 0; begin < found.size(); begin = end) {
      while (end < found.size() && left_rows[end] == left_rows[begin]) ++end;
      std::ranges::sort(std::span(found).subspan(begin, end - begin));
    }
    return found;
  }

 private:
  Buffer<Row> places_;
};

// The matches, and how they become pyjanitor's order.
struct Listing {
  Matches matches;
  // The right rows in the order wanted. Empty if they have it already.
  Buffer<Row> order;
  // The matches are right rows that are yet to be sorted, and not places in `order`.
  bool sorts_after = false;
};

// The engine lists matches by position. So either it is given the right keys in the order wanted or, where
// pairs are few, each left row's matches are sorted afterwards.
Listing find_listing(const JoinOperator& join, const Table& left, const SizeLimit& limit) {
  const Conditions& conditions = join.request().conditions;
  const Table& right = join.right().keys;
  if (!join.request().lists_all_pairs() || lists_by_position(conditions))
    return {join.matches_within(limit, join.plan(left))};
  if (std::optional<JoinPlan> plan = plan_if_few_pairs(join, left)) {
    Matches matches = join.matches_within(limit, std::move(*plan));
    const bool has_lists = std::ranges::any_of(matches.counts(), [](uint32_t count) { return count > 1; });
    return {std::move(matches), has_lists ? order_unless_given(conditions, right) : Buffer<Row>(), true};
  }
  Buffer<Row> order = order_unless_given(conditions, right);
  const JoinOperator ordered(join.request(), {order.empty() ? right : take(right, order)}, join.context());
  return {ordered.matches_within(limit, ordered.plan(left)), std::move(order)};
}

Buffer<Row> unmatched_right_rows(const Listing& listing, size_t rows) {
  const bool has_places = !listing.order.empty() && !listing.sorts_after;
  ShownRightRows shown(has_places ? listing.order.size() : rows);
  shown.add(listing.matches);
  return has_places ? rows_outside_or_at(listing.order, shown.others(), rows) : shown.others();
}

}  // namespace

Joined join(const Conditions& conditions, const Input& left, const Input& right, Stretches wanted,
            std::string_view keep, const Context& context) {
  if (!wanted.pairs)
    return anti_join(conditions, left, right, wanted.left_only ? Side::left : Side::right, context);
  const SizeLimit limit(context, RowWriter::row_bytes(result_columns(left.payload, right.payload)));
  const JoinOperator join(JoinRequest(conditions, {.keep = std::string(keep)}), {right.keys}, context);
  const Listing listing = find_listing(join, left.keys, limit);
  const Matches& matches = listing.matches;
  const Buffer<Row> left_only =
      rows_where(wanted.left_only ? left.rows() : 0,
                 [counts = matches.counts()](size_t row) { return counts[row] == 0; });
  const Buffer<Row> right_only =
      wanted.right_only ? unmatched_right_rows(listing, right.rows()) : Buffer<Row>();
  const uint64_t size = matches.pairs() + left_only.size() + right_only.size();
  limit.require(static_cast<double>(size));

  const Phase phase("gather");
  const std::span<const Row> order = listing.order;
  const PlaceSorter sorter(listing.sorts_after ? order : std::span<const Row>(), right.rows());
  // Row numbers show padding as -1 only in their first gather, so a padded result is never gathered twice.
  const bool reorders = !order.empty() && size == matches.pairs() && size >= kPairsToReorder * order.size();
  const std::vector<ResultColumn> columns =
      result_columns(left.payload, reorders ? take(right.payload, order) : right.payload);
  const RowWriter writer(columns,
                         {.rows = size, .pads_left = !right_only.empty(), .pads_right = !left_only.empty()});
  matches.read(matches.parts(0, left.rows(), false), false,
               [&](uint64_t at, std::span<const Row> left_rows, std::span<const Row> found) {
                 if (order.empty() || (reorders && !listing.sorts_after))
                   return writer.write(at, left_rows, found);
                 std::vector<Row> rows = sorter.places(left_rows, found);
                 if (!reorders)
                   std::ranges::transform(rows, rows.begin(), [order](Row place) { return order[place]; });
                 writer.write(at, left_rows, rows);
               });
  writer.write_unmatched(matches.pairs(), Side::left, left_only);
  writer.write_unmatched(size - right_only.size(), Side::right, right_only);
  return {writer.finish(), matches.pairs(), left_only.size()};
}

Blocks blocks(const Conditions& conditions, const Table& left, const Table& right, const Context& context) {
  const Matches matches = JoinOperator(JoinRequest(conditions), {right}, context).matches(left);
  Matches::Blocks all = matches.blocks(
      [&](uint64_t size) { SizeLimit(context, sizeof(int64_t)).require(static_cast<double>(size)); });
  const Buffer<Row> matched = rows_where(left.rows, [&](size_t row) { return matches.counts()[row] > 0; });
  Blocks result{
      {permute(all.starts.data(), matched), permute(all.ends.data(), matched), std::move(all.positions)},
      Buffer<int64_t>(matched.size())};
  std::ranges::copy(matched, result.left_rows.data());
  return result;
}

}  // namespace condjoin::janitor
