#include "aggregate/run_narrowing.hpp"

#include "aggregate/ranked_bits.hpp"
#include "index/sorted_search.hpp"

namespace condjoin {
namespace {

// A bit for each position whose key is below the one before, or with `descending` above it.
template <class Key>
RankedBits find_turns(const Key* keys, size_t size, bool descending) {
  constexpr size_t kWordBits = RankedBits::kWordBits;
  RankedBits turns(size);
  const std::span<RankedBits::Word> words = turns.words();
  parallel_ranges(words.size(), kLightGrain / kWordBits, [&](size_t first_word, size_t end_word) {
    const Key flip = descending ? ~Key{0} : 0;
    for (size_t word = first_word; word < end_word; ++word) {
      uint32_t bits = 0;
      for (size_t at = std::max<size_t>(word * kWordBits, 1); at < std::min(size, (word + 1) * kWordBits);
           ++at) {
        if ((keys[at] ^ flip) < (keys[at - 1] ^ flip)) bits |= uint32_t{1} << (at % kWordBits);
      }
      words[word].bits = bits;
    }
  });
  uint32_t before = 0;
  for (RankedBits::Word& word : words)
    word.set_before = std::exchange(before, before + std::popcount(word.bits));
  return turns;
}

// One operand's keys at each position of an index.
struct PlacedKeys {
  PlacedKeys(const RightKeys& right, const RowOrder& order) {
    if (!order.unmoved) moved = right.keys_at(order.rows);
    const KeyView keys = order.unmoved ? KeyView{right.keys()[0]} : KeyView{moved[0]};
    keys.stored.visit([&](const auto* stored) {
      turns = find_turns(stored, order.size, false);
      is_descending = 2 * size_t{turns.set_before(order.size)} > order.size;
      if (is_descending) turns = find_turns(stored, order.size, true);
    });
    using enum SortedSearch::Order;
    search.emplace(keys, order.size, is_descending ? descending_in_stretches : ascending_in_stretches);
  }

  bool is_in_order_along(size_t count, const uint32_t* begins, const uint32_t* ends) const {
    uint32_t turns_inside = 0;
    for (size_t i = 0; i < count; ++i) {
      const uint32_t end = std::max(begins[i], ends[i]);
      turns_inside |= turns.set_before(end) - turns.set_before(std::min(begins[i] + 1, end));
    }
    return turns_inside == 0;
  }

  KeyColumns moved;
  bool is_descending = false;
  RankedBits turns;
  std::optional<SortedSearch> search;
};

struct OperandKeys : Prepared {
  OperandKeys(std::span<const Comparison> comparisons, const Dimension& dimension, size_t rows)
      : keys(comparisons, {&dimension, 1}, rows) {}
  RightKeys keys;
  PerOwner<RowOrder, PlacedKeys> placed;
};

}  // namespace

struct RunNarrowing::Operand {
  std::shared_ptr<const PlacedKeys> placed;
  std::unique_ptr<LeftBoxes> boxes;
  // Whether some keys can be below a left row's range, or above it.
  bool has_lower_edge, has_upper_edge;
};

RunNarrowing::RunNarrowing(std::span<const Comparison> comparisons, size_t left_rows, size_t right_rows,
                           const std::shared_ptr<const RowOrder>& order, AggregateCache& cache) {
  for (const Dimension& dimension : find_dimensions(comparisons)) {
    const auto own = cache.get_named<OperandKeys>(dimension.signature, comparisons, dimension, right_rows);
    // A missing value has the lowest key, and is in no range. Only such rows can be in no group here.
    const bool has_missing = own->keys.live_rows() < right_rows;
    operands_.push_back(
        {own->placed.get(order, [&] { return std::make_shared<PlacedKeys>(own->keys, *order); }),
         std::make_unique<LeftBoxes>(comparisons, std::vector{dimension},
                                     std::shared_ptr<const RightKeys>(own, &own->keys), left_rows),
         dimension.shape != Shape::up_to || has_missing, dimension.shape != Shape::from});
  }
}

RunNarrowing::~RunNarrowing() = default;

bool RunNarrowing::narrow(size_t first_row, size_t count, uint32_t* begins, uint32_t* ends,
                          Boxes& scratch) const {
  for (const Operand& operand : operands_) {
    if (!operand.placed->is_in_order_along(count, begins, ends)) return false;
  }
  for (const Operand& operand : operands_) {
    scratch.resize(count, operand.boxes->dimensions());
    operand.boxes->fill(first_row, count, scratch);
    const uint64_t *lows = scratch.low(0), *widths = scratch.width(0);
    for (size_t i = 0; i < count; ++i) ends[i] = scratch.groups[i] == kNoGroup ? begins[i] : ends[i];

    // In the order of the run: the last key before the range, and the last inside it.
    const bool is_descending = operand.placed->is_descending;
    alignas(64) uint64_t targets[kBlockRows];
    if (is_descending ? operand.has_upper_edge : operand.has_lower_edge) {
      for (size_t i = 0; i < count; ++i) targets[i] = is_descending ? lows[i] + widths[i] + 1 : lows[i] - 1;
      operand.placed->search->run({count, targets, begins, ends});
    }
    if (is_descending ? operand.has_lower_edge : operand.has_upper_edge) {
      for (size_t i = 0; i < count; ++i) targets[i] = is_descending ? lows[i] : lows[i] + widths[i];
      alignas(64) uint32_t found[kBlockRows];
      std::copy_n(begins, count, found);
      operand.placed->search->run({count, targets, found, ends});
      std::copy_n(found, count, ends);
    }
  }
  return true;
}

}  // namespace condjoin
