#include "io/parse_cells.hpp"

#include "base/error.hpp"
#include "base/quote.hpp"
#include "io/text_blocks.hpp"

namespace condjoin {
namespace {

constexpr int kFloatDigits = 15;

// The reading that the evidence alone allows, if there is exactly one.
std::optional<size_t> shown_by(const Evidence& evidence) {
  if (evidence.only[0].empty() == evidence.only[1].empty()) return {};
  return evidence.only[0].empty() ? 1 : 0;
}

size_t settle(const Evidence& own, const Evidence& file, const std::optional<size_t>& usual,
              std::string_view column, std::string_view doubt, std::string_view fix) {
  if (const auto shown = shown_by(own)) return *shown;
  if (!own.only[0].empty()) {
    fail(ErrorKind::value, "cell-ambiguous", "The cells {} and {} in {} disagree on {}. Spell them alike.",
         quote(own.only[0]), quote(own.only[1]), column, doubt);
  }
  if (own.either.empty()) return 0;
  if (const auto shown = shown_by(file)) return *shown;
  if (usual) return *usual;
  fail(ErrorKind::value, "cell-ambiguous",
       "The cell {} in {} does not show {}, and no other cell does. Set {}.", quote(own.either), column,
       doubt, fix);
}

DecimalMark choose_mark(const ColumnProfile& profile, const FileSpelling& file, std::string_view column) {
  if (file.mark) return *file.mark;
  // Spreadsheets separate by semicolons where the comma is the decimal mark.
  const bool has_comma = profile.marks.either.find(',') != std::string::npos;
  std::optional<size_t> usual = has_comma;
  if (has_comma != (file.delimiter == ';')) usual.reset();
  return static_cast<DecimalMark>(settle(profile.marks, file.marks, usual, column,
                                         "which mark is the decimal one",
                                         "`decimal` (--decimal) to point or comma"));
}

DayOrder choose_order(const ColumnProfile& profile, const FileSpelling& file, std::string_view column) {
  if (file.order) return *file.order;
  return static_cast<DayOrder>(settle(profile.orders, file.orders, {}, column,
                                      "whether day or month comes first",
                                      "`dates` (--dates) to day-first or month-first"));
}

std::string number_format(CellType wanted, const ColumnProfile::Digits& digits) {
  const bool is_whole = digits.fraction == 0 && !digits.scientific;
  if (wanted == CellType::integer || (wanted == CellType::number && is_whole && !digits.beyond_int64))
    return "l";
  const bool needs_decimal =
      digits.whole > kFloatDigits && !digits.scientific && digits.whole + digits.fraction <= kMostExactDigits;
  if (wanted == CellType::real || (wanted == CellType::number && !needs_decimal)) return "g";
  return fmt::format("d:{},{}", kMostExactDigits, std::min(digits.fraction, kMostExactDigits));
}

template <class T, class Parse>
Column parse_each(const Column& text, const TypePtr& type, const Parse& parse) {
  Buffer<T> values(text.size());
  Buffer<uint64_t> validity(ceil_div(text.size(), 64), ~uint64_t{0});
  // For each task, the first bad row and whether any is null.
  std::vector<std::pair<size_t, bool>> outcomes(ceil_div(text.size(), kTextTaskRows), {SIZE_MAX, false});
  parallel_ranges(text.size(), kTextTaskRows, [&](size_t begin, size_t end) {
    auto& outcome = outcomes[begin / kTextTaskRows];
    for_each_text_block(text, begin, end, [&](size_t row, auto cells) {
      for (const std::string_view cell : cells) {
        const std::optional<T> value = parse(cell);
        values[row] = value.value_or(T{});
        if (!value) {
          validity[row / 64] &= ~(uint64_t{1} << row % 64);
          outcome = {means_missing(cell) ? outcome.first : std::min(outcome.first, row), true};
        }
        ++row;
      }
    });
  });
  bool has_nulls = false;
  for (const auto& [bad_row, any_null] : outcomes) {
    has_nulls |= any_null;
    if (bad_row == SIZE_MAX) continue;
    std::string_view cell;
    read_text(text, bad_row, 1, &cell);
    throw UnparsableCell{std::string(cell)};
  }
  Chunk chunk{.length = text.size(), .fresh = true};
  chunk.adopt(has_nulls ? std::move(validity) : Buffer<uint64_t>());
  if constexpr (std::is_same_v<T, bool>) {
    chunk.adopt(make_bitmap(values.size(), [&](size_t i) { return values[i]; }));
  } else {
    chunk.adopt(std::move(values));
  }
  return text.with_data(type, {std::move(chunk)});
}

template <class T>
std::optional<T> narrowed(std::optional<Int128> value) {
  return value && *value == static_cast<T>(*value) ? std::optional<T>(*value) : std::nullopt;
}

// In the ticks of a date or timestamp type, unless that would lose something.
std::optional<Int128> moment_ticks(std::string_view cell, const CellFormat& format) {
  const auto moment = read_moment(cell, format.order);
  if (!moment || moment->zoned == format.type->zone.empty()) return {};
  const int64_t tick = format.type->tick_ns;
  if (tick > kNanosecondsInSecond) {
    if (moment->seconds % (tick / kNanosecondsInSecond) != 0 || moment->nanoseconds != 0) return {};
    return moment->seconds / (tick / kNanosecondsInSecond);
  }
  return Int128{moment->seconds} * (kNanosecondsInSecond / tick) + moment->nanoseconds / tick;
}

// `change` edits some cells in place, and returns whatever holds their new text.
template <class Change>
Column rewrite_text(const Column& text, const Change& change) {
  std::vector<Chunk> chunks(std::max<size_t>(1, ceil_div(text.size(), kTextTaskRows)));
  const TypePtr type = make_type("u");
  parallel_tasks(chunks.size(), [&](size_t task, size_t) {
    std::vector<std::string_view> cells(std::min(kTextTaskRows, text.size() - task * kTextTaskRows));
    read_text(text, task * kTextTaskRows, cells.size(), cells.data());
    [[maybe_unused]] const auto holder = change(std::span(cells));
    chunks[task] = make_text_column(text.name, type, cells).chunks().front();
  });
  return text.with_data(type, std::move(chunks));
}

}  // namespace

CellFormat choose_format(CellType wanted, const ColumnProfile& profile, const FileSpelling& file,
                         std::string_view column) {
  if (wanted == CellType::boolean) return {make_type("b")};
  if (wanted == CellType::time) return {make_type("ttn")};
  if (wanted < CellType::moment) {
    const DecimalMark mark = choose_mark(profile, file, column);
    return {make_type(number_format(wanted, profile.digits[static_cast<size_t>(mark)])), mark};
  }
  const bool is_date = wanted == CellType::date || (wanted == CellType::moment && !profile.has_clock);
  const std::string timestamp =
      fmt::format("ts{}:{}", profile.has_nanoseconds ? 'n' : 'u', profile.zoned ? "UTC" : "");
  return {.type = make_type(is_date ? "tdD" : timestamp), .order = choose_order(profile, file, column)};
}

Column parse_cells(const Column& text, const CellFormat& format) {
  const auto scaled = [&](std::string_view cell) {
    const auto number = Number::read(cell, format.mark);
    return number ? number->scaled(format.type->scale) : std::nullopt;
  };
  switch (format.type->kind) {
    case Kind::signed_integer:
      return parse_each<int64_t>(text, format.type, [&](std::string_view cell) {
        const auto plain = read_plain_integer(cell);
        return plain ? plain : narrowed<int64_t>(scaled(cell));
      });
    case Kind::floating:
      return parse_each<double>(text, format.type, [&](std::string_view cell) {
        const auto number = Number::read(cell, format.mark);
        return number ? std::optional(number->to_double()) : std::nullopt;
      });
    case Kind::decimal:
      return parse_each<Int128>(text, format.type, scaled);
    case Kind::boolean:
      return parse_each<bool>(text, format.type, read_boolean);
    case Kind::time:
      return parse_each<int64_t>(text, format.type, read_clock);
    case Kind::date:
      return parse_each<int32_t>(text, format.type, [&](std::string_view cell) {
        return narrowed<int32_t>(moment_ticks(cell, format));
      });
    default:
      return parse_each<int64_t>(text, format.type, [&](std::string_view cell) {
        return narrowed<int64_t>(moment_ticks(cell, format));
      });
  }
}

Column undress_numbers(const Column& text, DecimalMark mark) {
  return rewrite_text(text, [&](std::span<std::string_view> cells) {
    std::vector<Number> numbers;
    numbers.reserve(cells.size());
    for (std::string_view& cell : cells) {
      if (const auto number = Number::read(cell, mark)) cell = numbers.emplace_back(*number).text();
    }
    return numbers;
  });
}

Column compact_text(const Column& column) {
  return column.type().format == "vu" ? rewrite_text(column, [](auto) { return 0; }) : column;
}

}  // namespace condjoin
