// The steps of jobs/sieve.hpp.
#include <algorithm>

#include "jobs/held_rows.hpp"
#include "jobs/sieve.hpp"
#include "kernels/gather.hpp"

namespace condjoin {
namespace {

constexpr size_t kLeastRowsToThin = size_t{1} << 17;
constexpr size_t kUsualCellBytes = 8;

// The rows of `mask`, with a last column of their positions. The batch's own start at `first`.
Table with_positions(Table batch, size_t first, const RowMask& mask) {
  batch.columns.push_back(materialize({{row_numbers("", batch.rows, first)}, batch.rows}).columns.front());
  return take_where(batch, mask);
}

void split_positions(Table table, NumberedRows& into) {
  into.positions = table.columns.back();
  table.columns.pop_back();
  into.rows.table = std::move(table);
}

class SieveStep final : public Step {
 public:
  SieveStep(const Sieve& sieve, NumberedRows& into) : sieve_(sieve), into_(into) {}

  void rule_out(const SourceReader& reader, PartFlags& needed) override { sieve_.rule_out(reader, needed); }
  void count_skipped(size_t rows) override { rows_seen_ += rows; }

  void push(const Batch& batch) override {
    sieve_.validate(batch.table, rows_seen_);
    held_.add(compacted(with_positions(batch.table, rows_seen_, sieve_.rows_where(batch.table, true))));
    rows_seen_ += batch.table.rows;
    if (held_.rows() >= rows_to_thin_ && sieve_.picks_for_each_left_row()) thin();
  }

  void finish() override { split_positions(held_.release(), into_); }

 private:
  // Keeps only the rows that some left row picks. Doubling the threshold keeps the work linear.
  void thin() {
    const Table rows = held_.release();
    held_.add(compacted(take_where(rows, sieve_.picked_rows(rows))));
    rows_to_thin_ = std::max({kLeastRowsToThin, 2 * held_.rows(), sieve_.left_rows()});
  }

  const Sieve& sieve_;
  NumberedRows& into_;
  HeldRows held_;
  size_t rows_seen_ = 0;
  size_t rows_to_thin_ = kLeastRowsToThin;
};

class HoldLeftStep final : public Step {
 public:
  HoldLeftStep(size_t most_bytes, Table& into) : most_bytes_(most_bytes), into_(into) {}

  void push(const Batch& batch) override {
    held_.add(batch.table);
    if (held_.rows() * batch.table.columns.size() * kUsualCellBytes > most_bytes_) throw LeftTooLarge();
  }

  void finish() override { into_ = held_.release(); }

 private:
  size_t most_bytes_;
  Table& into_;
  HeldRows held_;
};

class CallStep final : public Step {
 public:
  explicit CallStep(std::function<void(const Table&)> call) : call_(std::move(call)) {}
  void push(const Batch& batch) override { call_(batch.table); }

 private:
  std::function<void(const Table&)> call_;
};

// The `positions` at the int64 `rows`, which may be null.
Column positions_at(const Column& rows, const Column& positions) {
  std::vector<Row> picked;
  picked.reserve(rows.size());
  for (const Chunk& chunk : rows.chunks()) {
    for (size_t i = 0; i < chunk.length; ++i)
      picked.push_back(chunk.is_valid(i) ? static_cast<Row>(chunk.value<int64_t>(i)) : kNoRow);
  }
  const Column taken = take(positions, picked, true);
  return rows.with_data(taken.type_ptr(), taken.chunks());
}

class SievedJoinStep final : public Step {
 public:
  SievedJoinStep(Sources& sources, const Section& section, const JoinSpec& join, const Sieve& sieve,
                 const NumberedRows& right, RunRightSide run_right_side)
      : sources_(sources),
        section_(section),
        join_(join),
        sieve_(sieve),
        run_right_side_(std::move(run_right_side)),
        matched_(join_with(right)) {}

  void push(const Batch& batch) override {
    left_shape_ = batch.table.slice(0, 0);
    matched_.join->push(batch);
  }

  void finish() override {
    matched_.join->finish();
    if (!join_.keeps_unmatched(Side::right) || section_.output.format == OutputFormat::plan) return;
    size_t rows_seen = 0;
    run_right_side_(std::make_unique<CallStep>([&](const Table& batch) {
      NumberedRows unmatched;
      split_positions(with_positions(batch, rows_seen, sieve_.rows_where(batch, false)), unmatched);
      rows_seen += batch.rows;
      const Join padding = join_with(unmatched);
      padding.join->push({left_shape_});
      padding.join->finish();
    }));
  }

  void add_to(Report& report) const override { matched_.join->add_to(report); }

 private:
  // An ordinary join's step, and the one that passes its rows on from here.
  struct Join {
    StepPtr join;
    StepPtr relay;
  };

  Join join_with(const NumberedRows& right) {
    Join steps{make_join_step(sources_, section_, join_, right.rows, sieve_.context()),
               std::make_unique<CallStep>([this, &right](const Table& result) { pass_on(result, right); })};
    steps.join->followers.push_back(steps.relay.get());
    return steps;
  }

  void pass_on(Table result, const NumberedRows& right) const {
    if (join_.options.positions && !join_.selects_left_rows() && join_.aggregates.empty()) {
      Column& rows = *std::ranges::find(result.columns, "right_row", &Column::name);
      rows = positions_at(rows, right.positions);
    }
    emit({std::move(result)});
  }

  Sources& sources_;
  const Section& section_;
  const JoinSpec& join_;
  const Sieve& sieve_;
  RunRightSide run_right_side_;
  Join matched_;
  Table left_shape_;
};

}  // namespace

StepPtr make_hold_left_step(size_t most_bytes, Table& into) {
  return std::make_unique<HoldLeftStep>(most_bytes, into);
}

StepPtr make_sieve_step(const Sieve& sieve, NumberedRows& into) {
  return std::make_unique<SieveStep>(sieve, into);
}

StepPtr make_sieved_join_step(Sources& sources, const Section& section, const JoinSpec& join,
                              const Sieve& sieve, const NumberedRows& right, RunRightSide run_right_side) {
  return std::make_unique<SievedJoinStep>(sources, section, join, sieve, right, std::move(run_right_side));
}

}  // namespace condjoin
