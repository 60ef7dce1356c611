#include "exec/join_stream.hpp"

#include <numeric>

#include "kernels/dictionary.hpp"
#include "kernels/gather.hpp"
#include "plan/pick_planner.hpp"

namespace condjoin {
namespace {

// A portion has about this many pairs at most, and this many left rows.
constexpr double kPortionPairs = 4 << 20;
constexpr size_t kPortionRows = 1 << 20;
constexpr size_t kPortionBytes = size_t{32} << 20;
// Right chunks are joined up if they average fewer rows than this, and are many.
constexpr size_t kLeastChunkRows = 16384;
constexpr size_t kChunksAlwaysKept = 64;

// Done before any slicing, so that no batch does it again, and all have indices of one width.
Input with_unified_labels(Input input, const JoinRequest& request, Side side) {
  const std::vector<std::string> compared = request.key_columns(side);
  for (Column& column : input.keys.columns) {
    if (std::ranges::count(compared, column.name) > 0)
      column = unify_labels(Table{{column}, column.size()}).columns[0];
  }
  return {std::move(input.keys), unify_labels(std::move(input.payload))};
}

// Gathering a batch takes a step for each chunk of the source, however few rows the batch has. So a column of
// many small chunks is copied into one, once.
Table with_few_chunks(Table table) {
  const size_t most_chunks = std::max(kChunksAlwaysKept, table.rows / kLeastChunkRows);
  for (Column& column : table.columns) {
    if (column.chunks().size() > most_chunks) column = in_one_piece(column);
  }
  return table;
}

JoinOperator for_stream(const JoinOperator& join) {
  return join.context().run([&] {
    Input right = with_unified_labels(join.right(), join.request(), Side::right);
    right.payload = with_few_chunks(std::move(right.payload));
    return join.for_stream(std::move(right));
  });
}

// 0 where they are sure to fit a portion.
double estimate_stored_pairs(const JoinPlan& plan, const JoinRequest& request) {
  if (request.lists_all_pairs()) return plan.estimated_pairs();
  const double most = static_cast<double>(plan.need.keep.count) * static_cast<double>(plan.inputs.left.rows);
  return most <= kPortionPairs ? 0 : estimate_kept(plan);
}

}  // namespace

JoinStream::JoinStream(const JoinOperator& join, const Input& shape, size_t batch_rows)
    : join_(for_stream(join)),
      finder_(request(), join_.right().rows()),
      shown_(request().keeps_unmatched(Side::right) ? join_.right().rows() : 0),
      batch_rows_(batch_rows) {
  const ActiveContext active(join_.context());
  shape_ = with_unified_labels(shape, request(), Side::left).slice(0, 0);
  left_ = shape_;
  if (!request().aggregates.empty()) {
    empty_result_ = join_.run(shape_);
    return;
  }
  open_portion();
  empty_result_ = gather_portion();
}

void JoinStream::push(Input left) {
  const ActiveContext active(join_.context());
  left_ = with_unified_labels(std::move(left), request(), Side::left);
  left_done_ = 0;
  if (request().aggregates.empty()) return;
  gathered_ = join_.run(left_);
  gathered_done_ = 0;
  left_done_ = left_.rows();
  left_before_ += left_.rows();
}

void JoinStream::finish() {
  if (!request().keeps_unmatched(Side::right)) return;
  const ActiveContext active(join_.context());
  left_ = shape_;
  left_done_ = 0;
  open_portion();
  unmatched_right_ = shown_.others();
}

void JoinStream::open_portion() {
  portion_.reset();
  Input left = left_.slice(left_done_, std::min(kPortionRows, left_.rows() - left_done_));
  JoinPlan plan = join_.plan(left.keys);
  if (const double pairs = estimate_stored_pairs(plan, request()); pairs > kPortionPairs) {
    const auto fitting = static_cast<size_t>(static_cast<double>(left.rows()) * kPortionPairs / pairs);
    left = left.slice(0, std::min(std::max(fitting, 2 * thread_count()), left.rows()));
    plan = join_.plan(left.keys);
  }
  PlanRunner runner(std::move(plan), join_.context());
  Portion portion{Output(left, join_.right(), request(), left_before_, true),
                  finder_.find(runner, left_before_, {.bytes = kPortionBytes, .prefers_lists = true})};
  shown_.add(portion.found);
  portion.size = left.rows();
  if (const auto* matches = std::get_if<Matches>(&portion.found)) {
    portion.parts = matches->parts(0, left.rows(), request().keeps_unmatched(Side::left));
    portion.size = portion.parts.size();
  }
  const size_t without_pair = count_unmatched_left(portion.found);
  unmatched_left_ += request().how == How::anti ? left.rows() - without_pair : without_pair;
  left_done_ += left.rows();
  left_before_ += left.rows();
  portion_ = std::move(portion);
}

// About a batch of the portion's rows, and then of the unmatched right rows.
Table JoinStream::gather_portion() {
  Portion& portion = portion_.value();
  const std::span<const Row> unmatched(
      unmatched_right_.data() + unmatched_right_done_,
      std::min(batch_rows_, unmatched_right_.size() - unmatched_right_done_));
  unmatched_right_done_ += unmatched.size();
  // A batch needs no check of the memory. The rows so far are checked in next().
  const SizeLimit unlimited(join_.context(), 0);
  if (const auto* picks = std::get_if<Picks>(&portion.found)) {
    const size_t count = std::min(std::max(batch_rows_, kBlockRows), portion.size - portion.done);
    const size_t first = std::exchange(portion.done, portion.done + count);
    return portion.output.build({picks->data() + first, count}, first, unmatched, unlimited);
  }
  std::vector<Matches::Part> parts;
  for (; portion.done < portion.size; ++portion.done) {
    Matches::Part part = portion.parts[portion.done];
    part.at = Matches::total(parts);
    if (part.at > 0 && part.at + part.size > batch_rows_) break;
    parts.push_back(part);
  }
  return portion.output.build(std::get<Matches>(portion.found), parts, unmatched, unlimited);
}

std::optional<Table> JoinStream::gather_more() {
  // There is no portion under aggregates, or after one has failed.
  while (portion_) {
    if (portion_->done < portion_->size || unmatched_right_done_ < unmatched_right_.size()) {
      if (Table rows = gather_portion(); rows.rows > 0) return rows;
    } else if (left_done_ < left_.rows()) {
      open_portion();
    } else {
      break;
    }
  }
  return std::nullopt;
}

std::optional<Table> JoinStream::next() {
  const ActiveContext active(join_.context());
  if (gathered_done_ == gathered_.rows) {
    gathered_ = {};
    gathered_done_ = 0;
    std::optional<Table> more = gather_more();
    if (!more) return std::nullopt;
    produced_ += more->rows;
    SizeLimit(join_.context(), 0, request().options.max_rows)
        .require(static_cast<double>(produced_), "at least ");
    gathered_ = std::move(*more);
  }
  const size_t rows = std::min(batch_rows_, gathered_.rows - gathered_done_);
  return gathered_.slice(std::exchange(gathered_done_, gathered_done_ + rows), rows);
}

}  // namespace condjoin
