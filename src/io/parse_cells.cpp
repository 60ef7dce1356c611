#include "io/parse_cells.hpp"

#include <boost/locale/utf.hpp>

#include <cmath>

#include "base/error.hpp"
#include "io/cell_spelling.hpp"
#include "io/text_blocks.hpp"

namespace condjoin {
namespace {

// A decimal of 256 bits that is not negative and fits 128.
struct Decimal256 {
  UInt128 low = 0;
  UInt128 high = 0;
};

template <class T>
std::optional<T> narrowed(std::optional<Int128> value) {
  return value && *value == static_cast<T>(*value) ? std::optional<T>(*value) : std::nullopt;
}

// The value of each cell under one format, or nothing. Exact values are counted in the type's own unit.
class CellReader {
 public:
  explicit CellReader(const CellFormat& format) : format_(format), type_(*format.type) {}

  std::optional<Int128> exact_number(std::string_view cell) const {
    if (format_.mark == DecimalMark::point) {
      if (const auto plain = NumberText::read(cell)) return plain->scaled(type_.scale);
    }
    const std::optional<Amount> amount = Amount::read(cell, format_.mark);
    return amount ? amount->number().scaled(type_.scale) : open_end(cell);
  }

  std::optional<double> real_number(std::string_view cell) const {
    double value = 0;
    // parse_number reads "nan" too, which is missing here.
    if (format_.mark == DecimalMark::point && parse_number(cell, value) && !std::isnan(value)) return value;
    if (const auto amount = Amount::read(cell, format_.mark)) return parse_number(amount->text());
    const std::optional<int> sign = read_infinity(cell);
    return sign ? std::optional(*sign * HUGE_VAL) : std::nullopt;
  }

  std::optional<Int128> moment(std::string_view cell) const {
    const auto written = WrittenMoment::read(trim_spaces(cell));
    if (!written) return open_end(cell);
    const std::optional<Moment> moment = written->resolve(format_.order, format_.first_year);
    if (!moment || moment->offset.has_value() == type_.zone.empty()) return std::nullopt;
    if (type_.kind != Kind::date) return ticks(moment->seconds(), moment->local.nanoseconds());
    if (moment->seconds() % kSecondsInDay != 0 || moment->local.nanoseconds() != 0) return std::nullopt;
    return moment->seconds() / kSecondsInDay;
  }

  // A time of day is the duration since midnight.
  std::optional<Int128> clock(std::string_view cell) const {
    const std::string_view text = trim_spaces(cell);
    if (const auto time = read_time_of_day(text)) return ticks(time->whole, time->nanoseconds());
    const std::optional<Duration> duration = read_duration(text);
    if (!duration) return open_end(cell);
    const Int128 size = ticks(duration->length.whole, duration->length.nanoseconds());
    return duration->negative ? -size : size;
  }

 private:
  Int128 ticks(int64_t seconds, int64_t nanoseconds) const {
    return Int128{seconds} * (kNanosecondsInSecond / type_.tick_ns) + nanoseconds / type_.tick_ns;
  }

  std::optional<Int128> open_end(std::string_view cell) const {
    const std::optional<int> sign = format_.open_end ? read_infinity(cell) : std::nullopt;
    return sign ? std::optional(*sign * format_.open_end.value_or(0)) : std::nullopt;
  }

