#include "exec/output.hpp"

#include <numeric>
#include <unordered_set>

#include "base/error.hpp"
#include "base/trace.hpp"
#include "exec/picks.hpp"
#include "kernels/present_rows.hpp"
#include "keys/common_type.hpp"

namespace condjoin {
namespace {

using From = ResultColumn::From;

constexpr size_t kPickedRowsOfTask = 4 * kBlockRows;

// One row for each Indicator.
Column indicator_values() {
  constexpr std::string_view kLabels[] = {"left_only", "right_only", "both"};
  Chunk chunk =
      make_column("", make_type("c"), Buffer<int8_t>(std::array<int8_t, 3>{kLeftOnly, kRightOnly, kBoth}))
          .chunks()[0];
  Type type = Type::parse("c");
  type.labels = make_type("u");
  chunk.labels = std::make_shared<Chunk>(make_text_column("", type.labels, kLabels).chunks()[0]);
  return {"_merge", std::make_shared<Type>(std::move(type)), {std::move(chunk)}};
}

}  // namespace

void fail_clash(std::string_view name, std::string_view fix) {
  fail(ErrorKind::value, "column-clash", "The result would have two columns named '{}'. {}", name, fix);
}

Output::Output(const Input& left, const Input& right, const JoinRequest& request, size_t first_left_row,
               bool streaming)
    : request_(&request), left_rows_(left.rows()), added_(request.added, left.keys, right.keys) {
  const size_t left_columns = left.payload.columns.size();
  for (const Column& column : left.payload.columns) columns_.push_back({From::left, column});
  if (!request.selects_left_rows()) {
    for (const Column& column : right.payload.columns) columns_.push_back({From::right, column});
    merge_by_columns(left, right, streaming);
  }
  rename(Side::left, std::span(columns_).first(left_columns));
  rename(Side::right, std::span(columns_).subspan(left_columns));
  add_suffixes(left_columns);
  if (request.options.indicator)
    add_unique({From::indicator, indicator_values()}, "Rename it, or turn indicator off.");
  if (request.options.positions) add_positions(right.rows(), first_left_row);
  for (const AddedColumn& column : request.added)
    require_unused(column.name, "Give the added column another name, or leave the other one out.");
  columns_.insert(columns_.end(), added_.inputs().begin(), added_.inputs().end());
}

void Output::rename(Side side, std::span<ResultColumn> columns) const {
  if (request_->selection(side).new_names.empty()) return;
  std::unordered_set<std::string> names;
  for (ResultColumn& column : columns) {
    column.source.name = request_->shown_name(side, column.source.name);
    if (!names.insert(column.source.name).second)
      fail_clash(column.source.name, "Give one of them another name.");
  }
}

void Output::add_positions(size_t right_rows, size_t first_left_row) {
  constexpr std::string_view kFix = "Rename it, or turn positions off.";
  add_unique({From::left, row_numbers("left_row", left_rows_, first_left_row)}, kFix);
  if (!request_->selects_left_rows()) add_unique({From::right, row_numbers("right_row", right_rows)}, kFix);
}

void Output::add_suffixes(size_t left_columns) {
  std::unordered_set<std::string> left_names, right_names;
  for (size_t c = 0; c < columns_.size(); ++c)
    (c < left_columns ? left_names : right_names).insert(columns_[c].source.name);
  for (ResultColumn& column : std::span(columns_).subspan(left_columns)) {
    std::string& name = column.source.name;
    if (!left_names.contains(name)) continue;
    name += request_->options.suffix;
    if (left_names.contains(name) || right_names.contains(name))
      fail_clash(name, "Choose another suffix, or leave one of them out.");
  }
}

void Output::require_unused(const std::string& name, std::string_view fix) const {
  const auto has_the_name = [&](const ResultColumn& other) { return other.source.name == name; };
  if (std::ranges::any_of(columns_, has_the_name)) fail_clash(name, fix);
}

void Output::add_unique(ResultColumn column, std::string_view fix) {
  require_unused(column.source.name, fix);
  columns_.push_back(std::move(column));
}

// A `by` column appears once, in the left's place if it has one, with values from a side that has every row.
void Output::merge_by_columns(const Input& left, const Input& right, bool streaming) {
  const auto find = [](std::span<ResultColumn> among, const std::string& name) {
    const auto found =
        std::ranges::find_if(among, [&](const ResultColumn& column) { return column.source.name == name; });
    return found == among.end() ? nullptr : &*found;
  };
  const size_t left_columns = left.payload.columns.size();
  const How how = request_->how;
  std::unordered_set<const ResultColumn*> dropped;
  for (const auto& [left_name, right_name] : request_->conditions.by) {
    ResultColumn* on_left = find(std::span(columns_).first(left_columns), left_name);
    ResultColumn* on_right = find(std::span(columns_).subspan(left_columns), right_name);
    if (on_left && on_right && !request_->shows_both(left_name, right_name)) dropped.insert(on_right);
    ResultColumn* shown = on_left ? on_left : on_right;
    if (!shown || !request_->keeps_unmatched(on_left ? Side::right : Side::left)) continue;

    const Column& left_key = left.keys.column(left_name, table_name(Side::left));
    const Column& right_key = right.keys.column(right_name, table_name(Side::right));
    ResultColumn merged =
        how == How::left ? ResultColumn{From::left, left_key} : ResultColumn{From::right, right_key};
    if (how == How::outer) {
      // A stream's unmatched right rows come after all its left rows, so no portion converts the right key.
      const Column fills = streaming && left.rows() > 0 ? right_key.slice(0, 0) : right_key;
      merged = {From::both, stack_losslessly(left_key, fills, streaming)};
    }
    const bool same_type = merged.source.type().same_storage((on_left ? left_key : right_key).type());
    Origin& origin = merged.source.origin = shown->source.origin;
    if (origin.role != Origin::Role::computed)
      origin.role = same_type ? Origin::Role::merged_key : Origin::Role::converted_key;
    if (how == How::right && on_right) merged = *on_right;
    merged.source.name = shown->source.name;
    *shown = std::move(merged);
  }
  std::vector<ResultColumn> kept;
  for (ResultColumn& column : columns_) {
    if (!dropped.contains(&column)) kept.push_back(std::move(column));
  }
  columns_ = std::move(kept);
}

RowWriter Output::writer(uint64_t rows, std::optional<size_t> unchanged_left_from) const {
  const bool pads_left = request_->keeps_unmatched(Side::right);
  return {columns_,
          {.rows = rows,
           .pads_left = pads_left,
           .pads_right = request_->keeps_unmatched(Side::left),
           .unchanged_left_from = pads_left ? std::nullopt : unchanged_left_from,
           .left_rows = left_rows_,
           .if_paired = request_->how == How::anti ? kLeftOnly : kBoth}};
}

Table Output::build(const Matches& matches, std::span<const Matches::Part> parts,
                    std::span<const Row> unmatched, const SizeLimit& limit) const {
  const Phase phase("gather");
  const uint64_t paired = Matches::total(parts);
  limit.require(static_cast<double>(paired + unmatched.size()));
  const bool padded = request_->keeps_unmatched(Side::left);
  const bool each_left_once =
      paired == left_rows_ && std::ranges::all_of(matches.counts(), [=](uint32_t count) {
        return std::max<uint32_t>(count, padded) == 1;
      });
  const RowWriter rows =
      writer(paired + unmatched.size(), each_left_once ? std::optional<size_t>(0) : std::nullopt);
  matches.read(parts, padded, [&](uint64_t at, std::span<const Row> left, std::span<const Row> right) {
    rows.write(at, left, right);
  });
  rows.write_unmatched(paired, Side::right, unmatched);
  return finish(rows);
}

Table Output::build(std::span<const Row> picks, size_t first_row, std::span<const Row> unmatched,
                    const SizeLimit& limit) const {
  const Phase phase("gather");
  const bool padded = request_->keeps_unmatched(Side::left);
  // Where each block's rows start in the result.
  std::vector<size_t> starts(ceil_div(picks.size(), kBlockRows) + 1);
  parallel_blocks(picks.size(), [&](size_t begin, size_t count) {
    starts[begin / kBlockRows + 1] = padded ? count : count_present(picks.subspan(begin, count));
  });
  std::partial_sum(starts.begin(), starts.end(), starts.begin());
  const size_t paired = starts.back();
  limit.require(static_cast<double>(paired + unmatched.size()));

  const RowWriter rows =
      writer(paired + unmatched.size(), paired == picks.size() ? std::optional(first_row) : std::nullopt);
  parallel_ranges(picks.size(), kPickedRowsOfTask, [&](size_t first, size_t end) {
    Row left[kPickedRowsOfTask + kListSlack], right[kPickedRowsOfTask + kListSlack];
    const size_t count =
        list_pairs(picks.subspan(first, end - first), first_row + first, padded, left, right);
    rows.write(starts[first / kBlockRows], {left, count}, {right, count});
  });
  rows.write_unmatched(paired, Side::right, unmatched);
  return finish(rows);
}

}  // namespace condjoin
