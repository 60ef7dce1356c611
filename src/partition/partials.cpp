#include "partition/partials.hpp"

#include "base/error.hpp"
#include "exec/aggregation.hpp"

namespace condjoin {
namespace {

using Method = BoundAggregate::Method;

// Every state takes this many bytes, and an exact sum one for each limb.
constexpr size_t kStateBytes = 16;
constexpr int64_t kNoId = -1;

// One aggregate's place in a record: the number of its values if it needs that, and its states.
struct Slot {
  size_t count_at, states_at, states;
};

// It follows from the aggregates and the types of their columns alone, so all processes agree on it.
struct RecordFormat {
  RecordFormat(std::span<const Aggregate> all, const Table& right) {
    for (const Aggregate& aggregate : all) {
      const BoundAggregate& bound = aggregates.emplace_back(aggregate, right);
      const size_t states = bound.method == Method::exact_sum ? bound.column->type().values().width / 8 + 1
                                                              : bound.method != Method::count;
      const Slot& slot =
          slots.emplace_back(Slot{bytes, bytes + bound.needs_counts() * sizeof(int64_t), states});
      bytes = slot.states_at + states * kStateBytes;
    }
  }

  std::vector<BoundAggregate> aggregates;
  std::vector<Slot> slots;
  size_t bytes = sizeof(int64_t);  // the id comes first
};

class Merger {
 public:
  Merger(std::span<const uint8_t> records, size_t record_bytes, int64_t first_id, size_t rows)
      : records_(records), record_bytes_(record_bytes), first_id_(first_id), rows_(rows) {}

  Buffer<Row> matched() {
    const auto seen = merge<int64_t>(0, uint8_t{0}, [](uint8_t, int64_t) { return 1; });
    return rows_where(rows_, [&](size_t row) { return seen[row] != 0; });
  }

  // Valid while this object lives. `ids` are those of the rows of the aggregate's column.
  Totals totals(const BoundAggregate& bound, const Slot& slot, std::span<const int64_t> ids) {
    Totals totals;
    if (bound.needs_counts()) totals.counts = counts(*bound.aggregate, slot);
    if (bound.method == Method::float_sum) totals.floats = states<FloatSum>(slot);
    if (bound.method == Method::float_product) totals.floats = states<FloatProduct>(slot);
    if (bound.method == Method::exact_product) totals.products = states<ExactProduct>(slot);
    if (bound.method == Method::exact_sum) totals.limbs = limbs(slot);
    if (bound.method == Method::pick) {
      totals.ranking = std::make_shared<Ranking>(bound.rule(), bound.column, ids.size());
      totals.ranks = merge<int64_t>(slot.states_at, LowestRank::kNeutral, [&](uint32_t rank, int64_t id) {
        return id == kNoId
                   ? rank
                   : std::min(rank, totals.ranking->ranks[std::ranges::lower_bound(ids, id) - ids.begin()]);
      });
    }
    return totals;
  }

 private:
  // Folds one field of each left row's records, in the order of the records.
  template <class Field, class State, class Combine>
  std::span<const State> merge(size_t at, State neutral, const Combine& combine) {
    const auto totals = std::make_shared<Buffer<State>>(rows_, neutral);
    for (size_t begin = 0; begin < records_.size(); begin += record_bytes_) {
      State& total = (*totals)[load_at<int64_t>(&records_[begin], 0) - first_id_];
      total = combine(total, load_at<Field>(&records_[begin + at], 0));
    }
    merged_.push_back(totals);
    return *totals;
  }

  template <class Monoid>
  std::span<const typename Monoid::State> states(const Slot& slot) {
    return merge<typename Monoid::State>(slot.states_at, Monoid::lift(Monoid::kNeutral), Monoid::combine);
  }

  std::span<const uint32_t> counts(const Aggregate& aggregate, const Slot& slot) {
    return merge<int64_t>(slot.count_at, uint32_t{0}, [&](uint32_t total, int64_t more) {
      if (total + more > UINT32_MAX) {
        fail(ErrorKind::overflow, "limit-exceeded",
             "Aggregate '{}' counts over {} values for one left row. Split the right table.", aggregate.name,
             with_commas(UINT32_MAX));
      }
      return total + more;
    });
  }

