#include "shard/partials.hpp"

#include "base/error.hpp"
#include "column/gather.hpp"
#include "join/search.hpp"
#include "sink/addends.hpp"

namespace condjoin {
namespace {

using Function = Aggregate::Function;

enum class Method { count, pick, float_sum, exact_sum, float_product, exact_product };

// Every state takes this many bytes, and an exact sum one for each limb.
constexpr size_t kStateBytes = 16;
constexpr int64_t kNoId = -1;

// One aggregate's place in a record: the number of its values if it needs that, and its states.
struct Slot {
  const Aggregate* aggregate;
  const Column* column = nullptr;
  Method method = Method::count;
  bool counted = false;
  size_t count_at = 0, states_at = 0, states = 0;

  Keep::Rule rule() const {
    constexpr Keep::Rule kRules[] = {Keep::Rule::smallest, Keep::Rule::largest, Keep::Rule::first,
                                     Keep::Rule::last};
    return kRules[static_cast<int>(aggregate->function) - static_cast<int>(Function::min)];
  }
};

Method method_of(const Aggregate& aggregate, Kind kind) {
  if (aggregate.function == Function::count) return Method::count;
  if (aggregate.picks_value()) return Method::pick;
  if (aggregate.function == Function::prod)
    return kind == Kind::floating || kind == Kind::decimal ? Method::float_product : Method::exact_product;
  return kind == Kind::floating ? Method::float_sum : Method::exact_sum;
}

// It follows from the aggregates and the types of their columns alone, so all processes agree on it.
struct RecordFormat {
  RecordFormat(std::span<const Aggregate> aggregates, const Table& right) {
    for (const Aggregate& aggregate : aggregates) {
      Slot& slot = slots.emplace_back(Slot{&aggregate});
      if (aggregate.column) {
        slot.column = &right.column(*aggregate.column, table_name(Side::right));
        slot.method = method_of(aggregate, slot.column->type().values().kind);
      }
      slot.counted = slot.method == Method::count || aggregate.function == Function::mean;
      slot.states = slot.method == Method::exact_sum ? slot.column->type().values().width / 8 + 1
                                                     : slot.method != Method::count;
      slot.count_at = bytes;
      slot.states_at = bytes + slot.counted * sizeof(int64_t);
      bytes = slot.states_at + slot.states * kStateBytes;
    }
  }

  std::vector<Slot> slots;
  size_t bytes = sizeof(int64_t);  // the id comes first
};

template <class T>
void store(uint8_t* at, const T& value) {
  static_assert(sizeof(T) <= kStateBytes);
  std::memcpy(at, &value, sizeof(T));
}

class Writer {
 public:
  Writer(PreparedRight& prepared, const Numbered& left, const Numbered& right)
      : search_(prepared, left.keys, right.keys),
        left_(left),
        right_(right),
        matches_(nullptr, left.keys.rows) {}

  Partials write(const RecordFormat& format) {
    for (const Slot& slot : format.slots) add(slot);
    search_.fold(folds_, folds_.size() - 1);
    matched_ = rows_where(left_.keys.rows, [&](size_t row) { return matches_.totals[row] > 0; });
    out_ = {format.bytes, Buffer<uint8_t>(matched_.size() * format.bytes, 0),
            permute(left_.ids.data(), matched_), Buffer<Row>(matched_.size() * picks_)};
    write_field(0, [&](Row row) { return left_.ids[row]; });
    for (const auto& step : steps_) step();
    return std::move(out_);
  }

 private:
  template <class Value>
  void write_field(size_t at, const Value& value) {
    for (size_t i = 0; i < matched_.size(); ++i)
      store(&out_.records[i * out_.record_bytes + at], value(matched_[i]));
  }

  template <class Monoid>
  const Folded<Monoid>& fold(const typename Monoid::Value* values) {
    const auto made = std::make_shared<Folded<Monoid>>(values, left_.keys.rows);
    inputs_.push_back(made);
    folds_.push_back(made->fold.get());
    return *made;
  }

  template <class Value>
  const Value* hold(Buffer<Value> values) {
    const auto held = std::make_shared<Buffer<Value>>(std::move(values));
    inputs_.push_back(held);
    return held->data();
  }

