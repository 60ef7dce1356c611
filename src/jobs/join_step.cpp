#include "jobs/join_step.hpp"

#include "arrow/read.hpp"
#include "base/context.hpp"
#include "base/error.hpp"
#include "base/parallel.hpp"
#include "exec/explain.hpp"
#include "exec/join_stream.hpp"
#include "io/written_form.hpp"
#include "jobs/needed_columns.hpp"
#include "kernels/gather.hpp"
#include "plan/skipping.hpp"

namespace condjoin {
namespace {

constexpr size_t kResultBatchRows = size_t{1} << 17;
// A right side up to this size is worth copying into one chunk, which is quicker to gather from.
constexpr size_t kRowsWorthCopying = size_t{1} << 20;

// The same join, with every column named exactly as its table has it.
JoinSpec with_exact_names(JoinSpec join, const Table& left, const Source& left_source, const Table& right) {
  join = with_whole_names(std::move(join), right.names());
  join.rename_columns([&](Side side, std::string& name) {
    const Table& table = side == Side::left ? left : right;
    name = table.columns[find_named_column(table, name, side == Side::left ? left_source : join.with.source)]
               .name;
  });
  return join;
}

Table in_one_chunk(const Table& table) {
  if (table.rows > kRowsWorthCopying || table.columns.empty() || table.columns[0].chunks().size() == 1)
    return table;
  return take(table, every_row(table.rows));
}

// The text of `first`, or of `second` where that is null.
Column either_text(const Column& first, const Column& second) {
  const Column a = written_text(first), b = written_text(second);
  std::vector<std::string_view> cells = text_cells(a);
  const std::vector<std::string_view> others = text_cells(b);
  for (size_t i = 0; i < cells.size(); ++i) cells[i] = cells[i].data() ? cells[i] : others[i];
  return make_text_column(first.name, make_type("U"), cells);
}

// Many matches in several dimensions are folded by a sweep, which sorts the right side each time. That cost
// is in proportion only if as many left rows share it.
bool folds_in_several_dimensions(const JoinPlan& plan) {
  constexpr double kManyMatches = 64;
  const auto* indexed = std::get_if<IndexedPlan>(&plan.method);
  if (!indexed || plan.need.purpose != Need::Purpose::folds) return false;
  const Strategy strategy = indexed->path().strategy;
  return strategy == Strategy::sweep ||
         (indexed->boxes->dimensions().size() > 1 && strategy != Strategy::merge &&
          plan.estimates.matches_per_row.value_or(0) > kManyMatches);
}

class JoinStep final : public Step {
 public:
  JoinStep(Sources& sources, const Section& section, JoinSpec join, const Loaded& right,
           const Context& context)
      : sources_(sources),
        section_(section),
        join_(std::move(join)),
        loaded_(right),
        context_(join_.context_in(context)) {}

  void push(const Batch& batch) override {
    const bool explains = section_.output.format == OutputFormat::plan;
    if (explains && typing_) return;
    if (!typing_) bind(batch.table);
    Input left{typing_->keys(Side::left, batch.table), carried_from(batch.table, join_, Side::left)};
    if (!stream_) {
      const JoinOperator join(join_, right_, context_, std::make_shared<PreparedRight>(true));
      if (explains) {
        plan_ = fmt::format("For the first {} left rows:\n{}", with_commas(left.rows()),
                            explain(join, left, false));
        left = left.slice(0, 0);
      }
      stream_ = std::make_unique<JoinStream>(join, left, kResultBatchRows);
      if (!join_.aggregates.empty() && folds_in_several_dimensions(join.plan(left.keys)))
        least_pushed_rows_ = right_.rows();
    }
    typing_->watch(batch.table);
    waiting_rows_ += left.rows();
    waiting_keys_.push_back(std::move(left.keys));
    waiting_payloads_.push_back(std::move(left.payload));
    if (waiting_rows_ >= least_pushed_rows_) push_waiting();
  }

  void rule_out(const SourceReader& reader, PartFlags& needed) override {
    if (section_.output.format == OutputFormat::plan || !ignores_unmatched_rows(join_, Side::left)) return;
    bind(reader.shape());
    Table keys = typing_->keys(Side::left, reader.shape());
    // Against loose text, keys that nearly match get a warning, and they lie outside the ranges.
    if (!join_.with.source.is_columnar()) std::erase_if(keys.columns, is_string);
    rule_out_unmatched(reader, keys, join_.conditions, Side::left, right_.keys, needed);
  }

  void count_skipped(size_t rows) override { skipped_ += rows; }

  void finish() override {
    if (!stream_) return;
    push_waiting();
    stream_->finish();
    drain();
    if (!has_emitted_) emit_result(stream_->empty_result());
  }

  void add_to(Report& report) const override {
    report.include(loaded_.report);
    report.warnings.insert(report.warnings.end(), typing_->warnings().begin(), typing_->warnings().end());
    if (!plan_.empty()) report.notes.push_back(plan_);
    if (const uint64_t unmatched = stream_->unmatched_left_rows() + skipped_; unmatched > 0) {
      report.notes.push_back(fmt::format("{} of {} left rows had no match.", with_commas(unmatched),
                                         with_commas(stream_->left_rows() + skipped_)));
    }
  }

