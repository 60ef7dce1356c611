#include "exec/swapped_prober.hpp"

#include "base/trace.hpp"
#include "exec/matches.hpp"
#include "exec/plan_runner.hpp"

namespace condjoin {
namespace {

struct TooManyPairs : std::exception {};

// Sides are named as the caller has them.
struct Pairs {
  Buffer<Row> left, right;
};

Pairs list_pairs(const SwappedPlan& plan, const Context& context) {
  const auto watch = [&](uint64_t pairs) {
    if (pairs > plan.most_pairs) throw TooManyPairs();
  };
  const Matches matches = PlanRunner(*plan.inner, context).run([&](std::shared_ptr<const Prober> prober) {
    return Matches(std::move(prober), {.prefers_lists = true, .watch = watch});
  });
  Pairs pairs{Buffer<Row>(matches.pairs()), Buffer<Row>(matches.pairs())};
  matches.read(matches.parts(0, matches.counts().size(), false), false,
               [&](uint64_t at, std::span<const Row> probing, std::span<const Row> indexed) {
                 std::ranges::copy(indexed, &pairs.left[at]);
                 std::ranges::copy(probing, &pairs.right[at]);
               });
  if (plan.right_rows) pairs.right = permute(plan.right_rows->data(), pairs.right);
  return pairs;
}

}  // namespace

// The inner join lists pairs by right row, so a stable sort by left row puts them in the promised order.
std::shared_ptr<const Prober> open_swapped(const SwappedPlan& plan, size_t left_rows,
                                           const Context& context) {
  try {
    const Pairs pairs = list_pairs(plan, context);
    const Phase phase("regroup");
    const Buffer<Row> order =
        sort_rows({pairs.left.size(), pairs.left.data(), std::max<size_t>(left_rows, 1)});
    return make_listed_prober(count_groups(pairs.left, left_rows).starts, permute(pairs.right.data(), order));
  } catch (const TooManyPairs&) {
    return nullptr;
  }
}

}  // namespace condjoin
