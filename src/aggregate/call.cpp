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
  PickedResult(Pick pick, const Table& payload, std::string column, size_t rows)
      : pick_(std::move(pick)), payload_(payload), column_(std::move(column)), rows_(rows) {}

  void write(const MatchBlock& block) override { pick_.write_rows(block, &rows_[block.begin]); }

  Column finish(const Buffer<Row>* kept) override {
    pick_ = {};
    const Buffer<Row> rows = kept ? permute(rows_.data(), *kept) : std::move(rows_);
    const bool padded = !kept || std::ranges::find(rows, kNoRow) != rows.end();
    return take(payload_.column(column_, table_name(Side::right)), rows, padded);
  }

 private:
  Pick pick_;
  const Table& payload_;
  std::string column_;
  Buffer<Row> rows_;
};

}  // namespace

const Presence& Call::presence() {
  const std::shared_ptr<const Presence> presence = cache.get<Presence>(*argument);
  held.push_back(presence);
  return *presence;
}

const Column* Call::argument_in_payload() const {
  if (is_part) return nullptr;
  const Column& carried = right_payload.column(argument->name, table_name(Side::right));
  const auto is_same = [](const Chunk& a, const Chunk& b) {
    return a.buffers == b.buffers && a.offset == b.offset && a.length == b.length;
  };
  const bool holds_argument = carried.type().same_storage(argument->type()) &&
                              std::ranges::equal(carried.chunks(), argument->chunks(), is_same);
  return holds_argument ? &carried : nullptr;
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
  picks.push_back(add_pick(fold, cache, rule, argument, argument->size(), Pick::Missing::skipped));
  return std::make_unique<PickedResult>(picks.back(), right_payload, argument->name, left_rows);
}

}  // namespace condjoin