 private:
  // A `by` column that may be filled from either side.
  struct Shared {
    std::string name;
    Origin origin;
    // If not empty, the right's cells travel under this name and are merged here, as text, because the
    // engine would fill the column from the parsed keys, and turn 007 into 7.
    std::string right_name;
  };

  void push_waiting() {
    if (waiting_keys_.empty()) return;
    Input left{concatenate(std::exchange(waiting_keys_, {})),
               concatenate(std::exchange(waiting_payloads_, {}))};
    waiting_rows_ = 0;
    stream_->push(std::move(left));
    drain();
  }

  void bind(const Table& left) {
    const Table& right = loaded_.table;
    typing_ = bind_join(sources_, section_, join_, left, right);
    right_ = {typing_->keys(Side::right, right), carried_from(right, join_, Side::right)};
    if (join_.aggregates.empty() && !join_.selects_left_rows()) {
      right_.payload = in_one_chunk(right_.payload);
      std::erase_if(join_.conditions.by,
                    [&](const auto& pair) { return share(left, pair.first, pair.second); });
    }
  }

  // True if the pair is no longer for the engine to merge.
  bool share(const Table& left, const std::string& left_name, const std::string& right_name) {
    const Column& right_column = loaded_.table.column(right_name, table_name(Side::right));
    Shared& shared = shared_.emplace_back(
        Shared{join_.shown_name(Side::left, left_name),
               sources_.merged_origin(left.column(left_name, table_name(Side::left)), right_column)});
    const bool shows_left =
        !join_.options.left_columns || std::ranges::count(*join_.options.left_columns, left_name) > 0;
    if (!shows_left) shared.name = join_.shown_name(Side::right, right_name);
    if (!shows_left || !join_.keeps_unmatched(Side::right) ||
        !(typing_->respells(Side::left, left_name) || typing_->respells(Side::right, right_name))) {
      return false;
    }
    shared.right_name = "\x1f" + left_name;
    if (!join_.shows_both(left_name, right_name))
      std::erase_if(right_.payload.columns, [&](const Column& column) { return column.name == right_name; });
    right_.payload.columns.emplace_back(right_column).name = shared.right_name;
    join_.conditions.on.push_back(compare_columns(left_name, right_name, "=="));
    return true;
  }

  void drain() {
    while (auto result = stream_->next()) emit_result(std::move(*result));
  }

  void emit_result(Table result) {
    for (const Shared& shared : shared_) {
      const auto shown = std::ranges::find(result.columns, shared.name, &Column::name);
      if (shown == result.columns.end()) continue;
      if (!shared.right_name.empty()) {
        const auto spare = std::ranges::find(result.columns, shared.right_name, &Column::name);
        *shown = either_text(*shown, *spare);
        result.columns.erase(spare);
      }
      if (!shown->origin.is_stored()) shown->origin = is_string(*shown) ? shared.origin : Origin();
    }
    has_emitted_ = true;
    emit({std::move(result)});
  }

  Sources& sources_;
  const Section& section_;
  JoinSpec join_;
  const Loaded& loaded_;
  Context context_;
  std::unique_ptr<KeyTyping> typing_;
  Input right_;
  std::vector<Shared> shared_;

  std::unique_ptr<JoinStream> stream_;
  // Left batches wait until they have this many rows.
  size_t least_pushed_rows_ = 0;
  std::vector<Table> waiting_keys_, waiting_payloads_;
  size_t waiting_rows_ = 0;
  std::string plan_;
  size_t skipped_ = 0;
  bool has_emitted_ = false;
};

}  // namespace

std::unique_ptr<KeyTyping> bind_join(const Sources& sources, const Section& section, JoinSpec& join,
                                     const Table& left, const Table& right) {
  join = with_exact_names(join, left, section.source.source, right);
  auto typing = std::make_unique<KeyTyping>(sources, section, join, left, right);
  join.rewrite_values([&](const Expr& value) { return typing->for_keys(value); });
  for (Expr& condition : join.conditions.on) condition = typing->for_keys(condition);
  for (Aggregate& aggregate : join.aggregates)
    aggregate.rewrite([&](const Expr& expression) { return typing->for_keys(expression); });
  return typing;
}

std::unique_ptr<KeyTyping> bind_join_unloaded(const Sources& sources, const Section& section, JoinSpec& join,
                                              const Table& left, const Table& right) {
  // Under nulls_equal, the typing looks for words such as NA without the right side's rows.
  const bool nulls_equal = std::exchange(join.conditions.nulls_equal, true);
  auto typing = bind_join(sources, section, join, left, right);
  join.conditions.nulls_equal = nulls_equal;
  return typing;
}

StepPtr make_join_step(Sources& sources, const Section& section, const JoinSpec& join, const Loaded& right,
                       const Context& context) {
  return std::make_unique<JoinStep>(sources, section, join, right, context);
}

}  // namespace condjoin