  std::vector<std::span<const ExactSum::State>> limbs(const Slot& slot) {
    using State = ExactSum::State;
    // A whole frame may have over 2^31 rows, so the low half is carried as it grows.
    const auto carrying = [](State a, State b) {
      return ExactSum::combine({a.first + (a.second >> 32), a.second & UINT32_MAX}, b);
    };
    std::vector<std::span<const State>> all(slot.states);
    for (size_t limb = 0; limb < slot.states; ++limb)
      all[limb] = merge<State>(slot.states_at + limb * kStateBytes, State{}, carrying);
    while (all.size() > 1 &&
           std::ranges::all_of(all.back(), [](State total) { return ExactSum::result(total) == 0; }))
      all.pop_back();
    return all;
  }

  std::span<const uint8_t> records_;
  size_t record_bytes_;
  int64_t first_id_;
  size_t rows_;
  std::vector<std::shared_ptr<const void>> merged_;
};

}  // namespace

Partials aggregate_partly(PreparedRight& prepared, const Numbered& left, const Numbered& right,
                          std::span<const Aggregate> aggregates) {
  const RecordFormat format(aggregates, right.keys);
  Search search(prepared, left.keys, right.keys);
  Aggregation aggregation(search);
  const std::span<const uint32_t> matches = aggregation.matches();
  const std::vector<Totals> all = aggregation.run(format.aggregates);

  const Buffer<Row> matched = rows_where(matches.size(), [&](size_t row) { return matches[row] > 0; });
  const size_t picks = std::ranges::count(format.aggregates, Method::pick, &BoundAggregate::method);
  Partials out{format.bytes, Buffer<uint8_t>(matched.size() * format.bytes, 0),
               permute(left.ids.data(), matched), Buffer<Row>(matched.size() * picks)};
  const auto write = [&](size_t at, const auto& value_of) {
    for (size_t i = 0; i < matched.size(); ++i) {
      const auto value = value_of(matched[i]);
      static_assert(sizeof(value) <= kStateBytes);
      std::memcpy(&out.records[i * format.bytes + at], &value, sizeof(value));
    }
  };
  const auto write_states = [&](size_t at, auto states) {
    if (!states.empty()) write(at, [=](Row row) { return states[row]; });
  };
  write_states(0, left.ids);
  for (size_t a = 0, pick = 0; a < all.size(); ++a) {
    const Totals& totals = all[a];
    const Slot& slot = format.slots[a];
    if (!totals.counts.empty()) write(slot.count_at, [&](Row row) { return int64_t{totals.counts[row]}; });
    write_states(slot.states_at, totals.floats);
    write_states(slot.states_at, totals.products);
    for (size_t limb = 0; limb < totals.limbs.size(); ++limb)
      write_states(slot.states_at + limb * kStateBytes, totals.limbs[limb]);
    if (!totals.ranking) continue;
    const Buffer<Row> rows = totals.picks();
    write(slot.states_at, [&](Row row) { return rows[row] == kNoRow ? kNoId : right.ids[rows[row]]; });
    for (size_t i = 0; i < matched.size(); ++i) out.picks[i * picks + pick] = rows[matched[i]];
    ++pick;
  }
  return out;
}

Table merge_partials(const Table& left_payload, int64_t first_id, std::span<const uint8_t> records,
                     const Numbered& right, const Table& right_payload, std::span<const Aggregate> aggregates,
                     How how) {
  const RecordFormat format(aggregates, right.keys);
  Merger merger(records, format.bytes, first_id, left_payload.rows);
  std::vector<Totals> totals(aggregates.size());
  for (size_t i = 0; i < totals.size(); ++i)
    totals[i] = merger.totals(format.aggregates[i], format.slots[i], right.ids);
  return aggregate_table(left_payload, how == How::left ? std::nullopt : std::optional(merger.matched()),
                         right_payload, format.aggregates, totals);
}

}  // namespace condjoin
