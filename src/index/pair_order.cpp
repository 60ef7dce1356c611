#include "index/pair_order.hpp"

#include <algorithm>
#include <numeric>

#include "expr/binder.hpp"
#include "expr/float_order.hpp"
#include "index/random_draws.hpp"
#include "keys/distances.hpp"

namespace condjoin {
namespace {

using Scored = PairOrder::Scored;

constexpr int64_t kInfiniteScore = INT64_MAX - 1;
// This score and its negative stand for many values: all texts, and the integers from here on.
constexpr int64_t kInexactScore = INT64_MAX - 2;

// The keys of `nearest`. The rest of its order is reversed among the matches at or below the left value.
enum NearestKey : size_t { kDistanceKey, kIsAboveKey, kRightValueKey };

int64_t score_of(State state, int64_t if_finite) {
  if (state == kFinite) return if_finite;
  return state == kMissing ? PairOrder::kMissingScore : state == kLowest ? -kInfiniteScore : kInfiniteScore;
}

void read_scores(const ExactBlock& block, size_t count, int64_t* out) {
  block.visit([&]<class Int>(const Int* ticks) {
    const Int most = kInexactScore, least = -kInexactScore;
    for (size_t i = 0; i < count; ++i) out[i] = static_cast<int64_t>(std::clamp(ticks[i], least, most));
  });
  for (size_t i = 0; !block.all_finite && i < count; ++i) out[i] = score_of(block.state(i), out[i]);
}

void read_scores(const RealBlock& block, size_t count, int64_t* out) {
  for (size_t i = 0; i < count; ++i)
    out[i] = std::isnan(block.values[i]) ? PairOrder::kMissingScore : ordinal_of(block.values[i]);
}

void read_scores(const StringBlock& block, size_t count, int64_t* out) {
  for (size_t i = 0; i < count; ++i) out[i] = score_of(State{block.states[i]}, kInexactScore);
}

// Calls use(pairs, the part of `matches` that they are) for each block.
template <class Use>
void for_each_block_of_pairs(Row left_row, std::span<Scored> matches, const Use& use) {
  Row left[kBlockRows], right[kBlockRows];
  for_each_block(0, matches.size(), [&](size_t begin, size_t count) {
    if (begin > 0) check_interrupt();
    std::fill_n(left, count, left_row);
    for (size_t i = 0; i < count; ++i) right[i] = matches[begin + i].row;
    use(RowBlock{.count = count, .left = left, .right = right}, matches.subspan(begin, count));
  });
}

// Calls score(pairs, out) for each block, and stores what it gives.
template <class Score>
void store_scores(Row left_row, std::span<Scored> matches, const Score& score) {
  for_each_block_of_pairs(left_row, matches, [&](const RowBlock& pairs, std::span<Scored> part) {
    int64_t scores[kBlockRows];
    score(pairs, scores);
    for (size_t i = 0; i < part.size(); ++i) part[i].score = scores[i];
  });
}

// Each match's score becomes the number of values below its own, times `sign`.
template <class Value>
void score_by_rank(const std::vector<Value>& values, int64_t sign, std::span<Scored> matches) {
  std::vector<Value> sorted = values;
  interruptible_sort(sorted);
  for (size_t i = 0; i < values.size(); ++i)
    matches[i].score = sign * (std::lower_bound(sorted.begin(), sorted.end(), values[i]) - sorted.begin());
}

std::vector<RankedBy> keys_of(const Keep& keep) {
  if (keep.rule != Keep::Rule::nearest) return keep.ranking;
  const Expr &value = keep.nearest_value(Side::left), &target = keep.nearest_value(Side::right);
  return {{distance_of_nearest(keep)}, {Expr::compare(target, Op::gt, value)}, {target}};
}

}  // namespace

PairOrder::PairOrder(const Keep& keep, const Table& left, const Table& right, StoredParts& right_parts)
    : keep_(keep),
      drops_missing_(keep.ranks_both_sides()),
      tied_keys_(keep.rule == Keep::Rule::nearest ? kDistanceKey + 1 : keep.ranking.size()) {
  const Binder binder(left, right);
  for (const RankedBy& key : keys_of(keep))
    keys_.push_back({PairValues(binder.bind_ordered(key.value), &right_parts).values(), key.descending});
}

void PairOrder::score(const RowBlock& pairs, size_t first_left_row, int64_t* out) const {
  if (keep_.rule != Keep::Rule::random) return score(Level{}, pairs, out);
  // Two bits less, so that no draw is taken for one of the special scores.
  for (size_t i = 0; i < pairs.count; ++i)
    out[i] = static_cast<int64_t>(
        RandomStream(keep_.seed, first_left_row + pairs.left[i]).at(pairs.right[i]) >> 2);
}

void PairOrder::score(const Level& level, const RowBlock& pairs, int64_t* out) const {
  const bool by_position = level.key >= keys_.size();
  if (by_position) {
    std::copy_n(pairs.right, pairs.count, out);
  } else {
    const Values& values = keys_[level.key].values;
    with_block_type(values.domain, [&]<class Block>(std::type_identity<Block>) {
      const Scratch<Block> block;
      values.read(pairs, *block);
      read_scores(*block, pairs.count, out);
    });
  }
  const bool descending = by_position ? keep_.prefers_later_rows() : keys_[level.key].descending;
  if (descending == level.reversed) return;
  for (size_t i = 0; i < pairs.count; ++i) out[i] = out[i] == kMissingScore ? kMissingScore : -out[i];
}

void PairOrder::rescore(Row left_row, size_t first_left_row, std::span<Scored> matches) const {
  store_scores(left_row, matches,
               [&](const RowBlock& pairs, int64_t* out) { score(pairs, first_left_row, out); });
}

void PairOrder::rank_exactly(const Level& level, std::span<Scored> matches) const {
  const Key& key = keys_[level.key];
  std::vector<std::string> texts;
  std::vector<BigInt> integers;
  for_each_block_of_pairs(level.left_row, matches, [&](const RowBlock& pairs, std::span<Scored>) {
    if (key.values.domain == Domain::text) {
      const Scratch<StringBlock> block;
      key.values.read(pairs, *block);
      texts.insert(texts.end(), block->texts, block->texts + pairs.count);
    } else {
      const Scratch<ExactBlock> block;
      key.values.read(pairs, *block);
      block->visit([&](const auto* ticks) { integers.insert(integers.end(), ticks, ticks + pairs.count); });
    }
  });
  const int64_t sign = key.descending == level.reversed ? 1 : -1;
  texts.empty() ? score_by_rank(integers, sign, matches) : score_by_rank(texts, sign, matches);
}

int64_t PairOrder::select(Row left_row, std::vector<Scored>& matches) const {
  if (matches.empty()) return kMissingScore;
  const size_t wanted = std::min<uint64_t>(keep_.count, matches.size());
  std::ranges::nth_element(matches, matches.begin() + static_cast<ptrdiff_t>(wanted - 1), {}, &Scored::score);
  const int64_t last_score = matches[wanted - 1].score;
  std::erase_if(matches, [=](const Scored& match) { return match.score > last_score; });
  matches.resize(select({left_row, 0, false}, matches, wanted));
  return last_score;
}

// Puts the best first, and returns how many are kept: `wanted`, or more where they tie.
size_t PairOrder::select(const Level& level, std::span<Scored> matches, size_t wanted) const {
  std::ranges::sort(matches, {}, &Scored::score);
  size_t kept = 0;
  while (kept < std::min(wanted, matches.size())) {
    size_t end = kept + 1;
    while (end < matches.size() && matches[end].score == matches[kept].score) ++end;
    kept += end - kept == 1 ? 1 : select_among_equal(level, matches.subspan(kept, end - kept), wanted - kept);
  }
  return kept;
}

size_t PairOrder::select_among_equal(const Level& level, std::span<Scored> matches, size_t wanted) const {
  const int64_t shared_score = matches[0].score;
  if (shared_score == kInexactScore || shared_score == -kInexactScore) {
    rank_exactly(level, matches);
    return select(level, matches, wanted);
  }
  const bool are_below = keep_.rule == Keep::Rule::nearest && level.key == kIsAboveKey && shared_score == 0;
  const Level next{level.left_row, level.key + 1, level.reversed || are_below};
  store_scores(level.left_row, matches,
               [&](const RowBlock& pairs, int64_t* out) { score(next, pairs, out); });
  return select(next, matches, keep_.with_ties && next.key == tied_keys_ ? matches.size() : wanted);
}

}  // namespace condjoin
