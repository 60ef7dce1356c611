#include "aggregate/pair_visit.hpp"

#include <numeric>

#include "aggregate/stretches.hpp"
#include "base/machine.hpp"
#include "expr/binder.hpp"
#include "expr/evaluate.hpp"
#include "expr/pair_values.hpp"
#include "index/listing.hpp"
#include "kernels/dictionary.hpp"
#include "kernels/sort_rows.hpp"

namespace condjoin {
namespace {

// Enough that starting a function on them costs little, and few enough that they stay in the second cache.
constexpr size_t kPairsAtOnce = 16384;

// The pairs of some consecutive left rows. Those of row i are from starts[i] up to starts[i + 1].
struct ListedPairs {
  size_t first_row = 0;
  Buffer<Row> left_rows, right_rows;
  std::vector<uint32_t> starts{0};
  RowLister lister;

  size_t size() const { return starts.back(); }

  // `counts` has the matches of each row from `row` on, which are all in `pieces`.
  void list(size_t row, std::span<const uint32_t> counts, std::span<const Piece> pieces,
            const RowOrder& order, bool by_right_row) {
    first_row = row;
    starts.resize(counts.size() + 1);
    std::partial_sum(counts.begin(), counts.end(), starts.begin() + 1);
    left_rows.grow(size());
    right_rows.grow(size());
    repeat_rows(counts, row, 0, size(), left_rows.data());
    if (by_right_row) return lister.list(pieces, counts, size(), order, right_rows.data());
    list_positions(pieces, order, right_rows.data());
  }
};

// An expression at any pairs. A column as it stands is gathered, so it may be of any type, and keeps it.
class AtPairs {
 public:
  AtPairs(const Expr& expr, const Table& left, const Table& right, StoredParts* right_parts) {
    if (const ColumnRef* column = expr.as_column()) {
      side_ = column->side;
      column_ = (side_ == Side::left ? left : right).column(column->name, table_name(side_));
      // The parts of a result then have the same labels.
      if (column_->type().labels) column_ = unify_labels(*column_);
    } else {
      computed_.emplace(Binder(left, right).bind(expr), right_parts);
    }
  }

  Column column_at(std::span<const Row> left_rows, std::span<const Row> right_rows) const {
    if (computed_) return computed_->column_at(left_rows, right_rows);
    Column values = take(*column_, side_ == Side::left ? left_rows : right_rows);
    values.origin = {};
    return values;
  }

 private:
  Side side_ = Side::right;
  std::optional<Column> column_;
  std::optional<PairValues> computed_;
};

// A call whose expressions are bound to the two tables. Threads may share one.
class PairCall {
 public:
  PairCall(std::string aggregate, AggregateCall call, const Table& left, const Table& right,
           StoredParts* right_parts)
      : aggregate_(std::move(aggregate)), call_(std::move(call)), constants_(constants_of(call_)) {
    for (const Expr& value : call_.values) values_.emplace_back(value, left, right, right_parts);
    for (const RankedBy& key : call_.order) sort_keys_.emplace_back(key.value, left, right, right_parts);
  }

  const std::string& aggregate() const { return aggregate_; }
  bool needs_order_of_rows() const { return call_.function->use == ArgumentUse::carried; }

  Column results(const ListedPairs& pairs) const {
    const std::span<const Row> left_rows(pairs.left_rows.data(), pairs.size());
    std::span<const Row> right_rows(pairs.right_rows.data(), pairs.size());
    Buffer<Row> reordered;
    if (!sort_keys_.empty()) {
      std::vector<SortColumn> keys;
      for (size_t i = 0; i < sort_keys_.size(); ++i)
        keys.push_back({sort_keys_[i].column_at(left_rows, right_rows), call_.order[i].descending});
      reordered = permute(right_rows.data(), stretches_in_order(keys, pairs.starts));
      right_rows = reordered;
    }
    std::vector<Column> arguments;
    for (const AtPairs& values : values_) arguments.push_back(values.column_at(left_rows, right_rows));
    if (!arguments.empty()) check_values(aggregate_, call_, arguments[0]);
    if (call_.drops_repeats) arguments[0] = without_repeats(arguments[0], pairs.starts);
    arguments.insert(arguments.end(), constants_.begin(), constants_.end());
    return aggregate_stretches(*call_.function, {aggregate_, pairs.first_row}, std::move(arguments),
                               pairs.starts);
  }

 private:
  std::string aggregate_;
  AggregateCall call_;
  std::vector<Column> constants_;
  std::vector<AtPairs> values_, sort_keys_;
};

class PairResult final : public Result {
 public:
  explicit PairResult(PairCall call) : call_(std::move(call)) {}