  template <class Monoid>
  void add_state(size_t at, Buffer<typename Monoid::Value> values) {
    const Folded<Monoid>* folded = &fold<Monoid>(hold(std::move(values)));
    steps_.emplace_back([=, this] { write_field(at, [=](Row row) { return folded->totals[row]; }); });
  }

  void add_count(const Slot& slot) {
    Buffer<uint32_t> ones = slot.column ? ones_where_present(*slot.column) : Buffer<uint32_t>();
    const Folded<Tally>* tally = ones.empty() ? &matches_ : &fold<Tally>(hold(std::move(ones)));
    steps_.emplace_back(
        [=, this] { write_field(slot.count_at, [=](Row row) { return int64_t{tally->totals[row]}; }); });
  }

  void add_pick(const Slot& slot) {
    const auto ranking = search_.ranking(slot.rule(), slot.column->name);
    const Folded<LowestRank>* lowest = &fold<LowestRank>(ranking->ranks.data());
    steps_.emplace_back([=, this, number = picks_++] {
      const Buffer<Row> rows =
          ranking->rows_of(Buffer<uint32_t>(std::span(lowest->totals)), ranking->present);
      write_field(slot.states_at,
                  [&](Row row) { return rows[row] == kNoRow ? kNoId : right_.ids[rows[row]]; });
      for (size_t i = 0; i < matched_.size(); ++i) out_.picks[i * picks_ + number] = rows[matched_[i]];
    });
  }

  void add(const Slot& slot) {
    if (slot.counted) add_count(slot);
    switch (slot.method) {
      case Method::count:
        return;
      case Method::pick:
        return add_pick(slot);
      case Method::float_sum:
        return add_state<FloatSum>(slot.states_at, floats_or(*slot.column, 0));
      case Method::float_product:
        return add_state<FloatProduct>(slot.states_at, floats_or(*slot.column, 1));
      case Method::exact_product:
        return add_state<ExactProduct>(slot.states_at, exact_factors(*slot.column));
      case Method::exact_sum:
        std::vector<Buffer<int64_t>> limbs = split_into_limbs(*slot.column);
        for (size_t limb = 0; limb < limbs.size(); ++limb)
          add_state<ExactSum>(slot.states_at + limb * kStateBytes, std::move(limbs[limb]));
    }
  }

  Search search_;
  const Numbered &left_, &right_;
  Folded<Tally> matches_;
  std::vector<std::shared_ptr<const void>> inputs_;
  std::vector<Fold*> folds_{matches_.fold.get()};
  std::vector<std::function<void()>> steps_;  // each writes one field of every record
  size_t picks_ = 0;
  Buffer<Row> matched_;
  Partials out_;
};

class Merger {
 public:
  Merger(std::span<const uint8_t> records, size_t record_bytes, int64_t first_id, size_t rows)
      : records_(records), record_bytes_(record_bytes), first_id_(first_id), rows_(rows) {}

  Buffer<Row> matched() const {
    const auto seen = merge<int64_t>(0, uint8_t{0}, [](uint8_t, int64_t) { return 1; });
    return rows_where(rows_, [&](size_t row) { return seen[row] != 0; });
  }

  // Of each left row, the best of its cells' picks.
  Buffer<Row> picks(const Slot& slot, std::span<const int64_t> ids) const {
    const Ranking ranking(slot.rule(), slot.column, ids.size());
    const auto better = [&](uint32_t rank, int64_t id) {
      return id == kNoId ? rank
                         : std::min(rank, ranking.ranks[std::ranges::lower_bound(ids, id) - ids.begin()]);
    };
    return ranking.rows_of(merge<int64_t>(slot.states_at, LowestRank::kNeutral, better), ranking.present);
  }

  Column numbers(const Slot& slot) const {
    const Buffer<int64_t> counts =
        slot.counted ? merge<int64_t>(slot.count_at, int64_t{0}, std::plus()) : Buffer<int64_t>();
    if (slot.method == Method::count)
      return compute_column<int64_t>("l", rows_, nullptr, [&](size_t row) { return counts[row]; });
    const Type& type = slot.column->type().values();
    if (slot.method == Method::exact_product) {
      const Buffer<Int128> products = states<ExactProduct>(slot.states_at);
      return exact_products(slot.aggregate->name, products, type);
    }
    if (slot.method == Method::float_product) {
      const auto products = states<FloatProduct>(slot.states_at);
      return compute_column<double>("g", rows_, nullptr,
                                    [&](size_t row) { return FloatProduct::result(products[row]); });
    }
    const Buffer<uint32_t> narrow = divisors(slot, counts);
    if (slot.method == Method::exact_sum) return limb_sums(slot, narrow);
    const auto sums = states<FloatSum>(slot.states_at);
    return compute_column<double>("g", rows_, slot.counted ? narrow.data() : nullptr, [&](size_t row) {
      return FloatSum::result(sums[row]) / (slot.counted ? narrow[row] : 1);
    });
  }

