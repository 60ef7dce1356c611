#include "jobs/sieve.hpp"

#include <algorithm>
#include <numeric>

#include "base/context.hpp"
#include "base/machine.hpp"
#include "jobs/join_step.hpp"
#include "partition/shard_validation.hpp"
#include "plan/skipping.hpp"

namespace condjoin {
namespace {

// A sieve does part of the join's work twice. It pays when the right side is this many times the left and
// not small, or when the right side would take that share of the memory.
constexpr size_t kLeastSizeRatio = 4;
constexpr size_t kLeastRightBytes = size_t{32} << 20;
constexpr size_t kAvailablePerRightByte = 4;

bool allows_sieve(JoinRequest join) {
  if (join.conditions.all().empty()) return false;  // a ranking alone rules out no row
  if (join.keeps_unmatched(Side::right)) {
    // The second pass gives the rows without a match, and neither those that lost to others nor their count.
    if (!join.lists_all_pairs() || join.options.max_rows) return false;
    join.how = How::left;
  }
  // The sieve knows the rows' positions, and any of the matches that it leaves will do.
  join.options.positions = false;
  join.validate = Validate::many_to_many;
  if (join.keep.rule == Keep::Rule::any) join.keep.rule = Keep::Rule::first;
  return ignores_unmatched_rows(join, Side::right);
}

}  // namespace

std::optional<size_t> bytes_for_sieve(const Section& section, const JoinSpec& join, Storage& storage) {
  // The left side is computed twice, and must have the same rows both times.
  const auto picks_any = [](const JoinSpec& earlier) { return earlier.keep.rule == Keep::Rule::any; };
  if (!allows_sieve(join) || std::any_of(section.joins.data(), &join, picks_any)) return {};
  const size_t right = storage.estimated_bytes(join.with.source);
  if (right < kLeastRightBytes) return {};
  const bool is_tight = right > available_memory() / kAvailablePerRightByte;
  const size_t most_left = is_tight ? right : right / kLeastSizeRatio;
  if (storage.estimated_bytes(section.source.source) >= most_left) return {};
  return most_left;
}

Sieve::Sieve(Sources& sources, const Section& section, JoinSpec join, const Table& left,
             const Context& context)
    : join_(std::move(join)), context_(join_.context_in(context)) {
  const Table& right = sources.open(join_.with.source).shape();
  typing_ = bind_join_unloaded(sources, section, join_, left, right);
  left_keys_ = typing_->keys(Side::left, left);
  right_key_shape_ = typing_->keys(Side::right, right);
  // An error about types must name the sides as the user did.
  JoinOperator(JoinRequest(join_.conditions), {right_key_shape_, right_key_shape_}, context_)
      .plan(left_keys_.slice(0, 0));
  swapped_.emplace(JoinRequest(join_.conditions.swapped(), {.keep = "any"}), Input{left_keys_, left_keys_},
                   context_, std::make_shared<PreparedRight>(true));
}

void Sieve::rule_out(const SourceReader& reader, PartFlags& needed) const {
  rule_out_unmatched(reader, right_key_shape_, join_.conditions, Side::right, left_keys_, needed);
}

RowMask Sieve::rows_where(const Table& right, bool has_match) const {
  const Matches matches = swapped_->matches(typing_->keys(Side::right, right));
  return make_bitmap(right.rows, [&](size_t row) { return (matches.counts()[row] > 0) == has_match; });
}

void Sieve::validate(const Table& right, size_t first_row) const {
  if (!join_.allows_one_match(Side::right)) return;
  std::vector<int64_t> positions(right.rows);
  std::iota(positions.begin(), positions.end(), first_row);
  require_one_match(Side::right, positions, swapped_->count(typing_->keys(Side::right, right)));
}

bool Sieve::picks_for_each_left_row() const {
  if (join_.allows_one_match(Side::left)) return false;  // the join must see a second match
  return join_.aggregates.empty() && !join_.lists_all_pairs() && join_.keep.reuses_rows;
}

RowMask Sieve::picked_rows(const Table& right) const {
  const Table keys = typing_->keys(Side::right, right);
  JoinRequest request = join_;
  if (request.keep.rule == Keep::Rule::all) request.keep.rule = Keep::Rule::any;  // a semi or anti join
  request.how = How::inner;
  const Matches picks = JoinOperator(request, {keys, keys}, context_).matches(left_keys_);
  std::vector<int64_t> left_rows(picks.pairs()), right_rows(picks.pairs());
  picks.copy_pairs(0, left_rows, right_rows);
  std::vector<bool> is_picked(right.rows);
  for (const int64_t row : right_rows) is_picked[row] = true;
  return make_bitmap(right.rows, [&](size_t row) -> bool { return is_picked[row]; });
}

}  // namespace condjoin
