#include "index/search_steps.hpp"

#include "kernels/cache_size.hpp"
#include "kernels/fetch.hpp"
#include "kernels/row_mask.hpp"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "index/search_steps.cpp"
#include <hwy/foreach_target.h>

#include "index/lanes-inl.hpp"
#include "kernels/compress-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace condjoin::HWY_NAMESPACE {

constexpr size_t kPrefetchAhead = 32;
// Steps are chosen to suit all but one search in this many, and those are done apart.
constexpr size_t kSearchesPerLongOne = 8;
constexpr int kLevelBits = std::countr_zero(kStepKeys);

// Searches that are under way: each answer lies from begins[i] to ends[i], inclusive.
struct Narrowing {
  size_t count;
  const uint64_t* targets;
  uint32_t *begins, *ends;
};

template <class Key, bool kDescending>
class Searcher {
 public:
  explicit Searcher(const SearchTree& tree)
      : tree_(tree), keys_(static_cast<const Key*>(tree.keys.stored.data)), shift_(tree.keys.shift) {}

  void search(Narrowing all, Expected expected) const {
    if (expected == Expected::at_the_end)
      binary_step(all, tree_.size,
                  [](uint32_t begin, uint32_t end) HWY_ATTR { return HWY_MAX(end, begin + 2) - 2; });
    finish(all, !tree_.directory.empty(), expected == Expected::at_the_end);
  }

 private:
  // Afterwards, `begins` are the answers. If `is_warm`, the keys of short ranges have just been read.
  void finish(Narrowing all, bool may_use_directory, bool is_warm = false) const {
    alignas(64) uint32_t lengths[kBlockRows];
    uint32_t longest = 0, over_one = 0, over_three = 0, over_seven = 0, over_step = 0;
    for (size_t i = 0; i < all.count; ++i) {
      const uint32_t length = lengths[i] = all.ends[i] - all.begins[i];
      longest = HWY_MAX(longest, length);
      over_one += length > 1;
      over_three += length > 3;
      over_seven += length > 7;
      over_step += length > kStepKeys;
    }
    const size_t few = all.count / kSearchesPerLongOne;
    if (over_seven <= few) {
      const uint32_t limit = HWY_MIN(longest, over_one <= few ? 1 : over_three <= few ? 3 : 7);
      if (longest > limit) finish_apart(all, lengths, limit, may_use_directory);

      for (uint32_t left = limit; left > 0; left /= 2)
        binary_step(all, is_warm ? kInCache : tree_.size,
                    [](uint32_t begin, uint32_t end) HWY_ATTR { return (begin + end) / 2; });
    } else if (may_use_directory) {
      consult_directory(all);
      finish(all, false);
    } else if (over_step > all.count / 2) {
      descend(all, (std::bit_width(longest - 1) - 1) / kLevelBits);
    } else {
      if (over_step > 0) finish_apart(all, lengths, kStepKeys, false);
      descend(all, 0);
    }
  }

  // Finishes the searches that are longer than `limit`, so that they do not hold up the others.
  HWY_NOINLINE void finish_apart(Narrowing all, const uint32_t* lengths, uint32_t limit,
                                 bool may_use_directory) const {
    uint32_t which[kBlockRows + kListSlack], begins[kBlockRows], ends[kBlockRows];
    alignas(64) uint64_t targets[kBlockRows];
    const size_t count = ListOver(lengths, all.count, limit, which);
    for (size_t k = 0; k < count; ++k) {
      targets[k] = all.targets[which[k]];
      begins[k] = all.begins[which[k]];
      ends[k] = all.ends[which[k]];
    }
    finish({count, targets, begins, ends}, may_use_directory);
    for (size_t k = 0; k < count; ++k) all.begins[which[k]] = all.ends[which[k]] = begins[k];
  }

