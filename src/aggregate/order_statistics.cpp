#include "aggregate/order_statistics.hpp"

#include <numeric>

#include "aggregate/wavelet_matrix.hpp"
#include "base/number_text.hpp"
#include "kernels/dictionary.hpp"
#include "kernels/sort_rows.hpp"
#include "keys/ranking.hpp"

namespace condjoin {
namespace {

// The matrix's answer for a row costs about as much as reading this many matches.
constexpr uint64_t kMatchesPerAnswer = 3;

// The positions of an index in order of value, and then of position. Missing values come last.
Buffer<Row> positions_by_value(const ValueKeys& values, const RowOrder& order) {
  const Buffer<uint64_t> moved = order.unmoved ? Buffer<uint64_t>() : permute(values.keys.data(), order.rows);
  return sort_rows({.rows = order.size,
                    .keys = {order.unmoved ? values.keys.data() : moved.data(), true},
                    .largest_key = values.largest});
}

// Holds the rank of each position's value.
struct RankMatrix {
  RankMatrix(const ValueKeys& values, const RowOrder& order)
      : row_of_rank(positions_by_value(values, order)), matrix(take_ranks(order), order.size) {}

  // Also turns `row_of_rank` from positions into rows.
  Buffer<uint32_t> take_ranks(const RowOrder& order) {
    Buffer<uint32_t> ranks(order.size);
    parallel_ranges(order.size, kLightGrain, [&](size_t begin, size_t end) {
      for (size_t rank = begin; rank < end; ++rank) {
        ranks[row_of_rank[rank]] = rank;
        row_of_rank[rank] = order.row_at(row_of_rank[rank]);
      }
    });
    return ranks;
  }

  Buffer<Row> row_of_rank;
  WaveletMatrix matrix;
};

// Holds, for each position, one more than the last position before it with the same value, or 0 if there is
// none. A value is new to a run that begins at b if that is at most b. A missing value repeats itself, so it
// is never new.
struct RepeatMatrix {
  RepeatMatrix(const ValueKeys& values, const RowOrder& order) : matrix(repeats(values, order), order.size) {}

  static Buffer<uint32_t> repeats(const ValueKeys& values, const RowOrder& order) {
    const Buffer<Row> sorted = positions_by_value(values, order);
    const auto key_of = [&](size_t rank) { return values.keys[order.row_at(sorted[rank])]; };
    Buffer<uint32_t> after_previous(order.size);
    parallel_blocks(order.size, [&](size_t begin, size_t count) {
      uint64_t keys[kBlockRows + 1];
      keys[0] = begin > 0 ? key_of(begin - 1) : values.largest;
      for (size_t i = 0; i < count; ++i) keys[i + 1] = key_of(begin + i);
      for (size_t i = 0; i < count; ++i) {
        const Row position = sorted[begin + i];
        if (keys[i + 1] == values.largest) {
          after_previous[position] = position + 1;
        } else {
          after_previous[position] = keys[i + 1] == keys[i] ? sorted[begin + i - 1] + 1 : 0;
        }
      }
    });
    return after_previous;
  }

  WaveletMatrix matrix;
};

// A quantile is arithmetic on the values, so the order of a categorical's labels plays no part in it.
Column in_order_of_value(const Column& column) {
  return column.type().is_ordered_dictionary() && !column.type().is_text() ? decode_dictionary(column)
                                                                           : column;
}

// The key of a missing value is `values.largest`.
struct Ordered : Prepared {
  explicit Ordered(const Column& column) : values(in_order_of_value(column), false) {}
  ValueKeys values;
  PerOwner<RowOrder, RankMatrix> ranks;
  PerOwner<RowOrder, RepeatMatrix> repeats;
};

// Decides for each block whether it is answered at once or put off.
template <class T>
class OrderStatistic : public Result {
 public:
  OrderStatistic(Call& call, const std::string& format, bool nullable)
      : ordered_(call.cache.get<Ordered>(*call.argument)),
        fold_(call.fold),
        tally_(call.counts()),
        rows_(call.left_rows),
        column_(make_type(format), rows_, nullable) {}

  void start(const std::shared_ptr<const RowOrder>& order) final {
    order_ = order;
    workers_.resize(thread_count());
    // Memory that is never written is never taken from the system.
    begins_ = Buffer<uint32_t>(rows_);
    ends_ = Buffer<uint32_t>(rows_);
    counts_ = Buffer<uint32_t>(rows_);
  }

  void write(const MatchBlock& block) final {
    if (!is_worth_putting_off(block)) return write_at_once(block);
    std::copy_n(block.begins, block.rows(), &begins_[block.begin]);
    std::copy_n(block.ends, block.rows(), &ends_[block.begin]);
    std::copy_n(tally_.of(block), block.rows(), &counts_[block.begin]);
    workers_[block.worker].put_off.push_back(
        {block.begin, block.end, 0, &begins_[block.begin], &ends_[block.begin]});
  }

