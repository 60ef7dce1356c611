#include "index/sweep.hpp"

#include <numeric>

#include "base/trace.hpp"
#include "index/refine.hpp"
#include "index/right_index.hpp"
#include "index/sorted_search.hpp"

namespace condjoin {
namespace {

using Item = Round::Item;
using Query = Round::Query;

// The matches among this many items fit in one word.
constexpr size_t kListedItems = 64;
constexpr size_t kQueriesOfTask = 8192;
// Each slice of a group enters the items before it again, so it needs a query for each this many to pay.
constexpr size_t kItemsPerQueryOfSlice = 4;
constexpr size_t kMedianSamples = 31;

// A dimension that is halved: its keys by right row, and its boxes by left row.
struct Halved {
  KeyArray keys;
  Buffer<uint64_t> low, width;
};

// Takes the halved dimensions out of a round, one at a time. A query whose box holds all the items' keys goes
// on to the next dimension, and one whose box holds none is dropped. The rest, on the border, are asked of
// the lower and the upper half of the items.
class Halving {
 public:
  Halving(std::span<const Halved> dimensions, std::span<RoundSink* const> sinks)
      : dimensions_(dimensions), sinks_(sinks) {}

  // The queries match the items in the halved dimensions before `next`.
  void solve(const Round& round, size_t next) const {
    if (round.items.empty() || round.queries.empty()) return;
    if (round.items.size() <= kListedItems) return list(round, next);
    check_interrupt();
    if (next == dimensions_.size()) {
      for (RoundSink* sink : sinks_) sink->add_round(round);
      return;
    }
    const Halved& dimension = dimensions_[next];
    Buffer<uint64_t> keys(round.items.size());
    std::ranges::transform(round.items, keys.data(),
                           [&](const Item& item) { return dimension.keys[item.row]; });
    const auto [least, most] = std::ranges::minmax(keys);
    Buffer<Query> inside(round.queries.size()), border(round.queries.size());
    size_t inside_count = 0, border_count = 0;
    for (const Query& query : round.queries) {
      // Measured from the box's low edge, which wraps. So first > last if that edge lies among the keys.
      const uint64_t first = least - dimension.low[query.row], last = most - dimension.low[query.row],
                     width = dimension.width[query.row];
      inside[inside_count] = border[border_count] = query;
      inside_count += (first <= last) & (last <= width);
      border_count += (first > last) | ((first <= width) & (last > width));
    }
    solve({round.items, {inside.data(), inside_count}, round.slots_around}, next + 1);
    inside = {};
    if (border_count == 0) return;
    // Below the greatest key, so that neither half is empty.
    const uint64_t pivot = std::min(sampled_median(keys), most - 1);
    for (const bool upper : {false, true})
      solve_half({round.items, {border.data(), border_count}, round.slots_around}, next, keys, pivot, upper);
  }

 private:
  static uint64_t sampled_median(std::span<const uint64_t> keys) {
    std::array<uint64_t, kMedianSamples> sample;
    for (size_t i = 0; i < sample.size(); ++i) sample[i] = keys[scattered(i, keys.size())];
    sort_numbers(sample);
    return sample[sample.size() / 2];
  }

  // Times and slots are renumbered for the items that remain, by counting those before each.
  void solve_half(const Round& round, size_t next, std::span<const uint64_t> keys, uint64_t pivot,
                  bool upper) const {
    const size_t size = round.items.size();
    Buffer<Item> items(size);
    Buffer<Query> queries(round.queries.size());
    size_t kept = 0, asked = 0;
    {
      Buffer<uint32_t> times(size + 1), slots(size + 1);
      for (size_t i = 0; i < size; ++i) {
        times[i] = kept;
        items[kept] = round.items[i];
        const bool stays = (keys[i] > pivot) == upper;
        slots[round.items[i].slot + 1] = stays;
        kept += stays;
      }
      times[size] = kept;
      slots[0] = 0;
      std::partial_sum(slots.begin(), slots.end(), slots.begin());
      for (size_t i = 0; i < kept; ++i) items[i].slot = slots[items[i].slot];
      for (const Query& old : round.queries) {
        const Query& query = queries[asked] = {old.row, times[old.until], times[old.from],
                                               slots[old.slot_begin], slots[old.slot_end]};
        // A query stays only if some time and some slot can still pass.
        asked += ((query.until > 0) | (query.from < kept)) &
                 (round.slots_around | (query.slot_begin < query.slot_end));
      }
    }
    solve({{items.data(), kept}, {queries.data(), asked}, round.slots_around}, next);
  }

