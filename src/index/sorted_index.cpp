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
    Candidates candidates;
    group_ranges(boxes.row_groups(), rows_->right(), candidates.begins[0], candidates.ends[0]);
    if (boxes.dimensions[dimension_].is_range()) {
      search_.narrow(boxes, dimension_, candidates.begins[0], candidates.ends[0]);
    } else {
      // Under `!=`, the excluded key lies between two ranges.
      candidates.per_box = 2;
      std::copy_n(candidates.begins[0], boxes.count, candidates.begins[1]);
      std::copy_n(candidates.ends[0], boxes.count, candidates.ends[1]);
      search_.narrow(boxes, dimension_, candidates.begins[1], candidates.ends[0]);
    }
    refine(candidates, keys_, dimension_, boxes, goal, out);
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
