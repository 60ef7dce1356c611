// Finds the nearest matches by walking down and up from a left value's place among the sorted right values.
#include <atomic>
#include <bit>

#include "index/run_picks.hpp"

namespace condjoin {
namespace {

// In left rows. A neighbour's row is fetched first, and its value half as far ahead.
constexpr size_t kPrefetchAhead = 16;
// Checking this many right keys against their values costs about what a left row then saves.
constexpr size_t kCheckedRowsPerLeftRow = 16;

// From a value up to one that is no lower. Integers cannot overflow this, and equal infinities are at 0.
template <class Length>
Length length_between(Coordinate low, Coordinate high) {
  if constexpr (std::is_integral_v<Length>) {
    return high - low;
  } else {
    return low == high ? 0 : static_cast<Length>(std::bit_cast<double>(high) - std::bit_cast<double>(low));
  }
}

// What to add to every right key to get its value, if there is such a number, as there is for most integers
// and times. The search then reads no values, which lie scattered. Finding out takes a pass over the rows.
std::optional<uint64_t> find_key_offset(const RunNeighbours& inputs) {
  const RightKeys& right = inputs.rows->right();
  if (inputs.distance.arithmetic != Distance::Arithmetic::integer || inputs.rows->order()->size == 0 ||
      right.rows > kCheckedRowsPerLeftRow * inputs.boxes->rows())
    return std::nullopt;
  const KeyView& keys = right.view(0);
  const Coordinate* values = inputs.right_values->data();
  const Row some_row = inputs.rows->order()->row_at(0);
  const uint64_t offset = values[some_row] - keys[some_row];
  if (keys.stored.data == values) return offset;
  std::atomic<bool> holds = true;
  parallel_blocks(right.rows, [&](size_t begin, size_t count) {
    keys.stored.visit([&, shift = keys.shift](const auto* stored) {
      uint64_t differences = 0;
      for (size_t row = begin; row < begin + count; ++row) {
        const uint64_t key = stored[row] + shift;
        differences |= key == kMissingKey ? 0 : (key + offset) ^ values[row];
      }
      if (differences != 0) holds = false;
    });
  });
  return holds ? std::optional(offset) : std::nullopt;
}

struct SearchInputs : RunNeighbours {
  std::optional<uint64_t> key_offset;
};

// Length is the type in which the distance is computed, and Key that of the stored keys.
template <class Length, class Key>
class NeighbourSearch final : public BlockSearch {
 public:
  NeighbourSearch(const SearchInputs& inputs, const PickGoal& goal)
      : inputs_(inputs),
        order_(*inputs.rows->order()),
        keys_(static_cast<const Key*>(inputs.rows->view(0).stored.data)),
        right_values_(inputs.right_values->data()),
        reads_values_(!inputs.key_offset),
        stored_key_offset_(inputs.key_offset.value_or(0) + inputs.rows->view(0).shift),
        keep_(goal.keep),
        free_(goal.taken ? &FreePositions::of(inputs.rows->order(), *goal.taken) : nullptr) {}

  void prepare(size_t begin, size_t count) override {
    boxes_.resize(count, inputs_.boxes->dimensions());
    inputs_.boxes->fill(begin, count, boxes_);
    if (boxes_.dimensions.empty()) {
      std::fill_n(lows_, count, kLowestKey);
      std::fill_n(widths_, count, inputs_.rows->right().axes[0]->top() - kLowestKey);
    } else {
      std::copy_n(boxes_.low(0), count, lows_);
      std::copy_n(boxes_.width(0), count, widths_);
    }
    uint8_t missing[kBlockRows] = {};
    read_coordinates(*inputs_.distance.left[0], begin, count, left_values_, missing);
    find_places(begin, count, missing);
    // From here on, the boxes are tested against the stored keys.
    const uint64_t shift = inputs_.rows->view(0).shift;
    for (size_t i = 0; i < count; ++i) lows_[i] -= shift;
  }

  void pick(PickedRows& out) override {
    if (keep_.keeps_at_most_one() && !free_ && order_.size > 0) return pick_nearest(out);
    with_positions(free_, [&](auto& free) {
      for (size_t i = 0; i < below_.count; ++i) {
        prefetch_for(i);
        spread(i, free, out);
        out.end_row();
      }
    });
  }

 private:
  // A left value outside its box is moved to the box's edge, so the matches always lie around its place.
  void find_places(size_t begin, size_t count, const uint8_t* missing) {
    Places places;
    inputs_.places->locate(begin, count, places);
    up_to_value_.resize(count, {&up_to_, 1});
    uint32_t* groups = up_to_value_.groups.data();
    uint64_t *low = up_to_value_.low(0), *width = up_to_value_.width(0);
    for (size_t i = 0; i < count; ++i) groups[i] = missing[i] ? kNoGroup : boxes_.groups[i];
    std::fill_n(low, count, kLowestKey);
    for (size_t i = 0; i < count; ++i) {
      const uint64_t last = std::min(std::max(places.below[i], lows_[i] - 1), lows_[i] + widths_[i]);
      width[i] = std::max(last, kLowestKey) - kLowestKey;
    }
    inputs_.index->find_runs(up_to_value_, below_);
    group_ranges(up_to_value_.row_groups(), inputs_.rows->right(), group_begins_, group_ends_);
    for (size_t i = 0; i < count; ++i)
      below_.ends[i] = std::clamp(below_.ends[i], group_begins_[i], group_ends_[i]);
  }

