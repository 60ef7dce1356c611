#include "exec/join_stream.hpp"

#include "kernels/dictionary.hpp"

namespace condjoin {
namespace {

constexpr double kWindowPairs = 4 << 20;
constexpr size_t kWindowRows = 1 << 20;
constexpr size_t kWindowBytes = size_t{32} << 20;

// Done before any slicing, so that no batch does it again, and all have indices of one width.
Input with_unified_labels(Input input, const Conditions& conditions, Side side) {
  const std::vector<std::string> compared = conditions.columns(side);
  for (Column& column : input.keys.columns) {
    if (std::ranges::count(compared, column.name))
      column = unify_labels(Table{{column}, column.size()}).columns[0];
  }
  return {std::move(input.keys), unify_labels(std::move(input.payload))};
}

}  // namespace

JoinStream::JoinStream(std::shared_ptr<PreparedRight> prepared, const Input& shape, Input right,
                       JoinOptions options, size_t batch_rows)
    : prepared_(std::move(prepared)),
      shape_(with_unified_labels(shape, prepared_->conditions(), Side::left).slice(0, 0)),
      right_(with_unified_labels(std::move(right), prepared_->conditions(), Side::right)),
      joiner_(std::move(options), right_.rows()),
      batch_rows_(batch_rows) {
  // Joining no rows raises every error about columns and types now, and not at the first batch.
  left_ = shape_;
  open_window();
}

Table JoinStream::empty_result() const {
  return Output(shape_, right_, prepared_->conditions(), joiner_.options(), 0, true)
      .build(Matches(std::span<const Row>()), {}, {}, false);
}

void JoinStream::push(Input left) {
  left_ = with_unified_labels(std::move(left), prepared_->conditions(), Side::left);
  left_done_ = 0;
  window_rows_ = kWindowRows;
  if (joiner_.lists_all_pairs() && static_cast<double>(left_.rows() * right_.rows()) > kWindowPairs) {
    const double per_row =
        Search(*prepared_, left_.keys, right_.keys).plan({Need::Purpose::pairs}).matches_per_row;
    window_rows_ = static_cast<size_t>(std::clamp<double>(
        kWindowPairs / (per_row + 1), 2.0 * static_cast<double>(thread_count()), kWindowRows));
  }
}

void JoinStream::finish() {
  left_ = shape_;
  left_done_ = 0;
  open_window();
  unmatched_ = joiner_.unmatched();
}

void JoinStream::open_window() {
  window_.reset();
  const size_t rows = std::min(window_rows_, left_.rows() - left_done_);
  const Input left = left_.slice(left_done_, rows);
  Search search(*prepared_, left.keys, right_.keys);
  window_.emplace(
      Window{Output(left, right_, prepared_->conditions(), joiner_.options(), left_before_, true),
             joiner_.select(search, left_before_, {.bytes = kWindowBytes, .prefers_lists = true})});
  joiner_.mark(window_->matches);
  window_->parts = window_->matches.parts(0, rows, joiner_.options().pads_right());
  left_done_ += rows;
  left_before_ += rows;
}

std::optional<Table> JoinStream::gather_more() {
  while (window_->next_part == window_->parts.size() && left_done_ < left_.rows()) open_window();
  std::vector<Matches::Part> parts;
  for (size_t& next = window_->next_part; next < window_->parts.size(); ++next) {
    Matches::Part part = window_->parts[next];
    part.at = Matches::total(parts);
    if (part.at > 0 && part.at + part.size > batch_rows_) break;
    parts.push_back(part);
  }
  const std::span<const Row> unmatched(unmatched_.data() + unmatched_done_,
                                       std::min(batch_rows_, unmatched_.size() - unmatched_done_));
  if (parts.empty() && unmatched.empty()) return std::nullopt;
  unmatched_done_ += unmatched.size();
  produced_ += Matches::total(parts) + unmatched.size();
  SizeLimit(0, joiner_.options().max_rows).require(static_cast<double>(produced_), "at least ");
  return window_->output.build(window_->matches, parts, unmatched, false);
}

std::optional<Table> JoinStream::next() {
  if (gathered_done_ == gathered_.rows) {
    gathered_ = {};
    gathered_done_ = 0;
    // A failed window leaves nothing to go on from.
    std::optional<Table> more = window_ ? gather_more() : std::nullopt;
    if (!more) return std::nullopt;
    gathered_ = std::move(*more);
  }
  const size_t rows = std::min(batch_rows_, gathered_.rows - gathered_done_);
  return gathered_.slice(std::exchange(gathered_done_, gathered_done_ + rows), rows);
}

}  // namespace condjoin
