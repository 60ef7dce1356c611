#include "jobs/key_group.hpp"

#include <algorithm>

#include "base/error.hpp"
#include "base/quote.hpp"
#include "io/cell_edits.hpp"
#include "io/cell_spelling.hpp"

namespace condjoin {
namespace {

std::optional<CellKind> kind_of_values(const Type& type) {
  if (is_number(type.values().kind)) return CellKind::number;
  switch (type.values().kind) {
    case Kind::boolean:
      return CellKind::boolean;
    case Kind::date:
    case Kind::timestamp:
      return CellKind::moment;
    case Kind::time:
    case Kind::duration:
      return CellKind::clock;
    default:
      return std::nullopt;
  }
}

// The type that leaves the rest to the cells.
CellType open_type_of(CellKind kind) {
  switch (kind) {
    case CellKind::moment:
      return CellType::moment;
    case CellKind::clock:
      return CellType::time;
    case CellKind::address:
      return CellType::address;
    case CellKind::boolean:
      return CellType::boolean;
    default:
      return CellType::number;
  }
}

// Integers of the length of 20240131, perhaps with minutes or seconds.
bool may_be_compact_dates(const ColumnProfile& profile) {
  const int digits = profile.numbers.longest_integer;
  return profile.kind() == CellKind::number && !profile.numbers.has_others &&
         (digits == 8 || digits == 12 || digits == 14);
}

bool is_mostly_date_codes(const ColumnProfile& profile) {
  return profile.moments.codes * 2 > profile.present();
}

// Such as "12 kg", "1.5M" or "$5k", as against a code such as "10B" or "3.2.1".
bool looks_like_quantity(std::string_view cell) {
  cell = trim_spaces(cell);
  const size_t end = std::min(cell.find_first_not_of("0123456789.,+-"), cell.size());
  const std::string_view number = cell.substr(0, end), unit = cell.substr(end);
  if (number.empty()) return begins_like_number(cell);
  const bool is_number = Amount::read(number, DecimalMark::point) || Amount::read(number, DecimalMark::comma);
  const bool is_code_letter = unit.size() == 1 && read_plain_integer(number) && unit != "k" && unit != "K";
  return is_number && !is_code_letter;
}

}  // namespace

KeyGroup::KeyGroup(const Sources& sources, std::vector<Key> keys, Company company, bool nulls_equal,
                   const Table& right)
    : sources_(sources),
      keys_(std::move(keys)),
      company_(std::move(company)),
      most_use_(std::ranges::max(keys_, {}, &Key::use).use),
      constants_(company_.strings, most_use_ >= Use::ordered),
      is_text_(constants_.has_word || company_.has_text_function),
      missing_words_matter_(nulls_equal || most_use_ != Use::equated) {
  for (Key& key : keys_) {
    is_text_ |= key.asked == CellType::text;
    key.keeps_own_words = constants_.has_word;
    // Under plain equality, a left NA can only match a right one.
    if (!missing_words_matter_ && key.side == Side::right && sources_.is_text(key.column))
      missing_words_matter_ = has_missing_words(right.column(key.column.name, table_name(Side::right)));
  }
}

bool KeyGroup::wants_parsing() const {
  if (is_text_) return false;
  const bool is_ordered = most_use_ >= Use::ordered || constants_.has_date || constants_.has_time_of_day;
  return std::ranges::any_of(keys_, [&](const Key& key) {
    // Strings of Parquet and Arrow files are meant as strings, and are ordered by their bytes.
    return key.use >= Use::computed || key.asked || kind_of_values(key.column.type()) ||
           (is_ordered && sources_.is_loose_text(key.column));
  });
}

bool KeyGroup::needs_profile(const Key& key) const {
  if (!sources_.is_text(key.column) || key.asked == CellType::text) return false;
  if (key.asked || wants_parsing()) return true;
  if (!sources_.is_loose_text(key.column)) return false;
  return is_text_ ? key.use >= Use::ordered : missing_words_matter_;
}

std::vector<Column> KeyGroup::columns_to_survey() const {
  std::vector<Column> columns;
  for (const Key& key : keys_) {
    if (needs_profile(key)) columns.push_back(key.column);
  }
  return columns;
}

// Nothing for words, and for a column without values.
std::optional<CellKind> KeyGroup::own_kind(const Key& key) const {
  if (!sources_.is_text(key.column)) return kind_of_values(key.column.type());
  const CellKind kind = key.asked ? kind_read_by(*key.asked) : key.profile.kind();
  if (kind != CellKind::text && kind != CellKind::none) return kind;
  if (!key.asked && is_mostly_date_codes(key.profile) && sources_.has_day_order(key.column))
    return CellKind::moment;
  return std::nullopt;
}

// What a column is read as if its own cells do not say.
std::optional<CellKind> KeyGroup::common_kind() const {
  std::optional<CellKind> first;
  bool has_dates = false, may_have_dates = false;
  for (const Key& key : keys_) {
    const std::optional<CellKind> kind = own_kind(key);
    if (!first) first = kind;
    has_dates |= kind == CellKind::moment;
    may_have_dates |= may_be_compact_dates(key.profile) || is_mostly_date_codes(key.profile) ||
                      key.profile.kind() == CellKind::none;
  }
  if (has_dates || company_.has_date_function || (constants_.has_date && may_have_dates))
    return CellKind::moment;
  if (first) return first;
  if (constants_.has_time_of_day && may_have_dates) return CellKind::clock;
  return most_use_ >= Use::computed ? std::optional(CellKind::number) : std::nullopt;
}

void KeyGroup::choose_format_of(Key& key, std::optional<CellKind> common) const {
  std::optional<CellKind> kind = own_kind(key);
  // Without arithmetic, numbers cannot meet dates. They are read as dates, so that an error names the cell.
  const bool must_be_dates = common == CellKind::moment && kind == CellKind::number &&
                             (most_use_ <= Use::ordered || may_be_compact_dates(key.profile));
  if (!kind || must_be_dates) kind = common;
  if (key.asked) {
    key.format = sources_.format(key.column, *key.asked);
  } else if (kind && key.profile.present() == 0 && key.profile.infinities == 0) {
    key.format = {make_type("n")};
  } else if (kind) {
    key.format = sources_.format(key.column, open_type_of(*kind));
  }
}

void KeyGroup::decide() {
  for (Key& key : keys_) {
    if (needs_profile(key)) key.profile = sources_.profile(key.column);
  }
  const bool parses = wants_parsing();
  const std::optional<CellKind> common = parses ? common_kind() : std::nullopt;
  for (Key& key : keys_) {
    if (!needs_profile(key)) continue;
    if (parses || key.asked) choose_format_of(key, common);
    const ColumnProfile& cells = key.profile;
    key.drops_missing_words = !key.format && !is_text_ && cells.count(CellKind::none) > 0 &&
                              cells.present() > 0 && cells.count(CellKind::text) == 0;
  }
  fit_formats(keys_, company_, constants_);
  if (std::ranges::none_of(keys_, [](const Key& key) { return key.asked == CellType::text; }))
    check_order_as_text();
}

// Text is ordered by its bytes. That is wrong for what is really numbers or dates in a spelling that is not
// read, and such text shows itself by starting with digits and differing in width.
void KeyGroup::check_order_as_text() {
  ColumnProfile all;
  const Key* shown = nullptr;
  for (const Key& key : keys_) {
    if (key.format || key.use < Use::ordered || !needs_profile(key)) continue;
    all.merge(key.profile);
    if (!shown || (shown->profile.number_like == 0 && key.profile.number_like > 0)) shown = &key;
  }
  if (!shown) return;
  const std::string& name = shown->column.name;
  const std::string place = sources_.describe(shown->column);
  const std::string& example = shown->profile.first_text.empty() ? all.first_text : shown->profile.first_text;
  if (all.moments.codes > 0 && all.moments.codes == all.count(CellKind::text)) {
    fail(ErrorKind::value, "cell-ambiguous",
         "Cells such as {} in {} may be dates or codes. If they are dates, say so with `types` (--type "
         "{}=date). Codes are ordered letter by letter under the type text.",
         quote(example), place, name);
  }
  const bool are_numbers = all.kind() == CellKind::number;
  if (are_numbers) {
    for (const std::string& constant : company_.strings) all.add_cell(constant);
  }
  // Dates with the year last never sort as text, whatever their widths.
  const bool are_unsorted_dates = all.kind() == CellKind::moment && all.moments.has_year_last;
  if (are_unsorted_dates || (all.number_like * 2 > all.present() && all.least_width != all.most_width)) {
    if (all.kind() != CellKind::text) {
      fail(ErrorKind::value, "cell-ambiguous",
           "The values of {} are compared with text, so they would be ordered as text, where 10 comes before "
           "9. Write a number without quotes, and a date as '2024-01-31'.",
           place);
    }
    const std::string for_codes =
        fmt::format(" If they are codes, say so with `types` (--type {}=text).", name);
    fail(ErrorKind::value, "cell-ambiguous",
         "Cells such as {} in {} are neither numbers nor dates, and as text 10 would come before 9. Write "
         "them as plain numbers or dates, without units.{}",
         quote(example), place, looks_like_quantity(example) ? "" : for_codes);
  }
  const bool has_digits = all.count(CellKind::number) + all.count(CellKind::moment) > 0 ||
                          example.find_first_of("0123456789") != std::string::npos;
  if (is_text_ || !has_digits) return;
  warning_ = {
      "ordered-as-text",
      fmt::format("Column {} is ordered as text, where 10 comes before 9, because cells such as {} are "
                  "neither numbers nor dates. If that is meant, say so with `types` (--type {}=text).",
                  quote(name), quote(example), name)};
}

}  // namespace condjoin
