#include "expr/list_audit.hpp"

#include <cmath>
#include <unordered_map>

#include "arrow/read.hpp"
#include "base/error.hpp"
#include "base/number_text.hpp"
#include "base/parallel.hpp"
#include "base/quote.hpp"
#include "kernels/dictionary.hpp"
#include "kernels/gather.hpp"
#include "kernels/text_form.hpp"

namespace condjoin {
namespace {

constexpr size_t kSampleSize = 256;
constexpr size_t kShownIdentifiers = 5;
using Texts = std::vector<std::string>;

// Adds text forms from all over the column, until the sample is full.
void add_sample(const Column& column, Texts& sample) {
  if (!has_text_form(column.type())) return;
  std::vector<Row> rows(std::min(kSampleSize - sample.size(), column.size()));
  if (rows.empty()) return;
  for (size_t i = 0; i < rows.size(); ++i) rows[i] = i * column.size() / rows.size();
  const Column text = to_text(take(column, rows));
  for (const std::string_view cell : text_cells(text)) {
    if (cell.data()) sample.emplace_back(cell);
  }
}

std::string trimmed(std::string_view text) {
  constexpr std::string_view kSpaces = " \t\r\n";
  text.remove_prefix(std::min(text.find_first_not_of(kSpaces), text.size()));
  return std::string(text.substr(0, text.find_last_not_of(kSpaces) + 1));
}

std::string respelled(std::string_view text) {
  const std::optional<double> number = parse_number(text);
  // Longer numbers would be called equal because they round alike.
  return number && text.size() <= 16 ? fmt::format("{}", *number) : std::string(text);
}

bool is_padded(std::string_view text) { return trimmed(text).size() != text.size(); }
bool has_lower_case(std::string_view text) {
  return std::ranges::any_of(text, [](char c) { return c >= 'a' && c <= 'z'; });
}
bool is_fraction(std::string_view text) { return text.find('.') != std::string_view::npos; }
bool has_leading_zero(std::string_view text) { return text.size() > 1 && text[0] == '0' && text[1] != '.'; }

std::string explain(std::string_view cause, std::string_view member, std::string_view cell) {
  return fmt::format(" Likely cause: {}. The list has {}, and the column has {}. Write them alike.", cause,
                     quote(member), quote(cell));
}

// The strongest sign is a member and a cell that differ in one way only. Samples of long columns seldom hold
// such a pair, so the next is a trait that one side has throughout and the other lacks.
std::string likely_cause(const Texts& members, const Texts& cells) {
  constexpr const char *kSpaces = "spaces around the text", *kCase = "letter case",
                       *kNumbers = "how numbers are written";
  if (members.empty() || cells.empty()) return "";
  for (const auto& [cause, normal] :
       {std::pair{kSpaces, &trimmed}, {kCase, &lowercase}, {kNumbers, &respelled}}) {
    std::unordered_map<std::string, std::string_view> by_form;
    for (const std::string& member : members) by_form.emplace(normal(member), member);
    for (const std::string& cell : cells) {
      if (const auto near = by_form.find(normal(cell)); near != by_form.end())
        return explain(cause, near->second, cell);
    }
  }
  const auto divides = [&](auto trait) {
    using std::ranges::all_of, std::ranges::none_of;
    return (all_of(members, trait) && none_of(cells, trait)) ||
           (none_of(members, trait) && all_of(cells, trait));
  };
  const std::string &member = members.front(), &cell = cells.front();
  if (divides(is_padded)) return explain(kSpaces, member, cell);
  if (divides(has_lower_case) && lowercase(member.substr(0, 2)) == lowercase(cell.substr(0, 2)))
    return explain(kCase, member, cell);
  if (parse_number(member) && parse_number(cell) && (divides(is_fraction) || divides(has_leading_zero)))
    return explain(kNumbers, member, cell);
  return fmt::format(" The list has {}, and the column has {}. Check that it is the right column.",
                     quote(member), quote(cell));
}

// The text forms of the cells, with repeats of a typed value written once.
Column distinct_text(const Column& cells) {
  if (cells.type().values().kind == Kind::string) return cells;
  const Column plain = cells.type().labels ? decode_dictionary(cells) : cells;
  if (plain.type().layout != Layout::fixed) return to_text(plain);
  const TextTable distinct(plain, nullptr);
  const size_t width = plain.type().width;
  Buffer<char> values(distinct.size() * width);
  for (size_t id = 0; id < distinct.size(); ++id) distinct.value(id).copy(&values[id * width], width);
  return to_text(make_column("", plain.type_ptr(), std::move(values)));
}

}  // namespace

ListAudit::ListAudit(const KeySet& keys, bool counts_identifiers)
    : keys_(&keys), seen_(counts_identifiers ? keys.size() : 0) {}

void ListAudit::observe(const Column& column, const RowMask& matched) {
  column_name_ = column.name;
  rows_ += column.size();
  const bool matches = std::ranges::any_of(matched, std::identity());
  any_match_ |= matches;
  if (!any_match_) add_sample(column, sample_);
  if (matches && std::ranges::find(seen_, 0) != seen_.end()) mark_seen(take_where(column, matched));
}

void ListAudit::mark_seen(const Column& cells) {
  const Column text = distinct_text(cells);
  const TextTable::Finder finder(keys_->distinct(), text);
  Buffer<uint32_t> ids(text.size());
  parallel_ranges(text.size(), kLightGrain,
                  [&](size_t begin, size_t end) { finder.find(begin, end - begin, &ids[begin]); });
  for (const uint32_t id : ids) {
    if (id < seen_.size()) seen_[id] = 1;
  }
}

ListReport ListAudit::report() const {
  ListReport report{.identifiers = seen_.size()};
  for (size_t id = 0; id < seen_.size(); ++id) {
    if (!seen_[id] && ++report.never_seen <= kShownIdentifiers)
      report.first_never_seen.emplace_back(keys_->distinct().value(id));
  }
  if (keys_->values().size() == 0) {
    report.warning = {"comparison-membership-empty",
                      "The list is empty, so it matches no row. Check what produced it."};
  } else if (!any_match_ && rows_ > 0) {
    Texts members;
    if (keys_->is_text()) add_sample(keys_->values(), members);
    report.warning = {"membership-no-match", fmt::format("No cell of column '{}' is in the list.{}",
                                                         column_name_, likely_cause(members, sample_))};
  }
  return report;
}

}  // namespace condjoin
