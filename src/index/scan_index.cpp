#include <numeric>

#include "index/index.hpp"
#include "index/refine.hpp"

namespace condjoin {
namespace {

class ScanIndex final : public Index {
 public:
  ScanIndex(const RightKeys& right, const Ranking* ranking) : right_(right), keys_(right.keys) {
    Buffer<Row> rows;
    const bool unmoved = (right.groups.empty() && !ranking) || right.own_group_shift;
    if (unmoved) {
      rows = Buffer<Row>(right.rows);
      parallel_blocks(right.rows, [&](size_t begin, size_t count) {
        std::iota(&rows[begin], &rows[begin + count], begin);
      });
    } else {
      rows = !ranking               ? right.sorted()
             : right.groups.empty() ? Buffer<Row>(std::span(ranking->order))
                                    : right.sorted({ranking->ranks.data()}, right.rows);
      keys_ = right.keys.permuted(rows);
    }
    order_ = std::make_shared<RowOrder>(RowOrder{std::move(rows), !ranking, unmoved});
  }

  void probe(const Boxes& boxes, Goal goal, Pieces& out) const override {
    uint32_t begins[kBlockRows], ends[kBlockRows];
    if (const std::optional<uint32_t> shift = right_.own_group_shift) {
      for (size_t i = 0; i < boxes.count; ++i)
        ends[i] = (begins[i] = boxes.groups[i] - *shift) + (boxes.groups[i] - *shift < right_.rows);
    } else {
      group_ranges(boxes, right_.group_starts, begins, ends);
    }
    Candidates candidates[kBlockRows + 1], *next = candidates;
    for (size_t i = 0; i < boxes.count; ++i) add_candidates(next, i, begins[i], ends[i]);
    refine({candidates, next}, keys_, kNoDimension, boxes, goal, out);
  }

 private:
  const RightKeys& right_;
  KeyColumns keys_;
};

}  // namespace

std::unique_ptr<Index> make_scan_index(const RightKeys& right, const Ranking* ranking) {
  return std::make_unique<ScanIndex>(right, ranking);
}

}  // namespace condjoin
