#include "plan/rankings.hpp"

#include "expr/binder.hpp"

namespace condjoin {
namespace {

std::vector<OrderedValues> bind_ranked(const Table& right, const Keep& keep) {
  const Table no_left;
  const Binder binder(no_left, right);
  std::vector<OrderedValues> bound;
  for (const auto& [value, descending] : keep.ranking) {
    Values values = binder.bind_ordered(value);
    if (!values.is_constant()) bound.push_back({share(std::move(values)), descending});
  }
  return bound;
}

}  // namespace

PreparedRight::RankingKey ranking_key(const Table& right, const Keep& keep) {
  PreparedRight::RankingKey key{{}, keep.prefers_later_rows(), keep.with_ties};
  for (const auto& [values, descending] : bind_ranked(right, keep))
    key.values.emplace_back(values->signature, descending);
  return key;
}

std::shared_ptr<const Ranking> ranking_for(const JoinInputs& inputs, const Keep& keep) {
  return inputs.prepared->rankings.get(ranking_key(inputs.right, keep), [&] {
    return std::make_shared<Ranking>(bind_ranked(inputs.right, keep), keep, inputs.right.rows);
  });
}

}  // namespace condjoin