  Column finish(const Buffer<Row>* kept) final {
    std::vector<MatchBlock> blocks;
    for (const Worker& worker : workers_)
      blocks.insert(blocks.end(), worker.put_off.begin(), worker.put_off.end());
    std::ranges::sort(blocks, {}, &MatchBlock::begin);
    if (!blocks.empty()) build_matrix();
    parallel_tasks(blocks.size(), [&](size_t task, size_t) {
      const MatchBlock& block = blocks[task];
      const uint32_t* counts = &counts_[block.begin];
      uint8_t nulls[kBlockRows];
      answer_runs(block, counts, column_.values_of(block));
      mark_nulls_below(1, {counts, block.rows()}, nulls);
      column_.set_nulls(block, nulls);
    });
    return column_.finish(kept);
  }

 protected:
  struct Match {
    uint64_t key;
    Row row;
  };

  // Of one row's matches that have a value, which are never none. It may reorder them.
  virtual T answer(std::span<Match> matches) const = 0;
  virtual void build_matrix() = 0;
  // `counts` are those of the matches that have a value.
  virtual void answer_runs(const MatchBlock& block, const uint32_t* counts, T* values) const = 0;

  std::shared_ptr<const Ordered> ordered_;
  std::shared_ptr<const RowOrder> order_;

 private:
  struct alignas(64) Worker {
    std::vector<Match> matches;
    std::vector<MatchBlock> put_off;
  };

  bool is_worth_putting_off(const MatchBlock& block) const {
    if (!block.begins) return false;
    uint64_t matches = 0;
    for (size_t i = 0; i < block.rows(); ++i) matches += block.ends[i] - block.begins[i];
    return matches > std::max(fold_.budget_of(block.rows()), kMatchesPerAnswer * block.rows());
  }

  void write_at_once(const MatchBlock& block) {
    T* values = column_.values_of(block);
    std::fill_n(values, block.rows(), T{});
    std::vector<Match>& matches = workers_[block.worker].matches;
    const ValueKeys& keys = ordered_->values;
    block.for_each_matched_row([&](size_t i, std::span<const Piece> pieces) {
      matches.clear();
      for (const Piece& piece : pieces) {
        piece.for_each_position([&](uint32_t position) {
          const Row row = order_->row_at(position);
          if (keys.keys[row] != keys.largest) matches.push_back({keys.keys[row], row});
        });
      }
      if (!matches.empty()) values[i] = answer(matches);
      if (matches.size() > kBlockRows) check_interrupt();
    });
    uint8_t nulls[kBlockRows];
    mark_nulls_below(1, {tally_.of(block), block.rows()}, nulls);
    column_.set_nulls(block, nulls);
  }

  const BlockFold& fold_;
  const Totals<Tally>& tally_;
  size_t rows_;
  ColumnWriter<T> column_;
  std::vector<Worker> workers_;
  Buffer<uint32_t> begins_, ends_, counts_;  // of the rows that were put off
};

class DistinctCount final : public OrderStatistic<int64_t> {
 public:
  explicit DistinctCount(Call& call) : OrderStatistic(call, "l", false) {}

 private:
  int64_t answer(std::span<Match> matches) const override {
    std::ranges::sort(matches, {}, &Match::key);
    const auto same_key = [](const Match& a, const Match& b) { return a.key == b.key; };
    return std::unique(matches.begin(), matches.end(), same_key) - matches.begin();
  }

  void build_matrix() override {
    repeats_ = ordered_->repeats.get(
        order_, [&] { return std::make_shared<RepeatMatrix>(ordered_->values, *order_); });
  }

  void answer_runs(const MatchBlock& block, const uint32_t*, int64_t* values) const override {
    uint32_t begins[kBlockRows], ends[kBlockRows], limits[kBlockRows];
    std::copy_n(block.begins, block.rows(), begins);
    std::copy_n(block.ends, block.rows(), ends);
    for (size_t i = 0; i < block.rows(); ++i) limits[i] = block.begins[i] + 1;
    repeats_->matrix.count_below(block.rows(), begins, ends, limits);
    std::copy_n(limits, block.rows(), values);
  }

  std::shared_ptr<const RepeatMatrix> repeats_;
};

// Among some values in order, a quantile lies `share` of the way from number `below` to the next.
template <class Share>
struct Place {
  uint32_t below;
  Share share;
};

// A quantile's fraction, in the arithmetic of the values.
template <class T>
class Fraction;

template <>
class Fraction<double> {
 public:
  explicit Fraction(double value) : value_(value) {}

  Place<double> place_among(size_t count) const {
    const double place = value_ * static_cast<double>(count - 1);
    const auto below = static_cast<uint32_t>(place);
    return {below, place - below};
  }

  static double between(double low, double high, double share) {
    if (share == 0) return low;
    return std::isinf(low) || std::isinf(high) ? low + high : std::lerp(low, high, share);
  }

