// Picks by looking at every match that a prober finds. It serves any ranking under any condition. Its time
// follows the pairs, and its memory the picks.
#pragma once

#include "index/pair_order.hpp"
#include "index/pick_search.hpp"

namespace condjoin {

struct VisitedPairs {
  std::shared_ptr<const Prober> prober;
  std::shared_ptr<const PairOrder> order;
  // Is told how many more pairs have been visited, from any thread, and throws to stop. May be empty.
  std::function<void(size_t)> on_visit;
};

std::unique_ptr<PickSearch> make_visiting_search(VisitedPairs pairs);

}  // namespace condjoin
