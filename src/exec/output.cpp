#include "exec/output.hpp"

#include <unordered_set>

#include "base/error.hpp"
#include "base/trace.hpp"
#include "kernels/gather.hpp"
#include "keys/common_type.hpp"

namespace condjoin {
namespace {

// Rows are written this many at a time, so that they stay in the first cache for every column.
constexpr size_t kWrittenRows = 4096;

// In pandas' order.
enum Indicator : Row { kLeftOnly, kRightOnly, kBoth };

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

Output::Output(const Input& left, const Input& right, const Conditions& conditions,
               const JoinOptions& options, size_t first_left_row, bool streaming)
    : options_(options), left_rows_(left.rows()) {
  for (const Column& column : left.payload.columns) sources_.push_back({From::left, column});
  if (!options.left_only()) {
    for (const Column& column : right.payload.columns) sources_.push_back({From::right, column});
    merge_by_columns(left, right, conditions, streaming);
  }
  std::unordered_set<std::string> left_names, own_names;
  for (const Source& source : sources_)
    (&source - sources_.data() < std::ssize(left.payload.columns) ? left_names : own_names)
        .insert(source.column.name);
  for (Source& source : std::span(sources_).subspan(left.payload.columns.size())) {
    std::string& name = source.column.name;
    if (!left_names.contains(name)) continue;
    name += options.suffix;
    if (left_names.contains(name) || own_names.contains(name))
      fail_clash(name, "Choose another suffix, or leave one of them out.");
  }
  if (options.indicator) add_unique(From::indicator, indicator_values(), "Rename it, or turn indicator off.");
  constexpr std::string_view kFix = "Rename it, or turn positions off.";
  if (options.positions) add_unique(From::left, row_numbers("left_row", left.rows(), first_left_row), kFix);
  if (options.positions && !options.left_only())
    add_unique(From::right, row_numbers("right_row", right.rows()), kFix);
}

void Output::add_unique(From from, Column column, std::string_view fix) {
  if (std::ranges::any_of(sources_, [&](const Source& source) { return source.column.name == column.name; }))
    fail_clash(column.name, fix);
  sources_.push_back({from, std::move(column)});
}

// A `by` column appears once, in the left's place if it has one, with values from a side that has every row.
void Output::merge_by_columns(const Input& left, const Input& right, const Conditions& conditions,
                              bool streaming) {
  const auto find = [&](size_t begin, size_t end, const std::string& name) {
    const auto found = std::find_if(sources_.begin() + begin, sources_.begin() + end,
                                    [&](const Source& source) { return source.column.name == name; });
    return found == sources_.begin() + end ? nullptr : &*found;
  };
  const size_t left_columns = left.payload.columns.size();
  std::unordered_set<const Source*> dropped;
  for (const auto& [left_name, right_name] : conditions.by) {
    Source *on_left = find(0, left_columns, left_name),
           *on_right = find(left_columns, sources_.size(), right_name);
    if (on_left && on_right) dropped.insert(on_right);
    Source* shown = on_left ? on_left : on_right;
    if (!shown || !(on_left ? options_.pads_left() : options_.pads_right())) continue;
    const Column &left_key = left.keys.column(left_name, table_name(Side::left)),
                 &right_key = right.keys.column(right_name, table_name(Side::right));
    // A stream's unmatched right rows come after all its left rows, so no window converts the right key.
    const Column fills = streaming && left.rows() > 0 ? right_key.slice(0, 0) : right_key;
    Source merged = options_.how == How::outer
                        ? Source{From::both, stack_losslessly(left_key, fills, streaming)}
                    : options_.how == How::left ? Source{From::left, left_key}
                                                : Source{From::right, right_key};
    const bool same_type = merged.column.type().same_storage((on_left ? left_key : right_key).type());
    Origin& origin = merged.column.origin = shown->column.origin;
    if (origin.role != Origin::Role::computed)
      origin.role = same_type ? Origin::Role::merged_key : Origin::Role::converted_key;
    if (options_.how == How::right && on_right) merged = *on_right;
    merged.column.name = shown->column.name;
    *shown = std::move(merged);
  }
  std::vector<Source> kept;
  for (Source& source : sources_) {
    if (!dropped.contains(&source)) kept.push_back(std::move(source));
  }
  sources_ = std::move(kept);
}

double Output::row_bytes() const {
  double bytes = 0;
  for (const Source& source : sources_) bytes += least_value_bytes(source.column.type());
  return std::max(bytes, 1.0);
}

Table Output::build(const Matches& matches, std::span<const Matches::Part> parts,
                    std::span<const Row> unmatched, bool each_left_once) const {
  const Phase phase("gather");
  const uint64_t paired = Matches::total(parts), size = paired + unmatched.size();
  std::vector<std::unique_ptr<Gather>> gathers;
  for (const Source& source : sources_) {
    const bool padded = source.from == From::left ? options_.pads_left()
                                                  : source.from == From::right && options_.pads_right();
    gathers.push_back(source.from == From::left && each_left_once && !padded
                          ? nullptr
                          : Gather::make(source.column, size, padded));
  }
  const Indicator if_paired = options_.how == How::anti ? kLeftOnly : kBoth;
  const auto write_some = [&](uint64_t at, std::span<const Row> left, std::span<const Row> right) {
    Row derived[kWrittenRows];
    for (size_t c = 0; c < sources_.size(); ++c) {
      const From from = sources_[c].from;
      for (size_t i = 0; from == From::both && i < left.size(); ++i)
        derived[i] = left[i] != kNoRow ? left[i] : left_rows_ + right[i];
      for (size_t i = 0; from == From::indicator && i < left.size(); ++i)
        derived[i] = left[i] == kNoRow ? kRightOnly : right[i] == kNoRow ? kLeftOnly : if_paired;
      if (gathers[c])
        gathers[c]->write(at, from == From::left    ? left
                              : from == From::right ? right
                                                    : std::span<const Row>(derived, left.size()));
    }
  };
  matches.read(parts, options_.pads_right(),
               [&](uint64_t at, std::span<const Row> left, std::span<const Row> right) {
                 for (size_t done = 0; done < left.size(); done += kWrittenRows) {
                   const size_t count = std::min(kWrittenRows, left.size() - done);
                   write_some(at + done, left.subspan(done, count), right.subspan(done, count));
                 }
               });
  const std::vector<Row> padding(std::min(kWrittenRows, unmatched.size()), kNoRow);
  parallel_ranges(unmatched.size(), kWrittenRows, [&](size_t begin, size_t end) {
    write_some(paired + begin, std::span(padding).first(end - begin), unmatched.subspan(begin, end - begin));
  });
  Table result{.rows = size};
  for (size_t c = 0; c < sources_.size(); ++c)
    result.columns.push_back(gathers[c] ? gathers[c]->finish() : sources_[c].column);
  return materialize(std::move(result));
}

}  // namespace condjoin
