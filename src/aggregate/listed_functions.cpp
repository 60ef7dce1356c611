#include "aggregate/listed_functions.hpp"

#include "aggregate/stretches.hpp"
#include "arrow/read.hpp"
#include "expr/evaluate.hpp"
#include "kernels/dictionary.hpp"
#include "kernels/text_form.hpp"
#include "keys/ranking.hpp"

namespace condjoin {
namespace {

// Stretches come as one block, so the whole column is made at once.
class WholeResult final : public Result {
 public:
  explicit WholeResult(std::function<Column(const MatchBlock&)> make) : make_(std::move(make)) {}

  void write(const MatchBlock& block) override { column_ = make_(block); }
  Column finish(const Buffer<Row>*) override { return std::move(column_); }

 private:
  std::function<Column(const MatchBlock&)> make_;
  Column column_;
};

Column lists_of(const Column& values, const MatchBlock& block) {
  const Buffer<uint8_t> missing = missing_flags(values);
  Buffer<int64_t> offsets(block.rows() + 1);
  offsets[0] = 0;
  for (size_t i = 0; i < block.rows(); ++i)
    offsets[i + 1] = offsets[i] + std::count(&missing[block.begins[i]], &missing[block.ends[i]], 0);
  const Column items = take(values, rows_where(values.size(), [&](size_t row) { return missing[row] == 0; }));
  Chunk chunk{.length = block.rows(), .buffers = {nullptr}, .children = {only_chunk(items)}, .fresh = true};
  chunk.adopt(std::move(offsets));
  auto type = std::make_shared<Type>(*make_type("+L"));
  type->children.push_back({"item", items.type_ptr()});
  return {"", std::move(type), {std::move(chunk)}};
}

Column joined_texts(const Column& values, std::string_view separator, const MatchBlock& block) {
  const Buffer<uint8_t> missing = missing_flags(values);
  const Column texts = to_text(values);
  const std::vector<std::string_view> cells = text_cells(texts);
  std::vector<std::string> joined(block.rows());
  std::vector<std::string_view> results(block.rows());
  for (size_t i = 0; i < block.rows(); ++i) {
    bool has_value = false;
    for (size_t row = block.begins[i]; row < block.ends[i]; ++row) {
      if (missing[row]) continue;
      if (std::exchange(has_value, true)) joined[i] += separator;
      joined[i] += cells[row];
    }
    if (has_value) results[i] = joined[i];
  }
  return make_text_column("", make_type("U"), results);
}

// Parts that overlap are merged, in order of their starts, and the lengths of what is left are summed. The
// merging compares keys and the sum is an aggregate like any other, so this knows no type.
Column covered_lengths(const CallSite& site, const Column& starts, const Column& ends,
                       const MatchBlock& block) {
  const size_t parts = starts.size();
  const Table both[] = {{{starts}, parts}, {{ends}, parts}};
  const ValueKeys keys(concatenate(both).columns[0], false);
  const auto start_of = [&](Row part) { return keys.keys[part]; };
  const auto end_of = [&](Row part) { return keys.keys[parts + part]; };

  std::vector<Row> own, first_parts, last_parts;
  std::vector<uint32_t> stretch_starts{0};
  for (size_t i = 0; i < block.rows(); ++i) {
    own.clear();
    for (Row part = block.begins[i]; part < block.ends[i]; ++part) {
      if (start_of(part) != keys.largest) own.push_back(part);
    }
    std::ranges::sort(own, {}, start_of);
    for (const Row part : own) {
      if (part == own.front() || start_of(part) > end_of(last_parts.back())) {
        first_parts.push_back(part);
        last_parts.push_back(part);
      } else if (end_of(part) > end_of(last_parts.back())) {
        last_parts.back() = part;
      }
    }
    stretch_starts.push_back(first_parts.size());
  }
  Table merged{{take(starts, first_parts), take(ends, last_parts)}, first_parts.size()};
  merged.columns[0].name = "start";
  merged.columns[1].name = "end";
  const Expr length =
      Expr::call(syntax::kSubtract, {Expr::column(Side::right, "end"), Expr::column(Side::right, "start")});
  return aggregate_stretches(*find_aggregate_function("sum"), site, {evaluate(length, Side::right, merged)},
                             stretch_starts);
}

}  // namespace

std::unique_ptr<Result> list(Call& call) {
  const Column values = call.argument->type().labels ? decode_dictionary(*call.argument) : *call.argument;
  return std::make_unique<WholeResult>([values](const MatchBlock& block) { return lists_of(values, block); });
}

std::unique_ptr<Result> string_agg(Call& call, std::string_view separator) {
  return std::make_unique<WholeResult>(
      [values = *call.argument, separator = std::string(separator)](const MatchBlock& block) {
        return joined_texts(values, separator, block);
      });
}

std::vector<Expr> shared_part(const IntervalExpr& first, const IntervalExpr& second) {
  std::vector<Expr> starts_before_ends;
  for (const Expr& start : {first.start, second.start}) {
    for (const Expr& end : {first.end, second.end})
      starts_before_ends.push_back(Expr::compare(start, Op::lt, end));
  }
  const Expr start = Expr::call("greatest", {first.start, second.start}),
             end = Expr::call("least", {first.end, second.end});
  // The least and the greatest of the two ends are those ends again, but in the same type.
  const auto if_shared = [&](std::string_view which) {
    return Expr::call("if", {Expr::all_of(starts_before_ends), Expr::call(which, {start, end}),
                             Expr::literal({Literal::Form::null})});
  };
  return {if_shared("least"), if_shared("greatest")};
}

std::unique_ptr<Result> covered(Call& call) {
  return std::make_unique<WholeResult>(
      [site = call.site, starts = *call.argument, ends = call.further[0]](const MatchBlock& block) {
        return covered_lengths(site, starts, ends, block);
      });
}

}  // namespace condjoin