  // Few enough items for one word of matches a query.
  void list(const Round& round, size_t next) const {
    const size_t size = round.items.size();
    Row rows[kListedItems];
    // before_slot[s] gets a bit for each item whose slot is below s.
    uint64_t before_slot[kListedItems + 1] = {}, keys[kListedItems] = {};
    for (size_t i = 0; i < size; ++i) {
      rows[i] = round.items[i].row;
      before_slot[round.items[i].slot + 1] = uint64_t{1} << i;
    }
    std::partial_sum(before_slot, before_slot + size + 1, before_slot);
    Piece pieces[kBlockRows];
    for_each_block(0, round.queries.size(), [&](size_t begin, size_t count) {
      for (size_t i = 0; i < count; ++i) {
        const Query& query = round.queries[begin + i];
        const uint64_t before_end = before_slot[query.slot_end], from_begin = ~before_slot[query.slot_begin];
        const uint64_t in_slots = round.slots_around ? before_end | from_begin : before_end & from_begin;
        const uint64_t in_time = low_bits(query.until) | (low_bits(size) & ~low_bits(query.from));
        pieces[i] = Piece::word(query.row, 0, in_time & in_slots);
      }
      for (const Halved& dimension : dimensions_.subspan(next)) {
        for (size_t i = 0; i < size; ++i) keys[i] = dimension.keys[rows[i]];
        for (Piece& piece : std::span(pieces, count)) {
          uint64_t passing = 0;
          test_keys({keys, true}, size, dimension.low[piece.row()], dimension.width[piece.row()], &passing);
          piece.content &= passing;
        }
      }
      const Piece* end =
          std::remove_if(pieces, pieces + count, [](const Piece& piece) { return piece.content == 0; });
      for (RoundSink* sink : sinks_) sink->add_listed({pieces, end}, rows);
    });
  }

  std::span<const Halved> dimensions_;
  std::span<RoundSink* const> sinks_;
};

// The right rows in the order of one dimension, ready for searching.
struct SortedDimension {
  SortedDimension(const RightKeys& right, size_t dimension)
      : rows(right.sorted_by(dimension)),
        keys(KeyColumns{right.wide, {right.keys().arrays[dimension]}}.permuted(rows)),
        search({keys[0]}, rows.size(), SortedSearch::ascending_in(right.group_count())) {}

  Buffer<Row> rows;
  KeyColumns keys;
  SortedSearch search;
};

// Both sides in order of group and time, with times and slots counted from the start of each group.
class Sweep {
 public:
  explicit Sweep(const LeftBoxes& left)
      : right_(left.right()), dimensions_(left.dimensions()), roles_(dimensions_), groups_(left.rows()) {
    const Phase phase("index");
    const RightKeys& right = right_;
    for (const size_t d : roles_.halved)
      halved_.push_back({right.keys()[d], Buffer<uint64_t>(left.rows()), Buffer<uint64_t>(left.rows())});
    Buffer<Query> queries(left.rows());
    Buffer<uint32_t> times(left.rows());
    {
      const SortedDimension by_slot(right, roles_.slots);
      std::optional<SortedDimension> by_time;
      if (roles_.time) by_time.emplace(right, *roles_.time);
      list_items(by_slot.rows, by_time ? by_time->rows : by_slot.rows);
      PerWorker<Boxes> boxes;
      parallel_tasks(ceil_div(left.rows(), kBlockRows), [&](size_t block, size_t worker) {
        const size_t begin = block * kBlockRows, count = std::min(kBlockRows, left.rows() - begin);
        boxes[worker].resize(count, dimensions_);
        left.fill(begin, count, boxes[worker]);
        list_queries(boxes[worker], begin, by_slot, by_time, &queries[begin]);
        // Neither of the two falls while the other rises, so their sum sorts by both.
        for (size_t i = begin; i < begin + count; ++i) times[i] = queries[i].until + queries[i].from;
      });
    }
    const Buffer<Row> order =
        sort_rows({left.rows(), groups_.data(), right.group_count(), {times.data()}, 2 * right.rows});
    queries_ = Buffer<Round::Query>(order.size());
    parallel_blocks(order.size(), [&](size_t begin, size_t count) {
      for (size_t i = begin; i < begin + count; ++i) queries_[i] = queries[order[i]];
    });
  }

