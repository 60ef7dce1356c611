#include "exec/match_finder.hpp"

#include <atomic>

#include "base/error.hpp"
#include "exec/searched_picks.hpp"
#include "exec/validation.hpp"
#include "plan/planner.hpp"

namespace condjoin {
namespace {

using ProberPtr = std::shared_ptr<const Prober>;

// Where a left row may have only one match, looking for all of them both checks that and finds the pick.
bool validation_picks(const JoinRequest& request) {
  return request.allows_one_match(Side::left) && !request.keep.may_drop_every_match();
}

// A semi or anti join only asks whether a left row keeps anything.
Keep keep_of(const JoinRequest& request) {
  if (!request.selects_left_rows()) return request.keep;
  if (!request.keep.may_drop_every_match()) return {Keep::Rule::any};
  return request.keep.reuses_rows ? Keep{request.keep.rule, request.keep.ranking} : request.keep;
}

// A pick, of any right row, for each left row that has a pair or, if `anti`, for each that has none.
Picks select_left_rows(Found found, bool anti) {
  if (auto* picks = std::get_if<Picks>(&found)) {
    if (anti)
      std::ranges::transform(*picks, picks->data(), [](Row row) { return row == kNoRow ? 0 : kNoRow; });
    return std::move(*picks);
  }
  const std::span<const uint32_t> counts = std::get<Matches>(found).counts();
  Picks picks(counts.size());
  std::ranges::transform(counts, picks.data(),
                         [=](uint32_t count) { return (count == 0) == anti ? 0 : kNoRow; });
  return picks;
}

bool has_one_prober(const JoinPlan& plan) {
  if (std::holds_alternative<UnionPlan>(plan.method)) return !plan.need.wants_one();
  return std::holds_alternative<ResidualPlan>(plan.method) ||
         std::holds_alternative<IndexedPlan>(plan.method) || std::holds_alternative<SwappedPlan>(plan.method);
}

}  // namespace

MatchFinder::MatchFinder(const JoinRequest& request, size_t right_rows)
    : request_(request), matched_(request.allows_one_match(Side::right) ? right_rows : 0, 0) {
  if (!request.keep.reuses_rows) taken_.emplace(right_rows);
}

Need MatchFinder::need_of(const JoinRequest& request, const Table& right) {
  const Need need = Need::of(keep_of(request), right);
  return validation_picks(request) ? Need{Need::Purpose::pairs} : need;
}

bool MatchFinder::should_try_single_matches(const PlanRunner& runner) const {
  if (met_several_ || !has_one_prober(runner.plan())) return false;
  return runner.goal() != Goal::all || validation_picks(request_) || expects_single_matches(runner.plan());
}

bool MatchFinder::find_unstored(PlanRunner& runner, const std::function<UsePicks()>& begin) {
  const bool checks_more = request_.allows_one_match(Side::right) ||
                           request_.allows_one_match(Side::left) != validation_picks(request_);
  if (checks_more || request_.selects_left_rows() || !should_try_single_matches(runner)) return false;
  const PickOutcome outcome = runner.run([&](const ProberPtr& prober) {
    return prober ? for_each_picked_block(*prober, runner.goal(), begin()) : PickOutcome::stopped;
  });
  met_several_ = outcome == PickOutcome::several_matches;
  return outcome == PickOutcome::complete;
}

Found MatchFinder::find(PlanRunner& runner, size_t first_left_row, const Matches::Policy& policy) {
  if (!request_.selects_left_rows()) return find_kept(runner, first_left_row, policy);
  return select_left_rows(find_kept(runner, first_left_row, {}), request_.how == How::anti);
}

Found MatchFinder::find_kept(PlanRunner& runner, size_t first_left_row, const Matches::Policy& policy) {
  if (validation_picks(request_)) return only_matches(runner, first_left_row);
  const Context& context = runner.context();
  if (request_.allows_one_match(Side::left)) {
    PlanRunner all(plan_join(runner.plan().inputs, {Need::Purpose::pairs}, context), context);
    only_matches(all, first_left_row);
  } else if (request_.allows_one_match(Side::right)) {
    validate_right(runner.plan().inputs, context, first_left_row);
  }
  if (std::holds_alternative<PickPlan>(runner.plan().method))
    return search_picks(runner.plan(), {taken_ ? &*taken_ : nullptr, first_left_row, policy.watch}, context);
  if (!request_.lists_all_pairs()) return pick_matches(runner);
  return runner.run([&](ProberPtr prober) -> Found {
    if (should_try_single_matches(runner)) {
      if (std::optional<Picks> singles = store_picks(*prober, Goal::all)) return std::move(*singles);
      met_several_ = true;
    }
    return Matches(std::move(prober), policy);
  });
}

// The search stops at the first offender, so it costs no more than a valid join.
Picks MatchFinder::only_matches(PlanRunner& runner, size_t first_left_row) {
  std::optional<Picks> picks =
      runner.run([](const ProberPtr& prober) { return store_picks(*prober, Goal::all); });
  if (!picks) refuse_several(runner.plan().inputs, runner.context(), first_left_row);
  if (request_.allows_one_match(Side::right)) {
    parallel_blocks(picks->size(), [&, rows = picks->data()](size_t begin, size_t count) {
      for (size_t row = begin; row < begin + count; ++row) {
        if (rows[row] != kNoRow) note_match(first_left_row + row, rows[row]);
      }
    });
  }
  return std::move(*picks);
}

void MatchFinder::refuse_several(const JoinInputs& inputs, const Context& context,
                                 size_t first_left_row) const {
  const Buffer<uint32_t> counts = count_matches(inputs, context);
  const uint32_t* found = std::ranges::find_if(counts, [](uint32_t count) { return count > 1; });
  fail_validation(Side::left, first_left_row + (found - counts.begin()), *found);
}

// A valid join has no more pairs than right rows, and any other fails by then.
void MatchFinder::validate_right(const JoinInputs& inputs, const Context& context, size_t first_left_row) {
  PlanRunner runner(plan_join(inputs, {Need::Purpose::compact}, context), context);
  std::vector<Row> marked;
  std::mutex mutex;
  runner.run([&](const ProberPtr& prober) {
    // What an abandoned path marked does not count.
    for (const Row row : std::exchange(marked, {})) matched_[row] = 0;
    prober->probe_all(Goal::all, [&](std::span<const Piece> pieces, size_t, size_t, size_t) {
      std::vector<Row> rows;
      for (const Piece& piece : pieces) {
        piece.for_each_position([&](uint32_t position) {
          rows.push_back(prober->order->row_at(position));
          note_match(first_left_row + piece.row(), rows.back());
        });
      }
      const std::lock_guard lock(mutex);
      marked.insert(marked.end(), rows.begin(), rows.end());
    });
    return true;
  });
}

void MatchFinder::note_match(size_t left_row, Row right_row) {
  if (std::atomic_ref(matched_[right_row]).exchange(1, std::memory_order_relaxed) == 0) return;
  fail_validation(Side::right, right_row, fmt::format("several left rows, left row {} among them", left_row));
}

}  // namespace condjoin
