// The merge strategy, for right rows in an order in which every dimension ascends within each group: one
// sorted column, or ranges of which none lies inside another, such as brackets, versions or sessions. Each
// bound of a box then cuts the group in two, so the matches are one run and no row is tested.
//
// A bound costs O(1) where the left rows are in order too, as in a merge join, and O(log g) otherwise.
#include <deque>

#include "index/run_kernels.hpp"
#include "index/sorted_search.hpp"

namespace condjoin {
namespace {

class MergeIndex final : public RunIndex {
 public:
  explicit MergeIndex(ArrangementPtr rows) : rows_(std::move(rows)) {
    order_ = rows_->order();
    for (size_t d = 0; d < rows_->right().dimensions(); ++d)
      searches_.emplace_back(rows_->view(d), order_->size,
                             SortedSearch::ascending_in(rows_->right().group_count()));
  }

  // Upper bounds go first, because a run's begin is often found just before its end.
  void find_runs(const Boxes& boxes, Runs& runs) const override {
    runs.count = boxes.count;
    runs.cursors.resize(2 * searches_.size());
    group_ranges(boxes, rows_->right(), runs.begins, runs.ends);
    const bool one_group = rows_->right().group_count() == 1;
    uint64_t targets[kBlockRows];
    uint32_t found[kBlockRows];
    bool ends_are_searched = false;
    for (size_t d = 0; d < searches_.size(); ++d) {
      if (boxes.dimensions[d].shape == Shape::from) continue;
      last_keys_of_boxes(boxes, d, targets);
      if (!one_group || !searches_[d].merge(boxes, targets, runs.cursors[2 * d], found)) {
        std::copy_n(runs.begins, runs.count, found);
        searches_[d].skip_up_to(runs.count, targets, found, runs.ends);
      }
      lower_ends(runs, found);
      ends_are_searched = true;
    }
    for (size_t d = 0; d < searches_.size(); ++d) {
      if (boxes.dimensions[d].shape == Shape::up_to) continue;
      keys_before_boxes(boxes, d, targets);
      if (one_group && searches_[d].merge(boxes, targets, runs.cursors[2 * d + 1], found)) {
        raise_begins(runs, found);
        continue;
      }
      // An earlier merge may have moved a begin past its end.
      lower_begins_to_ends(runs);
      if (ends_are_searched) {
        searches_[d].skip_nearly_to_ends(runs.count, targets, runs.begins, runs.ends);
      } else {
        searches_[d].skip_up_to(runs.count, targets, runs.begins, runs.ends);
      }
    }
  }

 private:
  static void lower_begins_to_ends(Runs& runs) {
    for (size_t i = 0; i < runs.count; ++i) runs.begins[i] = std::min(runs.begins[i], runs.ends[i]);
  }

  ArrangementPtr rows_;
  std::deque<SortedSearch> searches_;
};

}  // namespace

void RunIndex::probe(const Boxes& boxes, Goal goal, Pieces& out) const {
  Runs runs;
  find_runs(boxes, runs);
  accept_runs(runs, goal, out);
}

std::unique_ptr<RightIndex> make_merge_index(ArrangementPtr rows) {
  return std::make_unique<MergeIndex>(std::move(rows));
}

}  // namespace condjoin