 private:
  // Folds one field of each left row's records, in the order of the records.
  template <class Field, class State, class Combine>
  Buffer<State> merge(size_t at, State neutral, const Combine& combine) const {
    Buffer<State> totals(rows_, neutral);
    for (size_t begin = 0; begin < records_.size(); begin += record_bytes_) {
      State& total = totals[load_at<int64_t>(&records_[begin], 0) - first_id_];
      total = combine(total, load_at<Field>(&records_[begin + at], 0));
    }
    return totals;
  }

  template <class Monoid>
  Buffer<typename Monoid::State> states(size_t at) const {
    return merge<typename Monoid::State>(at, Monoid::lift(Monoid::kNeutral), Monoid::combine);
  }

  static Buffer<uint32_t> divisors(const Slot& slot, std::span<const int64_t> counts) {
    Buffer<uint32_t> narrow(counts.size());
    for (size_t row = 0; row < counts.size(); ++row) {
      if (counts[row] > UINT32_MAX) {
        fail(ErrorKind::overflow, "aggregate-overflow",
             "Aggregate '{}' is a mean of over {} values at left row {}. Ask for the sum and the count.",
             slot.aggregate->name, with_commas(UINT32_MAX), row);
      }
      narrow[row] = counts[row];
    }
    return narrow;
  }

  Column limb_sums(const Slot& slot, const Buffer<uint32_t>& counts) const {
    using State = ExactSum::State;
    // A whole frame may have over 2^31 rows, so the low half is carried as it grows.
    const auto carrying = [](State a, State b) {
      return ExactSum::combine({a.first + (a.second >> 32), a.second & UINT32_MAX}, b);
    };
    std::vector<Buffer<State>> totals;
    for (size_t limb = 0; limb < slot.states; ++limb)
      totals.push_back(merge<State>(slot.states_at + limb * kStateBytes, State{}, carrying));
    while (totals.size() > 1 &&
           std::ranges::all_of(totals.back(), [](State total) { return ExactSum::result(total) == 0; }))
      totals.pop_back();
    const std::vector<std::span<const State>> limbs(totals.begin(), totals.end());
    const Type& type = slot.column->type().values();
    return slot.counted ? exact_means(limbs, counts.data(), type)
                        : exact_sums(slot.aggregate->name, limbs, type);
  }

  std::span<const uint8_t> records_;
  size_t record_bytes_;
  int64_t first_id_;
  size_t rows_;
};

}  // namespace

Partials aggregate_partly(PreparedRight& prepared, const Numbered& left, const Numbered& right,
                          std::span<const Aggregate> aggregates) {
  return Writer(prepared, left, right).write(RecordFormat(aggregates, right.keys));
}

Table merge_partials(const Table& left_payload, int64_t first_id, std::span<const uint8_t> records,
                     const Numbered& right, const Table& right_payload, std::span<const Aggregate> aggregates,
                     How how) {
  const RecordFormat format(aggregates, right.keys);
  const Merger merger(records, format.bytes, first_id, left_payload.rows);
  const bool pads = how == How::left;
  const Buffer<Row> kept = pads ? Buffer<Row>() : merger.matched();
  Table result = pads ? materialize(left_payload) : take_subset(left_payload, kept);
  for (const Slot& slot : format.slots) {
    Column column;
    if (slot.method == Method::pick) {
      Buffer<Row> rows = merger.picks(slot, right.ids);
      if (!pads) rows = permute(rows.data(), kept);
      column = take(right_payload.column(slot.column->name, table_name(Side::right)), rows,
                    pads || std::ranges::count(rows, kNoRow) > 0);
    } else {
      column = pads ? merger.numbers(slot) : take(merger.numbers(slot), kept);
    }
    column.name = slot.aggregate->name;
    result.columns.push_back(std::move(column));
  }
  return result;
}

}  // namespace condjoin
