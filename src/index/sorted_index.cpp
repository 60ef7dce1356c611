#include "index/index.hpp"
#include "index/refine.hpp"
#include "index/sorted_search.hpp"

namespace condjoin {
namespace {

// The rows ascend where the table was sorted by the key already.
std::shared_ptr<RowOrder> order_within_groups(Buffer<Row> rows, const RightKeys& right) {
  bool ascending = true;
  for (size_t group = 0; ascending && group < right.group_count(); ++group) {
    ascending = std::is_sorted(&rows[right.group_starts[group]], &rows[right.group_starts[group + 1]]);
  }
  return std::make_shared<RowOrder>(RowOrder{std::move(rows), ascending});
}

class SortedIndex final : public Index {
 public:
  SortedIndex(const RightKeys& right, size_t dimension, const std::shared_ptr<RowOrder>& order)
      : right_(right),
        dimension_(dimension),
        keys_(right.keys.permuted(order->rows)),
        search_(keys_[dimension], order->rows.size()) {
    order_ = order;
  }

  void probe(const Boxes& boxes, Goal goal, Pieces& out) const override {
    const Shape shape = right_.dimensions[dimension_].shape;
    uint32_t begins[kBlockRows], ends[kBlockRows], firsts[kBlockRows], lasts[kBlockRows];
    group_ranges(boxes, right_.group_starts, begins, ends);
    search_.narrow(boxes, dimension_, shape, begins, ends);
    Candidates candidates[2 * kBlockRows + 1], *next = candidates;
    if (shape == Shape::all_but_one) {
      group_ranges(boxes, right_.group_starts, firsts, lasts);
      for (size_t i = 0; i < boxes.count; ++i) {
        add_candidates(next, i, firsts[i], ends[i]);
        add_candidates(next, i, begins[i], lasts[i]);
      }
    } else {
      for (size_t i = 0; i < boxes.count; ++i) add_candidates(next, i, begins[i], ends[i]);
    }
    refine({candidates, next}, keys_, dimension_, boxes, goal, out);
  }

 private:
  const RightKeys& right_;
  size_t dimension_;
  KeyColumns keys_;
  SortedSearch search_;
};

}  // namespace

std::unique_ptr<Index> make_sorted_index(const RightKeys& right, size_t dimension) {
  return std::make_unique<SortedIndex>(right, dimension,
                                       order_within_groups(right.sorted_by(dimension), right));
}

}  // namespace condjoin
