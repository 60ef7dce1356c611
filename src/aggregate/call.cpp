#include "aggregate/call.hpp"

#include "kernels/sort_rows.hpp"

namespace condjoin {
namespace {

// Limbs that a column's values leave unused, but those of another process may not.
struct ZeroLimbs : Prepared {
  explicit ZeroLimbs(const Column& column) : zeros(column.size(), 0), limbs(Limbs::most_for(column.type())) {
    for (FoldInput<ExactSum>& limb : limbs) limb.values = zeros.data();
  }
  Buffer<int64_t> zeros;
  std::deque<FoldInput<ExactSum>> limbs;
};

// Unsigned 64-bit integers and wide decimals are all that can need a second limb.
bool may_need_limbs(const Type& type) {
  return type.width > sizeof(int64_t) ||
         (type.width == sizeof(int64_t) && type.kind == Kind::unsigned_integer);
}

class PickedResult final : public Result {
 public:
  PickedResult(Pick pick, Column source, size_t rows)
      : pick_(std::move(pick)), source_(std::move(source)), rows_(rows) {}

  void write(const MatchBlock& block) override { pick_.write_rows(block, &rows_[block.begin]); }

  Column finish(const Buffer<Row>* kept) override {
    pick_ = {};
    const Buffer<Row> rows = kept ? permute(rows_.data(), *kept) : std::move(rows_);
    const bool padded = !kept || std::ranges::find(rows, kNoRow) != rows.end();
    return take(source_, rows, padded);
  }

 private:
  Pick pick_;
  Column source_;
  Buffer<Row> rows_;
};

}  // namespace

const Presence& Call::presence() {
  const std::shared_ptr<const Presence> presence = cache.get<Presence>(*argument);
  held.push_back(presence);
  return *presence;
}

const Totals<SmallSum>* Call::small_sums() {
  const std::shared_ptr<const Limbs> limbs = cache.get<Limbs>(*argument);
  held.push_back(limbs);
  return limbs->small.values && !is_part ? &fold.totals<SmallSum>({limbs, &limbs->small}) : nullptr;
}

const Totals<Tally>& Call::counts() {
  if (!argument || (!is_part && !has_missing())) return fold.matches();
  return fold.totals<Tally>(cache.get<Presence>(*argument));
}

std::vector<const Totals<ExactSum>*> Call::exact_sums() {
  std::vector<const Totals<ExactSum>*> sums;
  const std::shared_ptr<const Limbs> own = cache.get<Limbs>(*argument);
  for (const FoldInput<ExactSum>& limb : own->limbs) sums.push_back(&fold.totals<ExactSum>({own, &limb}));
  if (is_part && may_need_limbs(type())) {
    const std::shared_ptr<const ZeroLimbs> zero = cache.get<ZeroLimbs>(*argument);
    while (sums.size() < zero->limbs.size())
      sums.push_back(&fold.totals<ExactSum>({zero, &zero->limbs[sums.size()]}));
  }
  return sums;
}

std::unique_ptr<Result> Call::picked(Keep::Rule rule) {
  const bool is_last = rule == Keep::Rule::last;
  if (order.empty()) {
    pick = add_pick(fold, cache, rule, argument, argument->size(), Pick::Missing::skipped);
  } else if (order.size() == 1 && !order[0].descending && !has_missing() &&
             !cache.get<Presence>(order[0].values)->values) {
    // The same ties, and for numbers and times no sort.
    pick = add_pick(fold, cache, is_last ? Keep::Rule::largest : Keep::Rule::smallest, &order[0].values,
                    argument->size(), Pick::Missing::skipped);
  } else {
    pick = add_pick_in_order(fold, cache, *argument, order, is_last);
  }
  return std::make_unique<PickedResult>(*pick, *carried, left_rows);
}

}  // namespace condjoin
