// The one Fold: it folds several monoids over a block of left rows, and has the results of those rows written
// while their totals are still in the cache.
#pragma once

#include "aggregate/fold.hpp"
#include "aggregate/result.hpp"
#include "aggregate/totals.hpp"

namespace condjoin {

class BlockFold final : public Fold {
 public:
  // Turns the totals of a block's rows into results. Threads call it for different blocks at once.
  using Writer = std::function<void(const MatchBlock&)>;

  // What summaries of the right values are worth.
  enum class Summaries {
    built_for_this,  // they must pay for themselves on these left rows
    reused,          // they last for many left tables, so building them is taken to be free
    never,           // no two rows share a match
  };

  BlockFold(size_t left_rows, Summaries summaries) : left_rows_(left_rows), summaries_(summaries) {}

  // Those who ask for the same input share its totals, which last until `finish`.
  template <class Monoid>
  Totals<Monoid>& totals(std::shared_ptr<const FoldInput<Monoid>> input) {
    for (const std::unique_ptr<AnyTotals>& each : totals_) {
      auto* known = dynamic_cast<Totals<Monoid>*>(each.get());
      if (known && known->input() == input.get()) return *known;
    }
    return static_cast<Totals<Monoid>&>(
        *totals_.emplace_back(std::make_unique<Totals<Monoid>>(std::move(input))));
  }
  Totals<Tally>& matches() { return totals(no_values_); }
  void add_writer(Writer writer) { writers_.push_back(std::move(writer)); }

  // It must last until `finish`.
  void add_result(Result& result);

  // How many matches a block of this many rows may read one by one, before summaries are the better way.
  uint64_t budget_of(size_t rows) const;

  // In the order in which they were first asked for.
  std::span<const std::unique_ptr<AnyTotals>> all_totals() const { return totals_; }
  size_t value_folds() const;

  // Keeps the totals of all rows, and writes no result before `finish`.
  void keep_all();
  // Writes the results that are still to be written, and lets go of the totals and their inputs.
  void finish();

  void use_index(std::shared_ptr<const RowOrder> order) override;
  void add(const MatchBlock& matches) override;
  void use_sweep() override { keep_all(); }
  void add_round(const Round& round) override;
  void add_listed(std::span<const Piece> pieces, const Row* rows) override;

 private:
  size_t left_rows_;
  Summaries summaries_;
  bool keeps_all_ = false;
  std::shared_ptr<const FoldInput<Tally>> no_values_ = std::make_shared<FoldInput<Tally>>();
  std::shared_ptr<const RowOrder> order_;
  std::vector<std::unique_ptr<AnyTotals>> totals_;
  std::vector<Writer> writers_;
  std::vector<Result*> results_;
  std::optional<PerWorker<WindowFinder>> finders_;  // if any totals read values
};

inline BlockFold::Summaries summaries_with(const AggregateCache& cache) {
  return cache.reused() ? BlockFold::Summaries::reused : BlockFold::Summaries::built_for_this;
}

}  // namespace condjoin
