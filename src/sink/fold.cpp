#include "sink/fold.hpp"

#include "keys/sort_rows.hpp"

namespace condjoin {
namespace {

constexpr size_t kLeafValues = 8;
constexpr size_t kPrefetchAhead = 12;

// A binary tree in an array: the leaves are the second half, node i has the children 2i and 2i + 1, and node
// 0 is neutral.
template <class Monoid>
struct RangeTree {
  using State = typename Monoid::State;

  static void build(std::span<State> nodes) {
    for (size_t i = nodes.size() / 2; i-- > 1;) nodes[i] = Monoid::combine(nodes[2 * i], nodes[2 * i + 1]);
    nodes[0] = Monoid::lift(Monoid::kNeutral);
  }

  static void insert(std::span<State> nodes, size_t leaf, State state) {
    for (size_t i = nodes.size() / 2 + leaf; i > 0; i /= 2) nodes[i] = Monoid::combine(nodes[i], state);
  }

  // A node that is not wanted is replaced by node 0, since a branch on it would be a coin toss.
  static State fold(std::span<const State> nodes, size_t begin, size_t end) {
    State low = nodes[0], high = nodes[0];
    for (begin += nodes.size() / 2, end += nodes.size() / 2; begin < end; begin = (begin + 1) / 2, end /= 2) {
      low = Monoid::combine(low, nodes[begin & -(begin & 1)]);
      high = Monoid::combine(high, nodes[(end - 1) & -(end & 1)]);
    }
    return Monoid::combine(low, high);
  }
};

}  // namespace

template <class Monoid>
FoldOf<Monoid>::FoldOf(const Value* values, size_t left_rows) : totals(left_rows), values_(values) {
  parallel_blocks(left_rows, [&](size_t begin, size_t count) {
    std::fill_n(&totals[begin], count, Monoid::lift(Monoid::kNeutral));
  });
}

template <class Monoid>
auto FoldOf<Monoid>::of_row(Row row) const -> State {
  return Monoid::lift(std::is_same_v<Monoid, Tally> && !values_ ? 1 : values_[row]);
}

template <class Monoid>
void FoldOf<Monoid>::use_index(std::span<const Row> rows, bool summarize) {
  rows_ = rows.data();
  if (!summarize || !values_ || rows.empty()) return;
  ordered_ = permute(values_, rows);
  if constexpr (Monoid::kInvertible) {
    summary_ = Buffer<State>(rows.size() + 1);
    State sum = summary_[0] = 0;
    for (size_t i = 0; i < rows.size(); ++i) summary_[i + 1] = sum += ordered_[i];
  } else {
    const size_t leaves = rows.size() / kLeafValues;
    summary_ = Buffer<State>(2 * leaves);
    parallel_ranges(leaves, kLightGrain / kLeafValues, [&](size_t begin, size_t end) {
      for (size_t leaf = begin; leaf < end; ++leaf)
        summary_[leaves + leaf] = of_run(leaf * kLeafValues, (leaf + 1) * kLeafValues);
    });
    RangeTree<Monoid>::build(summary_);
  }
}

template <class Monoid>
auto FoldOf<Monoid>::of_run(size_t begin, size_t end) const -> State {
  if constexpr (Monoid::kInvertible) {
    return summary_[end] - summary_[begin];
  } else {
    const auto directly = [&](size_t from, size_t to) {
      State state = Monoid::lift(Monoid::kNeutral);
      for (size_t i = from; i < to; ++i) state = Monoid::combine(state, Monoid::lift(ordered_[i]));
      return state;
    };
    if (end - begin < 2 * kLeafValues) return directly(begin, end);
    const size_t first = ceil_div(begin, kLeafValues), last = end / kLeafValues;
    const State edges =
        Monoid::combine(directly(begin, first * kLeafValues), directly(last * kLeafValues, end));
    return Monoid::combine(edges, RangeTree<Monoid>::fold(summary_, first, last));
  }
}

template <class Monoid>
void FoldOf<Monoid>::add(std::span<const Piece> pieces) {
  if (ordered_.empty()) return add_listed(pieces, rows_);
  for (size_t p = 0; p < pieces.size(); ++p) {
    const Piece& soon = pieces[std::min(p + kPrefetchAhead, pieces.size() - 1)];
    for (const size_t position : {size_t{soon.begin}, soon.end()}) {
      if (!Monoid::kInvertible || !soon.is_run()) __builtin_prefetch(&ordered_[position]);
      if (soon.is_run())
        __builtin_prefetch(summary_.data() +
                           (Monoid::kInvertible ? position : summary_.size() / 2 + position / kLeafValues));
    }
    const Piece piece = pieces[p];
    State state = totals[piece.row()];
    if (piece.is_run()) {
      state = Monoid::combine(state, of_run(piece.begin, piece.end()));
    } else {
      for_each_bit(piece.content, [&](uint32_t bit) {
        state = Monoid::combine(state, Monoid::lift(ordered_[piece.begin + bit]));
      });
    }
    totals[piece.row()] = state;
  }
}

template <class Monoid>
void FoldOf<Monoid>::add_listed(std::span<const Piece> pieces, const Row* rows) {
  if constexpr (std::is_same_v<Monoid, Tally>) {
    if (!values_) {
      for (const Piece& piece : pieces) totals[piece.row()] += piece.count();
      return;
    }
  }
  for (const Piece& piece : pieces) {
    State state = totals[piece.row()];
    piece.for_each_position(
        [&](uint32_t position) { state = Monoid::combine(state, of_row(rows[position])); });
    totals[piece.row()] = state;
  }
}

// One pass for the items before each query's time, and one in reverse for those after it.
template <class Monoid>
void FoldOf<Monoid>::add_round(const Round& round) {
  using Tree = RangeTree<Monoid>;
  const size_t size = round.items.size(), asked = round.queries.size();
  Buffer<State> nodes(2 * size);
  for (const bool forwards : {true, false}) {
    const auto query_at = [&](size_t i) { return round.queries[forwards ? i : asked - 1 - i]; };
    const auto item_at = [&](size_t i) { return round.items[forwards ? i : size - 1 - i]; };
    const auto due = [&](const Round::Query& query) { return forwards ? query.until : size - query.from; };
    if (due(query_at(asked - 1)) == 0) continue;
    std::fill_n(&nodes[size], size, Monoid::lift(Monoid::kNeutral));
    size_t entered = 0;
    for (; entered < due(query_at(0)); ++entered)
      nodes[size + item_at(entered).slot] = of_row(item_at(entered).row);
    Tree::build(nodes);
    for (size_t i = 0; i < asked; ++i) {
      if (i % kLightGrain == kLightGrain - 1) check_interrupt();
      const Round::Query query = query_at(i), soon = query_at(std::min(i + kPrefetchAhead, asked - 1));
      __builtin_prefetch(&totals[soon.row]);
      for (; entered < due(query); ++entered) {
        if (values_) __builtin_prefetch(values_ + item_at(std::min(entered + kPrefetchAhead, size - 1)).row);
        Tree::insert(nodes, item_at(entered).slot, of_row(item_at(entered).row));
      }
      const State found = round.slots_around ? Monoid::combine(Tree::fold(nodes, 0, query.slot_end),
                                                               Tree::fold(nodes, query.slot_begin, size))
                                             : Tree::fold(nodes, query.slot_begin, query.slot_end);
      totals[query.row] = Monoid::combine(totals[query.row], found);
    }
  }
}

template class FoldOf<Tally>;
template class FoldOf<ExactSum>;
template class FoldOf<FloatSum>;
template class FoldOf<ExactProduct>;
template class FoldOf<FloatProduct>;
template class FoldOf<LowestRank>;

}  // namespace condjoin