 private:
  double value_;
};

// Ticks are rounded towards zero, so the fraction is the decimal that was written and not the nearest double:
// the double of 0.3, which is a little less, would give 2 between 0 and 10.
template <>
class Fraction<int64_t> {
 public:
  explicit Fraction(double value) {
    const std::optional<Int128> written =
        NumberText::read(fmt::to_string(value)).value().scaled(kDigitsOfInt64);
    const int64_t units = written ? static_cast<int64_t>(*written) : std::llround(value * kUnitsInOne);
    // In lowest terms the numbers are small, and divide more quickly.
    const int64_t common = std::gcd(units, kUnitsInOne);
    top_ = units / common;
    bottom_ = kUnitsInOne / common;
  }

  // The share is over the fraction's own denominator.
  Place<int64_t> place_among(size_t count) const {
    const Int128 place = Int128{top_} * (count - 1), below = place / bottom_;
    return {static_cast<uint32_t>(below), static_cast<int64_t>(place - below * bottom_)};
  }

  int64_t between(int64_t low, int64_t high, int64_t share) const {
    return static_cast<int64_t>((Int128{low} * bottom_ + (Int128{high} - low) * share) / bottom_);
  }

 private:
  static constexpr int64_t kUnitsInOne = 1'000'000'000'000'000'000;  // 10^kDigitsOfInt64

  int64_t top_, bottom_;
};

// The monoid only says in what type the values are read.
template <class Monoid, class T = typename Monoid::Value>
class Quantile final : public OrderStatistic<T> {
 public:
  Quantile(Call& call, const std::string& format, std::shared_ptr<const FoldInput<Monoid>> input,
           double fraction)
      : OrderStatistic<T>(call, format, true), input_(std::move(input)), fraction_(fraction) {}

 private:
  using typename OrderStatistic<T>::Match;

  T answer(std::span<Match> matches) const override {
    const auto [below, share] = fraction_.place_among(matches.size());
    const auto low = matches.begin() + below;
    std::ranges::nth_element(matches, low, {}, &Match::key);
    const auto high = share == 0 ? low : std::ranges::min_element(low + 1, matches.end(), {}, &Match::key);
    return fraction_.between(input_->values[low->row], input_->values[high->row], share);
  }

  void build_matrix() override {
    ranks_ = this->ordered_->ranks.get(
        this->order_, [&] { return std::make_shared<RankMatrix>(this->ordered_->values, *this->order_); });
  }

  // Calls use(i, value) for each row i of the block for which k_of(i) gives true and a k, with its k-th
  // smallest value.
  template <class KOf, class Use>
  void find(const MatchBlock& block, const KOf& k_of, const Use& use) const {
    uint32_t begins[kBlockRows], ends[kBlockRows], ks[kBlockRows], asking[kBlockRows];
    size_t count = 0;
    for (size_t i = 0; i < block.rows(); ++i) {
      const auto [is_asking, k] = k_of(i);
      begins[count] = block.begins[i];
      ends[count] = block.ends[i];
      ks[count] = k;
      asking[count] = i;
      count += is_asking;
    }
    ranks_->matrix.kth_smallest(count, begins, ends, ks);
    for (size_t i = 0; i < count; ++i) ks[i] = ranks_->row_of_rank[ks[i]];
    T found[kBlockRows];
    for (size_t i = 0; i < count; ++i) found[i] = input_->values[ks[i]];
    for (size_t i = 0; i < count; ++i) use(asking[i], found[i]);
  }

  void answer_runs(const MatchBlock& block, const uint32_t* counts, T* values) const override {
    Place<T> places[kBlockRows];
    for (size_t i = 0; i < block.rows(); ++i)
      places[i] = fraction_.place_among(std::max<uint32_t>(counts[i], 1));
    std::fill_n(values, block.rows(), T{});
    find(
        block, [&](size_t i) { return std::pair(counts[i] > 0, places[i].below); },
        [&](size_t i, T low) { values[i] = low; });
    find(
        block, [&](size_t i) { return std::pair(places[i].share > 0, places[i].below + 1); },
        [&](size_t i, T high) { values[i] = fraction_.between(values[i], high, places[i].share); });
  }

  std::shared_ptr<const FoldInput<Monoid>> input_;
  Fraction<T> fraction_;
  std::shared_ptr<const RankMatrix> ranks_;
};

}  // namespace

std::unique_ptr<Result> quantile(Call& call, double fraction) {
  if (call.type().tick_ns) {
    const std::shared_ptr<const Limbs> ticks = call.cache.get<Limbs>(*call.argument);
    const std::shared_ptr<const FoldInput<ExactSum>> input(ticks, &ticks->limbs.front());
    return std::make_unique<Quantile<ExactSum>>(call, call.type().format, input, fraction);
  }
  return std::make_unique<Quantile<FloatSum>>(
      call, "g", call.cache.get<Floats<FloatSum>>(*call.argument, call.has_missing()), fraction);
}

std::unique_ptr<Result> count_distinct(Call& call) { return std::make_unique<DistinctCount>(call); }

}  // namespace condjoin
