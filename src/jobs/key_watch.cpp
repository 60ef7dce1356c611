#include "jobs/key_watch.hpp"

#include <algorithm>

#include "base/error.hpp"
#include "base/quote.hpp"
#include "expr/tree.hpp"
#include "io/cell_spelling.hpp"
#include "io/column_profile.hpp"
#include "io/parse_cells.hpp"
#include "io/text_blocks.hpp"
#include "kernels/gather.hpp"

namespace condjoin {
namespace {

// The same for all spellings of a value. It only serves a warning, so it settles doubt by guessing.
std::optional<std::string> value_identity(std::string_view cell) {
  cell = trim_spaces(cell);
  if (const auto written = WrittenMoment::read(cell); written && !written->may_be_code) {
    for (const DayOrder order : {DayOrder::day_first, DayOrder::month_first}) {
      if (const auto moment = written->resolve(order, kUsualFirstYear))
        return fmt::format("{}s{}", moment->seconds(), moment->local.nanoseconds());
    }
  }
  if (const auto time = read_time_of_day(cell)) return fmt::format("{}t{}", time->whole, time->nanoseconds());
  if (const auto address = Address::read(cell)) return fmt::format("a{}", address->bits);
  std::optional<Amount> amount = Amount::read(cell, DecimalMark::point);
  if (!amount) amount = Amount::read(cell, DecimalMark::comma);
  if (!amount) return std::nullopt;
  const NumberText number = amount->number();
  if (const auto exact = number.whole.size() > kDigitsOfFloat64 ? number.scaled(0) : std::nullopt)
    return fmt::format("{}", *exact);
  // Adding zero turns -0 into 0.
  return fmt::format("{}", parse_number(amount->text()).value_or(0) + 0.0);
}

// The id in `table` of each cell.
Buffer<uint32_t> find_all(const TextTable& table, const Column& text) {
  Buffer<uint32_t> ids(text.size());
  const TextTable::Finder finder(table, text);
  parallel_ranges(text.size(), kTextTaskRows,
                  [&](size_t begin, size_t end) { finder.find(begin, end - begin, &ids[begin]); });
  return ids;
}

// A column as a condition names it.
std::string in_condition(Side side, const Column& column) { return Expr::column(side, column.name).text(); }

}  // namespace

SpellingWatch::SpellingWatch(const Column& right) {
  for_each_text_block(right, 0, right.size(), [&](size_t, auto cells) {
    check_interrupt();
    for (const std::string_view cell : cells) {
      const std::optional<std::string> value = value_identity(cell);
      if (!value) continue;
      std::string& spelling = spellings_.try_emplace(*value, cell).first->second;
      if (spelling != cell) spelling.clear();
    }
  });
}

std::optional<Warning> SpellingWatch::check(const Column& left) const {
  struct FirstTwin {
    const SpellingWatch* watch;
    std::string cell;

    void add_cell(std::string_view text) {
      const std::optional<std::string> value = cell.empty() ? value_identity(text) : std::nullopt;
      if (!value) return;
      const auto found = watch->spellings_.find(*value);
      if (found != watch->spellings_.end() && found->second != text) cell = text;
    }
    void merge(const FirstTwin& later) {
      if (cell.empty()) cell = later.cell;
    }
  };
  FirstTwin twin{this};
  summarize_text(left, twin, twin);
  if (twin.cell.empty()) return std::nullopt;
  return Warning{
      "keys-matched-as-text",
      fmt::format("Column {} was compared as text. As numbers or dates, more rows would be equal: the "
                  "right side spells {} in another way. Choose with `types` (--type {}=number, =date "
                  "or =text).",
                  quote(left.name), quote(twin.cell), left.name)};
}

void NearMatchWatch::Traits::add_cell(std::string_view cell) {
  has_trimmings |= trim_spaces(cell).size() != cell.size() || cell.ends_with('.');
  if (has_upper && has_lower) return;
  for (const char c : cell) {
    const bool is_beyond_ascii = static_cast<unsigned char>(c) > 127;
    has_upper |= (c >= 'A' && c <= 'Z') || is_beyond_ascii;
    has_lower |= (c >= 'a' && c <= 'z') || is_beyond_ascii;
  }
}

void NearMatchWatch::Traits::merge(const Traits& later) {
  has_trimmings |= later.has_trimmings;
  has_upper |= later.has_upper;
  has_lower |= later.has_lower;
}

NearMatchWatch::NearMatchWatch(Column right) : right_(std::move(right)) {
  summarize_text(right_, Traits{}, right_traits_);
}

std::optional<Warning> NearMatchWatch::check(const Column& left) {
  Traits traits;
  summarize_text(left, Traits{}, traits);
  const bool cases_may_differ =
      (traits.has_upper && right_traits_.has_lower) || (traits.has_lower && right_traits_.has_upper);
  if (!traits.has_trimmings && !right_traits_.has_trimmings && !cases_may_differ) return std::nullopt;

  if (!exact_) exact_.emplace(right_, nullptr);
  const Buffer<uint32_t> ids = find_all(*exact_, left);
  const Buffer<Row> absent = rows_where(left.size(), [&](size_t row) { return ids[row] == kAbsentId; });
  if (absent.empty()) return std::nullopt;
  const Column unmatched = take(left, absent);

  if (!folded_) {
    folded_ids_.resize(right_.size());
    folded_.emplace(fold_text(right_), folded_ids_.data());
  }
  const Buffer<uint32_t> near = find_all(*folded_, fold_text(unmatched));
  const uint32_t* const found = std::ranges::find_if(near, [](uint32_t id) { return id != kAbsentId; });
  if (found == near.end()) return std::nullopt;

  const std::string_view cell = text_cell(unmatched, found - near.begin());
  const std::string_view twin =
      text_cell(right_, std::ranges::find(folded_ids_, *found) - folded_ids_.begin());
  if (lowercase(trim_spaces(cell)) != lowercase(trim_spaces(twin))) {
    return Warning{
        "keys-nearly-match",
        fmt::format("The key {} in column {} has no match, but looks like {} on the right. Spell them alike.",
                    quote(cell), quote(left.name), quote(twin))};
  }
  const bool differ_in_case = trim_spaces(cell) != trim_spaces(twin);
  const auto cleaned = [&](const std::string& column) {
    return differ_in_case ? fmt::format("lower(trim({}))", column) : fmt::format("trim({})", column);
  };
  return Warning{
      "keys-nearly-match",
      fmt::format("The key {} in column {} has no match, but differs only in {} from {} on the right. "
                  "Correct the cells, or join on {} == {}.",
                  quote(cell), quote(left.name), differ_in_case ? "letter case" : "spaces", quote(twin),
                  cleaned(in_condition(Side::left, left)), cleaned(in_condition(Side::right, right_)))};
}

}  // namespace condjoin