  // A large group's queries are cut into slices of time, each of which starts from the items before it.
  void run(std::span<RoundSink* const> sinks) const {
    std::vector<Round> rounds;
    std::vector<size_t> tasks{0};  // where each task's rounds begin
    const bool around = dimensions_[roles_.slots].shape == Shape::all_but_one;
    size_t work = 0;
    for (const Query* begin = queries_.begin(); begin < queries_.end();) {
      const uint32_t group = groups_[begin->row];
      // A galloping search finds the end of the group's queries.
      size_t step = 1;
      while (begin + step < queries_.end() && groups_[begin[step].row] == group) step *= 2;
      const Query* end =
          std::partition_point(begin, std::min(begin + step, queries_.end()),
                               [&](const Query& query) { return groups_[query.row] == group; });
      const std::span<const Item> items(&items_[right_.group_starts()[group]],
                                        &items_[right_.group_starts()[group + 1]]);
      const size_t asked = end - begin;
      const size_t least_of_slice = std::max(kQueriesOfTask, items.size() / kItemsPerQueryOfSlice);
      const size_t slices = std::bit_floor(std::max<size_t>(asked / least_of_slice, 1));
      for (size_t slice = 0; slice < slices; ++slice) {
        rounds.push_back(
            {items, {begin + slice * asked / slices, begin + (slice + 1) * asked / slices}, around});
        work += rounds.back().queries.size() + items.size();
        if (work >= kQueriesOfTask) {
          tasks.push_back(rounds.size());
          work = 0;
        }
      }
      begin = end;
    }
    tasks.push_back(rounds.size());
    const Halving halving(halved_, sinks);
    parallel_tasks(tasks.size() - 1, [&](size_t task, size_t) {
      for (size_t i = tasks[task]; i < tasks[task + 1]; ++i) halving.solve(rounds[i], 0);
    });
  }

 private:
  void list_items(std::span<const Row> by_slot, std::span<const Row> by_time) {
    Buffer<uint32_t> slots(right_.rows);
    parallel_ranges(by_slot.size(), kLightGrain, [&](size_t begin, size_t end) {
      const uint32_t* start = std::ranges::upper_bound(right_.group_starts(), begin) - 1;
      for (size_t at = begin; at < end; ++at) {
        while (start[1] <= at) ++start;
        slots[by_slot[at]] = at - *start;
      }
    });
    items_ = Buffer<Item>(by_time.size());
    parallel_ranges(by_time.size(), kLightGrain, [&](size_t begin, size_t end) {
      for (size_t at = begin; at < end; ++at) items_[at] = {by_time[at], slots[by_time[at]]};
    });
  }

  void list_queries(const Boxes& boxes, size_t first_row, const SortedDimension& by_slot,
                    const std::optional<SortedDimension>& by_time, Query* out) {
    uint32_t starts[kBlockRows], ends[kBlockRows], slot_begins[kBlockRows], slot_ends[kBlockRows],
        from[kBlockRows], until[kBlockRows];
    group_ranges(boxes.row_groups(), right_, starts, ends);
    const auto narrow = [&](const SortedDimension* sorted, size_t dimension, uint32_t* first,
                            uint32_t* last) {
      std::copy_n(starts, boxes.count, first);
      std::copy_n(ends, boxes.count, last);
      if (sorted) sorted->search.narrow(boxes, dimension, first, last);
    };
    narrow(&by_slot, roles_.slots, slot_begins, slot_ends);
    narrow(by_time ? &*by_time : nullptr, roles_.time.value_or(0), from, until);
    // A bound on one end leaves the other part of time empty. With no time, `until` takes in every item.
    const Shape time_shape = roles_.time ? dimensions_[*roles_.time].shape : Shape::up_to;
    const uint32_t *untils = time_shape == Shape::from ? starts : until,
                   *froms = time_shape == Shape::up_to ? ends : from;
    for (size_t i = 0; i < boxes.count; ++i) {
      out[i] = {static_cast<Row>(first_row + i), untils[i] - starts[i], froms[i] - starts[i],
                slot_begins[i] - starts[i], slot_ends[i] - starts[i]};
      groups_[first_row + i] = starts[i] < ends[i] ? boxes.groups[i] : kNoGroup;
    }
    for (size_t h = 0; h < halved_.size(); ++h) {
      std::copy_n(boxes.low(roles_.halved[h]), boxes.count, &halved_[h].low[first_row]);
      std::copy_n(boxes.width(roles_.halved[h]), boxes.count, &halved_[h].width[first_row]);
    }
  }

  const RightKeys& right_;
  std::span<const Dimension> dimensions_;
  SweepRoles roles_;
  std::vector<Halved> halved_;
  Buffer<uint32_t> groups_;  // by left row
  Buffer<Item> items_;
  Buffer<Query> queries_;
};

}  // namespace

// Slots take any shape at one cost, so they get the dearest; time takes one side at half the cost of `!=`.
SweepRoles::SweepRoles(std::span<const Dimension> dimensions) : halved(dimensions.size()) {
  std::iota(halved.begin(), halved.end(), 0);
  // Cheapest first: one bound, then `!=`, then two bounds.
  std::stable_partition(halved.begin(), halved.end(),
                        [&](size_t d) { return dimensions[d].shape != Shape::between; });
  std::stable_partition(halved.begin(), halved.end(), [&](size_t d) { return dimensions[d].has_one_end(); });
  slots = halved.back();
  halved.pop_back();
  if (dimensions[halved.front()].shape == Shape::between) return;
  time = halved.front();
  halved.erase(halved.begin());
}

void sweep(const LeftBoxes& left, std::span<RoundSink* const> sinks) { Sweep(left).run(sinks); }

}  // namespace condjoin