  void start(const std::shared_ptr<const RowOrder>& order) override {
    order_ = order;
    workers_.resize(thread_count());
    held_at_start_ = held_bytes();
  }

  void write(const MatchBlock& block) override {
    Worker& worker = workers_[block.worker];
    uint32_t counts[kBlockRows];
    block.count_matches(counts);
    std::span<const Piece> pieces = block.as_pieces(worker.runs);
    for (size_t first = 0, end = 0; first < block.rows(); first = end) {
      for (size_t size = 0; end < block.rows() && size < kPairsAtOnce; ++end) size += counts[end];
      const size_t own =
          std::ranges::lower_bound(pieces, block.begin + end, {}, &Piece::row) - pieces.begin();
      check_interrupt();
      worker.pairs.list(block.begin + first, {counts + first, end - first}, pieces.first(own), *order_,
                        call_.needs_order_of_rows());
      pieces = pieces.subspan(own);
      worker.parts.push_back({block.begin + first, call_.results(worker.pairs)});
      check_memory();
    }
  }

  Column finish(const Buffer<Row>* kept) override {
    std::vector<Part> parts;
    for (Worker& worker : workers_) std::ranges::move(worker.parts, std::back_inserter(parts));
    if (parts.empty()) return call_.results({});
    std::ranges::sort(parts, {}, &Part::first_row);
    std::vector<Table> tables;
    tables.reserve(parts.size());
    for (Part& part : parts) tables.push_back({{part.results}, part.results.size()});
    const Table whole = concatenate(tables);
    if (kept && kept->size() < whole.rows) return take(whole.columns[0], *kept);
    // Lists and text stay in their parts, since a copy would double the memory that they take.
    const Layout layout = whole.columns[0].type().layout;
    if (parts.size() == 1 || (layout != Layout::fixed && layout != Layout::bits)) return whole.columns[0];
    return in_one_piece(whole.columns[0]);
  }

 private:
  struct Part {
    size_t first_row;
    Column results;
  };
  struct alignas(64) Worker {
    std::vector<Piece> runs;
    ListedPairs pairs;
    std::vector<Part> parts;
  };

  // Lists grow with the pairs, whose number is not known in advance. They stop while there is still some
  // room.
  void check_memory() {
    constexpr size_t kHeldPerSpareByte = 4;
    const size_t grown = std::max(held_bytes(), held_at_start_) - held_at_start_;
    if (grown < checked_at_ + kAlwaysAvailable) return;
    checked_at_ = grown;
    if (available_memory() > grown / kHeldPerSpareByte) return;
    fail(ErrorKind::memory, "result-too-large",
         "Aggregate '{}' has taken {}, and the memory is running out. Narrow the conditions, or give it a "
         "filter.",
         call_.aggregate(), byte_size(static_cast<double>(grown)));
  }

  PairCall call_;
  std::shared_ptr<const RowOrder> order_;
  std::vector<Worker> workers_;
  size_t held_at_start_ = 0;
  std::atomic<size_t> checked_at_ = 0;
};

}  // namespace

std::unique_ptr<Result> visit_pairs(const std::string& aggregate, const AggregateCall& call,
                                    const Table& left, const Table& right, AggregateCache& cache) {
  return std::make_unique<PairResult>(PairCall(aggregate, call, left, right, &cache.stored_parts));
}

Column empty_result(const std::string& aggregate, const AggregateCall& call, const Table& left,
                    const Table& right) {
  return PairCall(aggregate, call, left.slice(0, 0), right.slice(0, 0), nullptr).results({});
}

std::vector<Column> constants_of(const AggregateCall& call) {
  std::vector<Column> columns;
  for (const Expr& constant : call.constants) columns.push_back(evaluate(constant, Side::right, {.rows = 1}));
  return columns;
}

void check_values(const std::string& aggregate, const AggregateCall& call, const Column& values) {
  const Type& type = values.type().values();
  const auto what = [&] {
    return call.plain_column() ? fmt::format("column '{}'", call.plain_column()->name)
                               : call.values[0].text();
  };
  // Unions and run ends keep their nulls in their children, so their missing values cannot be skipped.
  if (type.format == "+r" || type.format.starts_with("+u")) {
    fail(ErrorKind::type, "type-unsupported",
         "Aggregate '{}' cannot be taken of {}, which is a union or run-end encoded. Decode it first.",
         aggregate, what());
  }
  if (!call.function->accepts(type)) {
    fail(ErrorKind::type, "type-unsupported",
         "Aggregate '{}' cannot be taken of {} ({}). Cast it to a number, or use count, min, max, first or "
         "last.",
         aggregate, what(), values.type().describe());
  }
}

}  // namespace condjoin
