#include <algorithm>

#include "base/context.hpp"
#include "exec/join_operator.hpp"
#include "jobs/held_rows.hpp"
#include "jobs/join_step.hpp"
#include "kernels/gather.hpp"
#include "plan/skipping.hpp"

namespace condjoin {
namespace {

// A sieve does part of the join's work twice. It pays when the right side is this many times the left and
// not small, or when the right side would take that share of the memory.
constexpr size_t kLeastSizeRatio = 4;
constexpr size_t kLeastRightBytes = size_t{32} << 20;
constexpr size_t kAvailablePerRightByte = 4;
constexpr size_t kLeastRowsToThin = size_t{1} << 17;

class SieveStep final : public Step {
 public:
  SieveStep(Sources& sources, const Section& section, const Table& left, Table& into)
      : join_(section.joins.front()), context_{.threads = join_.threads}, into_(into) {
    const Table& right = sources.open(join_.with.source).shape();
    typing_ = bind_join(sources, section, join_, left, right);
    left_keys_ = typing_->keys(Side::left, left);
    right_key_shape_ = typing_->keys(Side::right, right);
    // An error about types must name the sides as the user did.
    JoinOperator(JoinRequest(join_.conditions), {right_key_shape_, right_key_shape_}, context_)
        .plan(left_keys_.slice(0, 0));
    swapped_.emplace(JoinRequest(join_.conditions.swapped(), {.keep = "any"}), Input{left_keys_, left_keys_},
                     context_, std::make_shared<PreparedRight>(true));
  }

  void rule_out(const SourceReader& reader, PartFlags& needed) override {
    rule_out_unmatched(reader, right_key_shape_, join_.conditions, Side::right, left_keys_, needed);
  }

  void push(const Batch& batch) override {
    const Matches matches = swapped_->matches(typing_->keys(Side::right, batch.table));
    const RowMask has_match =
        make_bitmap(batch.table.rows, [&](size_t row) { return matches.counts()[row] > 0; });
    held_.add(compacted(take_where(batch.table, has_match)));
    if (held_.rows() >= rows_to_thin_ && picks_for_each_left_row()) thin();
  }

  void finish() override { into_ = held_.release(); }

 private:
  // Then a right row that loses to others among some rows also loses among all.
  bool picks_for_each_left_row() const { return join_.aggregates.empty() && !join_.lists_all_pairs(); }

  // Keeps only the rows that some left row picks. Doubling the threshold keeps the work linear.
  void thin() {
    const Table rows = held_.release();
    const Table keys = typing_->keys(Side::right, rows);
    JoinRequest request = join_;
    if (request.selects_left_rows() && request.keep.rule == Keep::Rule::all)
      request.keep.rule = Keep::Rule::any;
    request.how = How::inner;
    const Matches picks = JoinOperator(request, {keys, keys}, context_).matches(left_keys_);
    std::vector<int64_t> left_rows(picks.pairs()), right_rows(picks.pairs());
    picks.copy_pairs(0, left_rows, right_rows);
    std::vector<bool> is_picked(rows.rows);
    for (const int64_t row : right_rows) is_picked[row] = true;
    held_.add(compacted(
        take_where(rows, make_bitmap(rows.rows, [&](size_t row) -> bool { return is_picked[row]; }))));
    rows_to_thin_ = std::max({kLeastRowsToThin, 2 * held_.rows(), left_keys_.rows});
  }

  JoinSpec join_;
  Context context_;
  Table& into_;
  std::unique_ptr<KeyTyping> typing_;
  Table left_keys_, right_key_shape_;
  std::optional<JoinOperator> swapped_;
  HeldRows held_;
  size_t rows_to_thin_ = kLeastRowsToThin;
};

}  // namespace

bool prefers_sieve(const Section& section, Storage& storage) {
  if (section.joins.empty() || !ignores_unmatched_rows(section.joins.front(), Side::right)) return false;
  const size_t right = storage.estimated_bytes(section.joins.front().with.source);
  if (right < kLeastRightBytes) return false;
  const size_t left = storage.estimated_bytes(section.source.source);
  const bool is_tight = right > Context().available_memory() / kAvailablePerRightByte;
  return right > left * (is_tight ? 1 : kLeastSizeRatio);
}

StepPtr make_sieve_step(Sources& sources, const Section& section, const Table& left, Table& into) {
  return std::make_unique<SieveStep>(sources, section, left, into);
}

}  // namespace condjoin
