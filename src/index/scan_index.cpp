// The scan strategy: every row of the group is tested, a vector at a time. O(g) a left row, and the matches
// come in the arrangement's order, so a search for one match stops at the first.
#include "index/refine.hpp"
#include "index/right_index.hpp"

namespace condjoin {
namespace {

class ScanIndex final : public RightIndex {
 public:
  explicit ScanIndex(ArrangementPtr rows) : rows_(std::move(rows)), keys_(rows_->keys()) {
    order_ = rows_->order();
  }

  void probe(const Boxes& boxes, Goal goal, Pieces& out) const override {
    Candidates candidates;
    group_ranges(boxes.row_groups(), rows_->right(), candidates.begins[0], candidates.ends[0]);
    refine(candidates, keys_, kNoDimension, boxes, goal, out);
  }

 private:
  ArrangementPtr rows_;
  const KeyColumns& keys_;
};

}  // namespace

std::unique_ptr<RightIndex> make_scan_index(ArrangementPtr rows) {
  // With nothing to test, a group is a run.
  if (rows->right().dimensions() == 0) return make_merge_index(std::move(rows));
  return std::make_unique<ScanIndex>(std::move(rows));
}

}  // namespace condjoin
