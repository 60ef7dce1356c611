#include "aggregate/stretches.hpp"

namespace condjoin {

Column aggregate_stretches(const AggregateFunction& function, const CallSite& site,
                           std::vector<Column> arguments, std::span<const uint32_t> starts) {
  const size_t rows = starts.size() - 1;
  AggregateCache cache(false);
  BlockFold fold(rows, BlockFold::Summaries::never);
  Call call{.site = site, .left_rows = rows, .fold = fold, .cache = cache};
  if (!arguments.empty()) {
    call.argument = call.carried = arguments.data();
    call.carried_is_argument = true;
    call.further = std::span(arguments).subspan(1);
  }
  const std::unique_ptr<Result> result = function.start(call);
  fold.add_result(*result);
  fold.use_index(std::make_shared<RowOrder>(RowOrder::as_they_stand(starts.back())));
  BlockMaker maker;
  fold.add(maker.of_runs(starts.data(), starts.data() + 1, 0, rows, 0));
  return result->finish(nullptr);
}

}  // namespace condjoin
