#include "keys/groups.hpp"

#include "kernels/sort_rows.hpp"
#include "keys/key_kernels.hpp"

namespace condjoin {
namespace {

// Replaces each number by its dense id, and returns how many ids there are.
uint64_t make_dense(Buffer<uint64_t>& numbers, std::optional<IntegerTable>& table) {
  Buffer<uint32_t> ids(numbers.size());
  table.emplace(numbers, ids.data()).add_filter(numbers);
  parallel_blocks(ids.size(),
                  [&](size_t begin, size_t count) { std::copy_n(&ids[begin], count, &numbers[begin]); });
  return std::max<uint64_t>(table->size(), 1);
}

// Replaces each left row's number by its id. Where it has none, the row's group becomes kNoGroup, which is
// all ones, so that whatever is or-ed into it later leaves it so.
void look_up(const IntegerTable& table, uint64_t* numbers, size_t count, uint32_t* groups) {
  alignas(64) uint32_t ids[kBlockRows];
  table.find({numbers, count}, ids);
  for (size_t i = 0; i < count; ++i) {
    numbers[i] = ids[i];
    groups[i] |= -uint32_t{ids[i] == kAbsentId};
  }
}

bool overflows(uint64_t a, uint64_t b) { return __builtin_mul_overflow(a, b, &a); }

}  // namespace

Groups::Groups(std::span<const Comparison* const> equalities, size_t rows, uint64_t most_direct,
               uint32_t* groups)
    : digits_(equalities.size()) {
  Buffer<uint64_t> numbers;
  uint64_t range = 1;  // every number so far is below this
  for (size_t d = 0; d < digits_.size(); ++d) {
    Digit& digit = digits_[d];
    digit.axis = Axis::make(equalities[d]->subject, false);
    digit.missing_matches = equalities[d]->missing_matches_missing;
    digit.base = digit.axis->top() + 1;
    // One narrow key is the group, and needs no array of numbers.
    const bool alone = digits_.size() == 1 && digit.base <= most_direct;
    Buffer<uint64_t> keys(alone ? 0 : rows);
    const auto own_keys = digit.axis->own_keys();
    parallel_blocks(rows, [&](size_t begin, size_t count) {
      Places places;
      own_keys->locate(begin, count, places);
      mark_groups(places.below, count, d == 0, alone, digit.missing_matches, groups + begin);
      if (!alone) std::copy_n(places.below, count, &keys[begin]);
    });
    if (overflows(range, digit.base)) range = make_dense(numbers, digit.earlier_ids);
    if (overflows(range, digit.base)) digit.base = make_dense(keys, digit.key_ids);
    range *= digit.base;
    if (d > 0) {
      parallel_blocks(rows, [&](size_t begin, size_t count) {
        for (size_t i = begin; i < begin + count; ++i) keys[i] += numbers[i] * digit.base;
      });
    }
    numbers = std::move(keys);
  }
  // Unless one key was the group, each group is still 0 or kNoGroup, and or-ing keeps the latter.
  const auto add_to_groups = [&](const auto& found) {
    parallel_blocks(found.size(), [&](size_t begin, size_t count) {
      for (size_t i = begin; i < begin + count; ++i) groups[i] |= static_cast<uint32_t>(found[i]);
    });
  };
  count_ = range;
  if (range <= most_direct) {
    add_to_groups(numbers);
    return;
  }
  Buffer<uint32_t> ids(rows);
  ids_.emplace(numbers, ids.data()).add_filter(numbers);
  count_ = std::max<size_t>(ids_->size(), 1);
  add_to_groups(ids);
}

void Groups::find(std::span<const std::unique_ptr<Locator>> locators, size_t begin, size_t count,
                  uint32_t* groups) const {
  alignas(64) uint64_t numbers[kBlockRows];
  Places places;
  for (size_t d = 0; d < digits_.size(); ++d) {
    const Digit& digit = digits_[d];
    locators[d]->locate(begin, count, places);
    if (digit.earlier_ids) look_up(*digit.earlier_ids, numbers, count, groups);
    if (digit.key_ids) {
      // A value between two keys equals neither. The id then takes the place of the key.
      for (size_t i = 0; i < count; ++i) groups[i] |= -uint32_t{places.below[i] != places.above[i]};
      look_up(*digit.key_ids, places.below, count, groups);
      std::copy_n(places.below, count, places.above);
    }
    // A missing key needs no test: if it matches nothing, no right row is in its group.
    append_digits(places, count, d == 0, digit.base, numbers, groups);
  }
  // An absent id is all ones, as kNoGroup is.
  alignas(64) uint32_t found[kBlockRows];
  if (ids_) {
    ids_->find({numbers, count}, found);
  } else {
    store_keys(numbers, count, false, found);
  }
  for (size_t i = 0; i < count; ++i) groups[i] |= found[i];
}

}  // namespace condjoin