  bool is_in_box(size_t i, size_t position) const { return keys_[position] - lows_[i] <= widths_[i]; }

  Coordinate value_at(size_t position) const {
    return reads_values_ ? right_values_[order_.row_at(position)] : keys_[position] + stored_key_offset_;
  }

  // Reads nothing at or past the end of the index.
  // It must be inlined: a compiler may drop a call that does nothing but prefetch.
  [[gnu::always_inline]] void prefetch_for(size_t i) const {
    const size_t later = below_.ends[std::min(i + kPrefetchAhead, below_.count - 1)];
    __builtin_prefetch(keys_ + later);
    if (order_.unmoved) return;
    __builtin_prefetch(&order_.rows[later]);
    if (!reads_values_) return;
    const size_t sooner = below_.ends[std::min(i + kPrefetchAhead / 2, below_.count - 1)];
    if (sooner == 0 || sooner >= order_.size) return;
    __builtin_prefetch(right_values_ + order_.rows[sooner - 1]);
    __builtin_prefetch(right_values_ + order_.rows[sooner]);
  }

  // Either side wins at random, so nothing here branches on the data.
  void pick_nearest(PickedRows& out) const {
    Row picks[kBlockRows];
    const size_t last = order_.size - 1;
    for (size_t i = 0; i < below_.count; ++i) {
      prefetch_for(i);
      const size_t place = below_.ends[i];
      const size_t below = std::min(place - 1, last), above = std::min(place, last);
      const bool has_below = (place > group_begins_[i]) & is_in_box(i, below);
      const bool has_above = (place < group_ends_[i]) & is_in_box(i, above);
      const Row lower = order_.row_at(below), upper = order_.row_at(above);
      const bool upper_is_nearer = length_between<Length>(left_values_[i], value_at(above)) <
                                   length_between<Length>(value_at(below), left_values_[i]);
      const Row takes_upper = -static_cast<Row>(has_above & (upper_is_nearer | !has_below));
      const Row has_none = -static_cast<Row>(!has_below & !has_above);
      picks[i] = (upper & takes_upper) | (lower & ~takes_upper) | has_none;
    }
    out.assign({picks, below_.count});
  }

  // Merges the walk down with the walk up.
  template <class Free>
  void spread(size_t i, Free& free, PickedRows& out) const {
    const size_t begin = group_begins_[i], end = group_ends_[i];
    size_t after_below = below_.ends[i], above = after_below;
    Length last_length = 0;
    for (uint64_t picked = 0; picked < keep_.count || keep_.with_ties; ++picked) {
      if (after_below > begin) after_below = free.end_of_last_in(begin, after_below);
      if (above < end) above = free.first_in(above, end);
      const bool has_below = after_below > begin && is_in_box(i, after_below - 1);
      const bool has_above = above < end && is_in_box(i, above);
      if (!has_below && !has_above) return;
      // A side without a match repeats the other's position.
      const size_t lower = has_below ? after_below - 1 : above, upper = has_above ? above : lower;
      const Length down = length_between<Length>(value_at(lower), left_values_[i]);
      const Length up = length_between<Length>(left_values_[i], value_at(upper));
      const bool goes_up = has_above & (!has_below | (up < down));
      const Length length = goes_up ? up : down;
      if (picked >= keep_.count && length != last_length) return;
      last_length = length;
      const size_t position = goes_up ? upper : lower;
      above += goes_up;
      after_below -= !goes_up;
      free.take(position);
      out.add(order_.row_at(position));
    }
  }

  const RunNeighbours& inputs_;
  const RowOrder& order_;
  const Key* keys_;
  const Coordinate* right_values_;
  bool reads_values_;
  uint64_t stored_key_offset_;
  const Keep& keep_;
  FreePositions* free_;

  const Dimension up_to_{Shape::up_to};
  Boxes boxes_, up_to_value_;
  // Each run ends at its left value's place.
  Runs below_;
  uint32_t group_begins_[kBlockRows], group_ends_[kBlockRows];
  uint64_t lows_[kBlockRows], widths_[kBlockRows];
  Coordinate left_values_[kBlockRows];
};

template <class Length>
std::unique_ptr<PickSearch> make_search(RunNeighbours neighbours) {
  const std::optional<uint64_t> key_offset = find_key_offset(neighbours);
  SearchInputs inputs{std::move(neighbours), key_offset};
  if (inputs.rows->view(0).stored.wide)
    return make_pick_search<NeighbourSearch<Length, uint64_t>>(std::move(inputs));
  return make_pick_search<NeighbourSearch<Length, uint32_t>>(std::move(inputs));
}

}  // namespace

std::unique_ptr<PickSearch> make_neighbour_search(RunNeighbours neighbours) {
  switch (neighbours.distance.arithmetic) {
    case Distance::Arithmetic::integer:
      return make_search<uint64_t>(std::move(neighbours));
    case Distance::Arithmetic::float32:
      return make_search<float>(std::move(neighbours));
    default:
      return make_search<double>(std::move(neighbours));
  }
}

}  // namespace condjoin
