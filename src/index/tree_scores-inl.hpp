// The scores of a tree's rows for one left row, and the least that a node's rows can have. Included once for
// each Highway target.
#if defined(CONDJOIN_INDEX_TREE_SCORES_INL) == defined(HWY_TARGET_TOGGLE)
#ifdef CONDJOIN_INDEX_TREE_SCORES_INL
#undef CONDJOIN_INDEX_TREE_SCORES_INL
#else
#define CONDJOIN_INDEX_TREE_SCORES_INL
#endif

#include <bit>
#include <cmath>

#include "index/lanes-inl.hpp"
#include "index/pick_tree.hpp"

HWY_BEFORE_NAMESPACE();
namespace condjoin::HWY_NAMESPACE {

// A score is the distance as expr/geometry.cpp computes it, but before any root. Rounding never reverses an
// order, so the same steps on a node's extent give a bound. A row without a distance scores a NaN, whose bits
// are above those of infinity.
class TreeScores {
 public:
  // `distance` may be null, and then the scores are the ranks.
  TreeScores(const PickTree& tree, const TreeRanks& ranks, const Distance* distance)
      : tree_(tree), ranks_(ranks), distance_(distance), coordinates_(distance ? distance->left.size() : 0) {}

  // The left row's, to be set before its search.
  Coordinate point[kMostCoordinates];

  uint64_t highest() const {
    const bool are_reals = distance_ && distance_->arithmetic != Distance::Arithmetic::integer;
    return are_reals ? std::bit_cast<uint64_t>(double{INFINITY}) : UINT64_MAX;
  }

  // Of the entries from `first` of one layer: a leaf's rows, or a node's children.
  template <bool kRows, size_t kCount>
  HWY_INLINE void fill(size_t layer, size_t first, uint64_t* HWY_RESTRICT out) const {
    if (!distance_) {
      const uint32_t* HWY_RESTRICT ranks = ranks_.least(layer) + first;
      for (size_t i = 0; i < kCount; ++i) out[i] = ranks[i];
      return;
    }
    const PickTree::Extent* extents = tree_.extents(layer);
    if (distance_->kind == Distance::Kind::straight || distance_->kind == Distance::Kind::arc)
      return fill_squares<kRows, kCount>(extents, first, out);
    const Coordinate *starts = extents[0].least + first, *ends = extents[coordinates_ - 1].most + first;
    if (distance_->arithmetic == Distance::Arithmetic::integer)
      return fill_integer_gaps<kCount>(starts, ends, out);
    fill_real_gaps<kCount>(starts, ends, kRows && distance_->kind == Distance::Kind::gap, out);
  }

  // The least that an entry's rows have.
  HWY_INLINE uint32_t tie(size_t layer, size_t entry) const {
    if (!distance_ || distance_->kind != Distance::Kind::nearest) return ranks_.least(layer)[entry];
    // The ranks are by value and then row. Those at or below the left value come first, from the top down.
    constexpr uint32_t kFirstAbove = kMaxRows;
    const Coordinate least = tree_.extents(layer)->least[entry];
    const bool is_above = distance_->arithmetic == Distance::Arithmetic::integer
                              ? std::bit_cast<int64_t>(least) > std::bit_cast<int64_t>(point[0])
                              : std::bit_cast<double>(least) > std::bit_cast<double>(point[0]);
    return is_above ? kFirstAbove + ranks_.least(layer)[entry] : kFirstAbove - 1 - ranks_.most(layer)[entry];
  }

 private:
  template <bool kRows, size_t kCount>
  HWY_INLINE void fill_squares(const PickTree::Extent* extents, size_t first,
                               uint64_t* HWY_RESTRICT out) const {
    const hn::CappedTag<double, kFanOut> tag;
    const hn::RebindToUnsigned<decltype(tag)> bits;
    HWY_UNROLL(4)
    for (size_t i = 0; i < kCount; i += hn::Lanes(tag)) {
      auto sum = hn::Zero(tag);
      for (size_t c = 0; c < coordinates_; ++c) {
        const auto own = hn::Set(tag, std::bit_cast<double>(point[c]));
        auto apart = hn::Sub(hn::BitCast(tag, hn::LoadU(bits, extents[c].least + first + i)), own);
        if constexpr (!kRows) {
          const auto beyond = hn::Sub(own, hn::BitCast(tag, hn::LoadU(bits, extents[c].most + first + i)));
          apart = hn::IfThenElse(hn::Gt(apart, hn::Zero(tag)), apart,
                                 hn::IfThenElseZero(hn::Gt(beyond, hn::Zero(tag)), beyond));
        }
        sum = hn::Add(sum, hn::Mul(apart, apart));
      }
      hn::StoreU(hn::BitCast(bits, sum), bits, out + i);
    }
  }

  template <size_t kCount>
  HWY_INLINE void fill_integer_gaps(const Coordinate* HWY_RESTRICT starts,
                                    const Coordinate* HWY_RESTRICT ends, uint64_t* HWY_RESTRICT out) const {
    const auto own_start = static_cast<int64_t>(point[0]),
               own_end = static_cast<int64_t>(point[coordinates_ - 1]);
    for (size_t i = 0; i < kCount; ++i) {
      const int64_t last_start = std::max(own_start, static_cast<int64_t>(starts[i]));
      const int64_t first_end = std::min(own_end, static_cast<int64_t>(ends[i]));
      out[i] = static_cast<uint64_t>(std::max(last_start, first_end)) - static_cast<uint64_t>(first_end);
    }
  }

  // Equal infinities give a NaN, which becomes 0 unless `keeps_nan`.
  template <size_t kCount>
  HWY_INLINE void fill_real_gaps(const Coordinate* HWY_RESTRICT starts, const Coordinate* HWY_RESTRICT ends,
                                 bool keeps_nan, uint64_t* HWY_RESTRICT out) const {
    const auto own_start = std::bit_cast<double>(point[0]),
               own_end = std::bit_cast<double>(point[coordinates_ - 1]);
    const bool rounds = distance_->arithmetic == Distance::Arithmetic::float32;
    for (size_t i = 0; i < kCount; ++i) {
      double gap = std::max(own_start, std::bit_cast<double>(starts[i])) -
                   std::min(own_end, std::bit_cast<double>(ends[i]));
      if (rounds) gap = static_cast<float>(gap);
      const bool counts = keeps_nan ? !(gap <= 0) : gap > 0;
      out[i] = counts ? std::bit_cast<uint64_t>(gap) : 0;
    }
  }

  const PickTree& tree_;
  const TreeRanks& ranks_;
  const Distance* distance_;
  size_t coordinates_;
};

}  // namespace condjoin::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