  // Looks at the key at choose(begin, end), which is before the end unless the range is empty. `spread` is
  // how many keys the reads are scattered over.
  template <class Choose>
  HWY_INLINE void binary_step(Narrowing all, size_t spread, const Choose& choose) const {
    uint32_t* HWY_RESTRICT begins = all.begins;
    uint32_t* HWY_RESTRICT ends = all.ends;
    alignas(64) uint32_t read[kBlockRows];
    alignas(64) Key keys[kBlockRows];
    const uint32_t last = tree_.size - 1;
    for (size_t i = 0; i < all.count; ++i) read[i] = HWY_MIN(choose(begins[i], ends[i]), last);
    fetch(keys_, spread, {read, all.count}, keys);
    const Key shift = shift_;
    for (size_t i = 0; i < all.count; ++i) {
      const uint32_t begin = begins[i], end = ends[i], chosen = choose(begin, end);
      const Key key = keys[i] + shift, target = all.targets[i];
      const uint32_t passes = -static_cast<uint32_t>(kDescending ? key >= target : key <= target);
      begins[i] = (HWY_MIN(chosen + 1, end) & passes) | (begin & ~passes);
      ends[i] = (end & passes) | (chosen & ~passes);
    }
  }

  HWY_NOINLINE void descend(Narrowing all, size_t top_level) const {
    for (size_t level = top_level; level > 0; --level) {
      const auto* samples = static_cast<const Key*>(tree_.samples[level - 1].data);
      wide_step(level, all, [samples](uint32_t first) { return samples + first; });
    }
    const auto* tail = static_cast<const Key*>(tree_.tail[0].data);
    wide_step(0, all, [keys = keys_, tail, tail_begin = tree_.tail_begin](uint32_t first) {
      return first < tail_begin ? keys + first : tail + (first - tail_begin);
    });
  }

  // At most 16 of this level's samples end in each range. Afterwards, none does. sixteen_from(first) points
  // to 16 readable samples.
  template <class SixteenFrom>
  HWY_INLINE void wide_step(size_t level, Narrowing all, const SixteenFrom& sixteen_from) const {
    const size_t count = all.count;
    const uint32_t bits = kLevelBits * level;
    uint32_t* HWY_RESTRICT begins = all.begins;
    uint32_t* HWY_RESTRICT ends = all.ends;
    uint32_t firsts[kBlockRows + kPrefetchAhead], passed[kBlockRows];
    for (size_t i = 0; i < count; ++i) firsts[i] = begins[i] >> bits;
    const auto count_passed = [&, shift = shift_](size_t i) HWY_ATTR {
      const Key* keys = sixteen_from(firsts[i]);
      const uint64_t after = BitsOf<Key, kStepKeys>([&](auto tag, size_t k) HWY_ATTR {
        const auto some = hn::Add(hn::LoadU(tag, keys + k), hn::Set(tag, shift));
        const auto target = hn::Set(tag, static_cast<Key>(all.targets[i]));
        return kDescending ? hn::Lt(some, target) : hn::Gt(some, target);
      });
      passed[i] = std::countr_zero(static_cast<uint32_t>(after) | 1 << kStepKeys);
    };
    if ((tree_.size >> bits) * sizeof(Key) < kLeastPrefetchedBytes) {
      HWY_UNROLL(4)
      for (size_t i = 0; i < count; ++i) count_passed(i);
    } else {
      std::fill_n(firsts + count, kPrefetchAhead, 0);
      for (size_t i = 0; i < count; ++i) {
        const Key* soon = sixteen_from(firsts[i + kPrefetchAhead]);
        __builtin_prefetch(soon);
        __builtin_prefetch(soon + kStepKeys - 1);
        count_passed(i);
      }
    }
    for (size_t i = 0; i < count; ++i) {
      const uint32_t next = std::min(firsts[i] + passed[i], ends[i] >> bits);
      begins[i] = std::max(begins[i], next << bits);
      ends[i] = std::min(ends[i], ((next + 1) << bits) - 1);
    }
  }

