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

  void find_runs(const Boxes& boxes, Runs& runs) const override {
    find(boxes.dimensions, boxes.row_groups(), runs, [&](size_t d, Edge edge, uint64_t* targets) {
      (edge == Edge::high ? last_keys_of_boxes : keys_before_boxes)(boxes, d, targets);
    });
  }

  void find_runs(const LeftBoxes& left, size_t begin, size_t count, Runs& runs) const override {
    alignas(64) uint32_t groups[kBlockRows];
    left.find_groups(begin, count, groups);
    find(left.dimensions(), {groups, count}, runs, [&](size_t d, Edge edge, uint64_t* targets) {
      left.find_edges(d, edge, begin, count, targets);
      if (edge == Edge::low) step_back({targets, count});
    });
  }

 private:
  // read(dimension, edge, targets) gives the last key inside each box, or the last before it. High edges go
  // first, because a run's begin is often found just before its end.
  template <class Read>
  void find(std::span<const Dimension> dimensions, std::span<const uint32_t> groups, Runs& runs,
            const Read& read) const {
    const size_t count = runs.count = groups.size();
    runs.cursors.resize(2 * dimensions.size());
    group_ranges(groups, rows_->right(), runs.begins, runs.ends);
    alignas(64) uint64_t targets[kBlockRows];
    Expected begins_expected = Expected::anywhere;
    for (size_t d = 0; d < dimensions.size(); ++d) {
      if (dimensions[d].shape == Shape::from) continue;
      read(d, Edge::high, targets);
      alignas(64) uint32_t found[kBlockRows];
      std::copy_n(runs.begins, count, found);
      searches_[d].run({count, targets, found, runs.ends}, Expected::anywhere, &runs.cursors[2 * d]);
      std::copy_n(found, count, runs.ends);
      begins_expected = Expected::at_the_end;
    }
    for (size_t d = 0; d < dimensions.size(); ++d) {
      if (dimensions[d].shape == Shape::up_to) continue;
      read(d, Edge::low, targets);
      searches_[d].run({count, targets, runs.begins, runs.ends}, begins_expected, &runs.cursors[2 * d + 1]);
    }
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