  const CellFormat& format_;
  const Type& type_;
};

// Builds the typed column in parallel. A cell for which `parse` gives nothing becomes null.
template <class T, class Parse>
Column parse_each(const Column& text, const TypePtr& type, OnUnparsable on_unparsable, const Parse& parse) {
  struct Outcome {
    bool has_nulls = false;
    size_t first_unparsable = SIZE_MAX;
  };
  // Tasks start at multiples of 64 rows, so no two threads write one word of `validity`.
  static_assert(kTextTaskRows % 64 == 0);
  Buffer<T> values(text.size());
  Buffer<uint64_t> validity(ceil_div(text.size(), 64), ~uint64_t{0});
  std::vector<Outcome> outcomes(ceil_div(text.size(), kTextTaskRows));
  parallel_ranges(text.size(), kTextTaskRows, [&](size_t begin, size_t end) {
    Outcome& outcome = outcomes[begin / kTextTaskRows];
    for_each_text_block(text, begin, end, [&](size_t row, auto cells) {
      for (const std::string_view cell : cells) {
        if (const std::optional<T> value = parse(cell)) {
          values[row] = *value;
        } else {
          values[row] = T{};
          validity[row / 64] &= ~(uint64_t{1} << row % 64);
          outcome.has_nulls = true;
          if (!means_missing(cell)) outcome.first_unparsable = std::min(outcome.first_unparsable, row);
        }
        ++row;
      }
    });
  });
  bool has_nulls = false;
  for (const Outcome& outcome : outcomes) {
    has_nulls |= outcome.has_nulls;
    if (outcome.first_unparsable == SIZE_MAX || on_unparsable == OnUnparsable::give_null) continue;
    throw UnparsableCell{std::string(text_cell(text, outcome.first_unparsable))};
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

Column parse_addresses(const Column& text, const TypePtr& type, OnUnparsable on_unparsable) {
  if (type->kind == Kind::decimal) {
    return parse_each<Decimal256>(text, type, on_unparsable, [](std::string_view cell) {
      const std::optional<Address> address = Address::read(cell);
      return address ? std::optional(Decimal256{.low = address->bits}) : std::nullopt;
    });
  }
  return parse_each<int64_t>(text, type, on_unparsable, [](std::string_view cell) {
    const std::optional<Address> address = Address::read(cell);
    return address && address->is_ipv4() ? std::optional<int64_t>(address->ipv4()) : std::nullopt;
  });
}

std::string folded_cell(std::string_view cell) {
  // The full-width forms U+FF01 to U+FF5E stand for the ASCII characters from ! on, in the same order.
  constexpr char32_t kFirstWide = 0xFF01, kLastWide = 0xFF5E;
  namespace utf = boost::locale::utf;
  cell = trim_spaces(cell);
  if (cell.ends_with('.')) cell.remove_suffix(1);
  std::string narrow;
  for (const char* at = cell.begin(); at != cell.end();) {
    const char* start = at;
    const utf::code_point letter = utf::utf_traits<char>::decode(at, cell.end());
    if (letter >= kFirstWide && letter <= kLastWide) {
      narrow += static_cast<char>('!' + (letter - kFirstWide));
    } else {
      narrow.append(start, at);
    }
  }
  return lowercase(narrow);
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

Column parse_cells(const Column& text, const CellFormat& format, OnUnparsable on_unparsable) {
  if (format.is_address) return parse_addresses(text, format.type, on_unparsable);
  const CellReader read(format);
  const auto each = [&](const auto& parse) {
    using Value = typename decltype(parse(""))::value_type;
    return parse_each<Value>(text, format.type, on_unparsable, parse);
  };
  switch (format.type->kind) {
    case Kind::signed_integer:
      // Passing on an optional whole would take it through memory, which costs more than the parsing.
      return each([&](std::string_view cell) -> std::optional<int64_t> {
        if (const std::optional<int64_t> plain = read_plain_integer(cell)) return *plain;
        if (const auto other = narrowed<int64_t>(read.exact_number(cell))) return *other;
        return std::nullopt;
      });
    case Kind::decimal:
      return each([&](std::string_view cell) { return read.exact_number(cell); });
    case Kind::floating:
      if (format.type->width == sizeof(float))
        return each([&](std::string_view cell) { return std::optional<float>(read.real_number(cell)); });
      return each([&](std::string_view cell) { return read.real_number(cell); });
    case Kind::boolean:
      return each([](std::string_view cell) { return read_boolean(cell); });
    case Kind::time:
    case Kind::duration:
      return each([&](std::string_view cell) { return narrowed<int64_t>(read.clock(cell)); });
    case Kind::date:
      return each([&](std::string_view cell) { return narrowed<int32_t>(read.moment(cell)); });
    default:
      return each([&](std::string_view cell) { return narrowed<int64_t>(read.moment(cell)); });
  }
}

Column undress_numbers(const Column& text, DecimalMark mark) {
  return rewrite_text(text, [&](std::span<std::string_view> cells) {
    std::vector<Amount> amounts;
    amounts.reserve(cells.size());
    for (std::string_view& cell : cells) {
      if (const auto amount = Amount::read(cell, mark)) cell = amounts.emplace_back(*amount).text();
    }
    return amounts;
  });
}

Column fold_text(const Column& text) {
  return rewrite_text(text, [](std::span<std::string_view> cells) {
    std::vector<std::string> folded;
    folded.reserve(cells.size());
    for (std::string_view& cell : cells) {
      if (cell.data()) cell = folded.emplace_back(folded_cell(cell));
    }
    return folded;
  });
}

Column compact_text(const Column& column) {
  return column.type().format == "vu" ? rewrite_text(column, [](auto) { return 0; }) : column;
}

}  // namespace condjoin
