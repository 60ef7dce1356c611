#include "io/sheet_cells.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "base/time_text.hpp"
#include "io/text_column_builder.hpp"
#include "io/written_form.hpp"

namespace condjoin {
namespace {

// A spreadsheet keeps 15 digits of a number and 3 of a second's fraction, and believes in 29 February 1900.
constexpr size_t kNumberDigits = 15;
constexpr size_t kFractionDigits = 3;
constexpr std::string_view kFirstDate = "1900-03-01";

// Past this, a float64 of days no longer tells milliseconds apart with room to spare.
constexpr double kLongestDays = 1e6;

bool has_few_digits(std::string_view number) {
  number.remove_prefix(std::min(number.size(), number.find_first_of("123456789")));
  return number.size() - std::ranges::count(number, '.') <= kNumberDigits;
}

bool has_whole_milliseconds(std::string_view text) {
  const size_t point = text.find('.');
  return point == std::string_view::npos ||
         text.find_first_of("123456789", point + 1 + kFractionDigits) == text.npos;
}

// Of a time of day or a duration, without its sign. It is infinite for one that is too long to read.
double days_of(std::string_view text) {
  const std::optional<Duration> duration = read_duration(text);
  if (!duration) return INFINITY;
  const Seconds& length = duration->length;
  const double fraction = static_cast<double>(length.nanoseconds()) / kNanosecondsInSecond;
  return (static_cast<double>(length.whole) + fraction) / kSecondsInDay;
}

// The sheet's type for a value that is spelled as `text`, or `text` if a spreadsheet would change the value.
SheetType if_it_fits(Stored type, std::string_view text) {
  const auto either = [](bool fits, SheetType wanted) { return fits ? wanted : SheetType::text; };
  switch (type) {
    case Stored::boolean:
      return SheetType::boolean;
    case Stored::real:
      return either(text != "NaN" && !text.ends_with("inf"), SheetType::number);
    case Stored::integer:
      return either(has_few_digits(text), SheetType::number);
    case Stored::date:
      return either(text >= kFirstDate, SheetType::date);
    case Stored::timestamp:
      return either(text >= kFirstDate && has_whole_milliseconds(text), SheetType::timestamp);
    case Stored::time:
      return either(has_whole_milliseconds(text), SheetType::time);
    case Stored::duration:
      return either(!text.starts_with('-') && has_whole_milliseconds(text) && days_of(text) < kLongestDays,
                    SheetType::duration);
    default:
      return SheetType::text;
  }
}

// What a workbook would store the values of a typed column as. A decimal's digits count as an integer's do.
Stored stored_as(const Type& type) {
  switch (type.kind) {
    case Kind::boolean:
      return Stored::boolean;
    case Kind::signed_integer:
    case Kind::unsigned_integer:
    case Kind::decimal:
      return Stored::integer;
    case Kind::floating:
      return Stored::real;
    case Kind::date:
      return Stored::date;
    case Kind::timestamp:
      return type.zone.empty() ? Stored::timestamp : Stored::string;
    case Kind::time:
      return Stored::time;
    case Kind::duration:
      return Stored::duration;
    default:
      return Stored::string;
  }
}

template <class TypeOf>
Column pair_with_types(const Column& text, const TypeOf& type_of) {
  const std::vector<std::string_view> cells = text_cells(text);
  Buffer<SheetType> types(cells.size(), SheetType::text);
  TextColumnBuilder spellings;
  for (size_t i = 0; i < cells.size(); ++i) {
    if (!cells[i].data()) {
      spellings.add_null();
      continue;
    }
    types[i] = if_it_fits(type_of(cells[i]), cells[i]);
    if (types[i] == SheetType::time || types[i] == SheetType::duration) {
      spellings.text() += fmt::to_string(days_of(cells[i]));
    } else {
      spellings.text() += cells[i];
    }
    spellings.end_cell();
  }
  const Column type_column = make_column("type", make_type("c"), std::move(types));
  Type pair = Type::parse("+s");
  pair.children = {{"type", type_column.type_ptr()}, {"text", TextColumnBuilder::type()}};
  const Chunk pairs{.length = cells.size(),
                    .buffers = {nullptr},
                    .children = {type_column.chunks()[0], spellings.finish()}};
  return text.with_data(std::make_shared<Type>(std::move(pair)), {pairs});
}

}  // namespace

Column sheet_cells(const Column& column) {
  const Stored type = stored_as(column.type().values());
  return pair_with_types(written_text(column), [&](std::string_view) { return type; });
}

Column sheet_cells(const Column& text, const StoredTypes& stored) {
  return pair_with_types(text, [&](std::string_view cell) { return stored.of(cell); });
}

}  // namespace condjoin
