#include "aggregate/cache.hpp"

namespace condjoin {
namespace {

auto make_cache(bool reused) {
  const Retention retention = reused ? Retention::recent : Retention::while_held;
  return std::make_shared<std::unique_ptr<AggregateCache>>(std::make_unique<AggregateCache>(retention));
}

}  // namespace

AggregateCache& AggregateCache::for_expressions() {
  return **for_expressions_.get([&] { return make_cache(reused_); });
}

AggregateCache& AggregateCache::for_expressions_of(const std::shared_ptr<const void>& owner) {
  return **for_owners_.get(owner, [&] { return make_cache(reused_); });
}

}  // namespace condjoin
