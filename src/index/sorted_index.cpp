// The sorted strategy: two searches find a box's stretch of one dimension in O(log g), and the other
// dimensions are tested along it.
#include "index/refine.hpp"
#include "index/right_index.hpp"
#include "index/sorted_search.hpp"

namespace condjoin {
namespace {

class SortedIndex final : public RightIndex {
 public:
  SortedIndex(ArrangementPtr rows, size_t dimension)
      : rows_(std::move(rows)),
        dimension_(dimension),
        keys_(rows_->keys()),
        search_({keys_[dimension]}, rows_->order()->size,
                SortedSearch::ascending_in(rows_->right().group_count())) {
    order_ = rows_->order();
  }

  void probe(const Boxes& boxes, Goal goal, Pieces& out) const override {
    uint32_t begins[kBlockRows], ends[kBlockRows];
    group_ranges(boxes.row_groups(), rows_->right(), begins, ends);
    search_.narrow(boxes, dimension_, begins, ends);
    Candidates candidates[2 * kBlockRows + 1], *next = candidates;
    if (boxes.dimensions[dimension_].is_range()) {
      for (size_t i = 0; i < boxes.count; ++i) add_candidates(next, i, begins[i], ends[i]);
    } else {
      // Under `!=`, the excluded key lies from ends[i] up to begins[i], between two stretches.
      uint32_t group_begins[kBlockRows], group_ends[kBlockRows];
      group_ranges(boxes.row_groups(), rows_->right(), group_begins, group_ends);
      for (size_t i = 0; i < boxes.count; ++i) {
        add_candidates(next, i, group_begins[i], ends[i]);
        add_candidates(next, i, begins[i], group_ends[i]);
      }
    }
    refine({candidates, next}, keys_, dimension_, boxes, goal, out);
  }

 private:
  ArrangementPtr rows_;
  size_t dimension_;
  const KeyColumns& keys_;
  SortedSearch search_;
};

}  // namespace

std::unique_ptr<RightIndex> make_sorted_index(ArrangementPtr rows, size_t dimension) {
  return std::make_unique<SortedIndex>(std::move(rows), dimension);
}

}  // namespace condjoin