  // Narrows each search to the keys that have its target's leading bits.
  HWY_NOINLINE void consult_directory(Narrowing all) const {
    const Buffer<uint32_t>& directory = tree_.directory;
    const uint64_t least = tree_.least, last = directory.size() - 2, shift = tree_.shift;
    alignas(64) uint32_t entries[kBlockRows], firsts[kBlockRows], lasts[kBlockRows];
    for (size_t i = 0; i < all.count; ++i)
      entries[i] = HWY_MIN((HWY_MAX(all.targets[i], least) - least) >> shift, last);
    fetch(directory.data(), directory.size(), {entries, all.count}, firsts);
    fetch(directory.data() + 1, kInCache, {entries, all.count}, lasts);
    uint32_t* HWY_RESTRICT begins = all.begins;
    uint32_t* HWY_RESTRICT ends = all.ends;
    for (size_t i = 0; i < all.count; ++i) {
      const uint32_t begin = begins[i], end = ends[i];
      begins[i] = HWY_MIN(HWY_MAX(firsts[i], begin), end);
      ends[i] = HWY_MIN(HWY_MAX(lasts[i], begin), end);
    }
  }

  const SearchTree& tree_;
  const Key* keys_;
  Key shift_;
};

template <class Key>
void SearchAs(const SearchTree& tree, Narrowing all, Expected expected) {
  if (tree.descending) return Searcher<Key, true>(tree).search(all, expected);
  Searcher<Key, false>(tree).search(all, expected);
}

void SearchInTree(const SearchTree& tree, Searches searches, Expected expected) {
  alignas(64) uint32_t ends[kBlockRows];
  std::copy_n(searches.ends, searches.count, ends);
  const Narrowing all{searches.count, searches.targets, searches.positions, ends};
  (tree.keys.stored.wide ? SearchAs<uint64_t> : SearchAs<uint32_t>)(tree, all, expected);
}

size_t ListBreaks(Searches searches, uint32_t* out) {
  const uint32_t *positions = searches.positions, *ends = searches.ends;
  alignas(64) uint32_t is_apart[kBlockRows];
  is_apart[0] = 0;
  for (size_t i = 1; i < searches.count; ++i)
    is_apart[i] = (positions[i] >= ends[i - 1]) | (positions[i - 1] >= ends[i]);
  return ListOver(is_apart, searches.count, 0, out);
}

std::pair<uint32_t, uint32_t> HullOf(Searches searches) {
  uint32_t begin = UINT32_MAX, end = 0;
  for (size_t i = 0; i < searches.count; ++i) {
    begin = HWY_MIN(begin, searches.positions[i]);
    end = HWY_MAX(end, searches.ends[i]);
  }
  return {begin, end};
}

void SettleAt(Searches searches, const uint32_t* HWY_RESTRICT places) {
  uint32_t* HWY_RESTRICT positions = searches.positions;
  const uint32_t* HWY_RESTRICT ends = searches.ends;
  for (size_t i = 0; i < searches.count; ++i)
    positions[i] = std::min(std::max(places[i], positions[i]), ends[i]);
}

}  // namespace condjoin::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace condjoin {

HWY_EXPORT(SearchInTree);
HWY_EXPORT(ListBreaks);
HWY_EXPORT(HullOf);
HWY_EXPORT(SettleAt);

void search_tree(const SearchTree& tree, Searches searches, Expected expected) {
  HWY_DYNAMIC_DISPATCH(SearchInTree)(tree, searches, expected);
}

size_t list_breaks(Searches searches, uint32_t* out) {
  return HWY_DYNAMIC_DISPATCH(ListBreaks)(searches, out);
}

std::pair<uint32_t, uint32_t> hull_of(Searches searches) { return HWY_DYNAMIC_DISPATCH(HullOf)(searches); }

void settle_at(Searches searches, const uint32_t* places) {
  HWY_DYNAMIC_DISPATCH(SettleAt)(searches, places);
}

}  // namespace condjoin
#endif
