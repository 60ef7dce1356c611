#include "kernels/text_form.hpp"

#include <fmt/compile.h>
#include <boost/multiprecision/cpp_int.hpp>

#include <charconv>
#include <numeric>

#include "arrow/read.hpp"
#include "base/error.hpp"
#include "base/floor_division.hpp"
#include "base/number_text.hpp"
#include "base/parallel.hpp"
#include "base/time_text.hpp"
#include "kernels/dictionary.hpp"

namespace condjoin {
namespace {

constexpr absl::CivilSecond kEpoch(1970, 1, 1);

using Wide = boost::multiprecision::uint256_t;

// Appends the digits of an integer of any width, without its sign, and returns whether it is negative.
bool append_magnitude(const Type& type, const void* value, std::string& out) {
  const bool negative = type.kind != Kind::unsigned_integer && load_at<int8_t>(value, type.width - 1) < 0;
  uint64_t words[4];
  std::memset(words, negative ? 0xFF : 0, sizeof(words));
  std::memcpy(words, value, type.width);
  if (type.width <= 16) {
    const auto bits = load_at<UInt128>(words, 0), size = negative ? -bits : bits;
    if (size >> 64) {
      out += fmt::to_string(size);
    } else {
      const fmt::format_int digits(static_cast<uint64_t>(size));
      out.append(digits.data(), digits.size());
    }
  } else {
    Wide bits;
    import_bits(bits, words, words + 4, 64, false);
    out += (negative ? Wide(~bits + 1) : bits).str();
  }
  return negative;
}

// Integers and decimals.
void append_scaled(const Type& type, const void* value, std::string& out) {
  const size_t start = out.size();
  const bool negative = append_magnitude(type, value, out);
  if (type.scale > 0) {
    const size_t scale = type.scale, digits = out.size() - start;
    if (digits <= scale) out.insert(start, scale + 1 - digits, '0');
    out.insert(out.size() - scale, 1, '.');
  } else if (type.scale < 0 && out[start] != '0') {
    out.append(-type.scale, '0');
  }
  if (negative) out.insert(start, 1, '-');
}

// Overflow wraps, and then the value does not read back as `text`.
bool guess_scaled(const Type& type, std::string_view text, void* value) {
  std::optional<NumberText> number = NumberText::read(text);
  if (!number) return false;
  if (type.scale < 0) number->whole.remove_suffix(std::min<size_t>(number->whole.size(), -type.scale));
  const auto bits = number->digits<Wide>();
  uint64_t words[4] = {};
  export_bits(number->negative ? Wide(~bits + 1) : bits, words, 64, false);
  std::memcpy(value, words, type.width);
  return true;
}

// The common case of a long list, so it is checked here and not by writing the value back.
template <class T>
bool parse_integer(std::string_view text, void* value) {
  const std::optional<T> number = read_printed_integer<T>(text);
  if (number) std::memcpy(value, &*number, sizeof(T));
  return number.has_value();
}

template <class Float>
void append_float(Float value, std::string& out) {
  if (!std::isfinite(value)) return void(out += std::isnan(value) ? "NaN" : value < 0 ? "-inf" : "inf");
  if (std::signbit(value)) out += '-';
  char buffer[32];
  char* end = std::to_chars(buffer, std::end(buffer), std::abs(value), std::chars_format::scientific).ptr;
  char* mark = std::find(buffer, end, 'e');
  int exponent = 0;
  std::from_chars(mark + 1 + (mark[1] == '+'), end, exponent);
  constexpr bool kDouble = sizeof(Float) == 8;
  if (exponent < (kDouble ? -5 : -6) || exponent > (kDouble ? 15 : 12)) {
    out.append(buffer, mark + 2).append(std::to_string(std::abs(exponent)));
    return;
  }
  const std::string_view digits(buffer, std::remove(buffer, mark, '.'));
  if (exponent < 0) {
    out.append("0.").append(-exponent - 1, '0').append(digits);
  } else if (const size_t whole = exponent + 1; digits.size() <= whole) {
    out.append(digits).append(whole - digits.size(), '0').append(".0");
  } else {
    out.append(digits.substr(0, whole)).append(".").append(digits.substr(whole));
  }
}

template <class Stored>
bool guess_float(std::string_view text, void* value) {
  std::conditional_t<std::is_same_v<Stored, Half>, float, Stored> number;
  if (std::from_chars(text.data(), text.data() + text.size(), number).ec != std::errc()) return false;
  if constexpr (std::is_same_v<Stored, Half>) {
    // The bits of the halves that are not negative rise with their values, and NaN comes last.
    uint16_t bits = 0;
    for (uint16_t step = 0x4000; step > 0; step /= 2) {
      if (!(static_cast<double>(Half{static_cast<uint16_t>(bits + step - 1)}) >= std::abs(number)) &&
          (bits + step <= 0x7C00 || std::isnan(number)))
        bits += step;
    }
    bits |= std::signbit(number) << 15;
    std::memcpy(value, &bits, sizeof(bits));
  } else {
    std::memcpy(value, &number, sizeof(number));
  }
  return true;
}

int offset_seconds(const absl::TimeZone& zone, int64_t seconds) {
  return zone.At(absl::FromUnixSeconds(seconds)).offset;
}

// Seconds are written with milliseconds.
int fraction_digits(const Type& type) { return type.tick_ns == 1 ? 9 : type.tick_ns == 1000 ? 6 : 3; }

bool is_plain_date(const Type& type) { return type.kind == Kind::date && type.width == 4; }

}  // namespace

bool has_text_form(const Type& type) {
  const Kind kind = type.values().kind;
  return kind != Kind::other && kind != Kind::binary && kind != Kind::duration;
}

absl::TimeZone load_zone(const std::string& name) {
  if (name.empty()) return absl::UTCTimeZone();
  if (const std::optional<int> offset = read_utc_offset(name)) return absl::FixedTimeZone(*offset);
  absl::TimeZone zone;
  // Abseil would open a path.
  if (name[0] == '/' || name.find_first_of(".:") != std::string::npos || !absl::LoadTimeZone(name, &zone)) {
    fail(ErrorKind::value, "time-zone-unknown",
         "The time zone '{}' is not in this system's database. Install tzdata, or convert the column to UTC.",
         name);
  }
  return zone;
}

TextForm::TextForm(Type type) : type_(std::move(type)), zone_(load_zone(type_.zone)) {}

void TextForm::append(const void* value, std::string& out) const {
  if (type_.kind == Kind::boolean) {
    out += load_at<uint8_t>(value, 0) ? "true" : "false";
  } else if (type_.kind == Kind::floating) {
    visit_float_storage(type_, [&]<class Stored>(Stored) {
      using Shown = std::conditional_t<sizeof(Stored) == 8, double, float>;
      append_float(static_cast<Shown>(static_cast<double>(load_at<Stored>(value, 0))), out);
    });
  } else if (type_.tick_ns > 0) {
    append_temporal(type_.width == 4 ? load_at<int32_t>(value, 0) : load_at<int64_t>(value, 0), out);
  } else {
    append_scaled(type_, value, out);
  }
}

void TextForm::append(const Chunk& chunk, size_t i, std::string& out) const {
  if (type_.layout == Layout::fixed) return append(bytes_at(type_, chunk, i).data(), out);
  const uint64_t value =
      type_.layout == Layout::bits ? bit_at(chunk.buffers[1], chunk.offset + i) : chunk.offset + i;
  append(&value, out);
}

void TextForm::append_temporal(int64_t ticks, std::string& out) const {
  const int64_t per_second = std::max<int64_t>(1, kNanosecondsInSecond / type_.tick_ns);
  const int64_t seconds = is_plain_date(type_) ? ticks * kSecondsInDay : floor_divide(ticks, per_second);
  const int offset = type_.zone.empty() ? 0 : offset_seconds(zone_, seconds);
  const absl::CivilSecond time = kEpoch + seconds + offset;
  const auto to = std::back_inserter(out);
  if (type_.kind != Kind::time) {
    if (time.year() < 0 || time.year() > 9999) out += time.year() < 0 ? '-' : '+';
    fmt::format_to(to, FMT_COMPILE("{:04}-{:02}-{:02}"), std::abs(time.year()), time.month(), time.day());
    if (is_plain_date(type_)) return;
    out += ' ';
  }
  fmt::format_to(to, FMT_COMPILE("{:02}:{:02}:{:02}"), time.hour(), time.minute(), time.second());
  if (type_.kind == Kind::time) return;
  fmt::format_to(to, FMT_COMPILE(".{:0{}}"), floor_remainder(ticks, per_second), fraction_digits(type_));
  if (type_.zone.empty()) return;
  const int minutes = (std::abs(offset) + 30) / 60;
  fmt::format_to(to, FMT_COMPILE("{}{:02}:{:02}"), offset < 0 ? '-' : '+', minutes / 60, minutes % 60);
}

bool TextForm::guess_temporal(std::string_view text, int64_t& ticks) const {
  std::optional<Moment> moment;
  if (type_.kind != Kind::time) {
    moment = read_iso_moment(text);
  } else if (const std::optional<Seconds> time = read_time_of_day(text)) {
    moment = Moment{.local = *time};
  }
  if (!moment) return false;
  int64_t seconds = moment->seconds();
  if (!type_.zone.empty()) {
    // The written offset is rounded to minutes, so it only picks one reading of a repeated hour.
    const auto readings = zone_.At(kEpoch + moment->local.whole);
    const int64_t before = absl::ToUnixSeconds(readings.pre);
    seconds = std::abs(before - seconds) <= 30 ? before : absl::ToUnixSeconds(readings.post);
  }
  const Int128 nanoseconds = Int128{seconds} * kNanosecondsInSecond + moment->local.nanoseconds();
  ticks = static_cast<int64_t>(nanoseconds / type_.tick_ns);
  return true;
}

bool TextForm::guess(std::string_view text, void* value) const {
  if (type_.kind == Kind::floating)
    return visit_float_storage(type_, [&]<class Stored>(Stored) { return guess_float<Stored>(text, value); });
  if (type_.kind == Kind::boolean) {
    *static_cast<uint8_t*>(value) = text == "true";
  } else if (type_.tick_ns > 0) {
    int64_t ticks = 0;
    if (!guess_temporal(text, ticks)) return false;
    std::memcpy(value, &ticks, type_.width);
  } else {
    return guess_scaled(type_, text, value);
  }
  return true;
}

bool TextForm::parse(std::string_view text, void* value) const {
  if (is_word_integer(type_))
    return visit_integer_storage(type_, [&]<class T>(T) { return parse_integer<T>(text, value); });
  if (!guess(text, value)) return false;
  std::string form;
  append(value, form);
  return form == text;
}

Buffer<char> parse_text_forms(const Type& type, const Column& texts) {
  constexpr size_t kPartRows = 2048;
  const TextForm form(type);
  const size_t width = std::max<size_t>(type.width, 1);
  Buffer<char> values(texts.size() * width);
  std::vector<size_t> part_bytes(ceil_div(texts.size(), kPartRows));
  parallel_ranges(texts.size(), kPartRows, [&](size_t begin, size_t end) {
    std::string_view cells[kPartRows];
    read_text(texts, begin, end - begin, cells);
    const auto parse_all = [&](const auto& parse) {
      char *const first = &values[begin * width], *next = first;
      for (const std::string_view cell : std::span(cells, end - begin)) next += parse(cell, next) ? width : 0;
      part_bytes[begin / kPartRows] = next - first;
    };
    if (!is_word_integer(type))
      return parse_all([&](std::string_view cell, void* value) { return form.parse(cell, value); });
    visit_integer_storage(type, [&]<class T>(T) {
      parse_all([](std::string_view cell, void* value) { return parse_integer<T>(cell, value); });
    });
  });
  const size_t total = std::accumulate(part_bytes.begin(), part_bytes.end(), size_t{0});
  if (total == values.size()) return values;
  Buffer<char> packed(total);
  char* next = packed.data();
  for (size_t part = 0; part < part_bytes.size(); ++part)
    next = std::copy_n(&values[part * kPartRows * width], part_bytes[part], next);
  return packed;
}

Column to_text(const Column& column) {
  const Type& type = column.type();
  if (!has_text_form(type)) {
    fail(ErrorKind::type, "type-unsupported", "Column '{}' ({}) has no text form. Cast it or leave it out.",
         column.name, type.describe());
  }
  if (type.labels) return to_text(decode_dictionary(column));
  if (type.kind == Kind::string) return column;
  constexpr size_t kChunkRows = 16384;
  const TextForm form(type);
  std::vector<Chunk> chunks(std::max<size_t>(1, ceil_div(column.size(), kChunkRows)));
  parallel_tasks(chunks.size(), [&](size_t task, size_t) {
    const size_t begin = task * kChunkRows, count = std::min(kChunkRows, column.size() - begin);
    const auto text = std::make_shared<std::string>();
    Buffer<int64_t> offsets(count + 1);
    offsets[0] = 0;
    column.for_each_span(begin, count, [&](const Chunk& chunk, size_t first, size_t length, size_t done) {
      for (size_t i = 0; i < length; ++i) {
        if (type.kind != Kind::null && chunk.is_valid(first + i)) form.append(chunk, first + i, *text);
        offsets[done + i + 1] = std::ssize(*text);
      }
    });
    // No text form is empty.
    const auto is_valid = [&](size_t i) { return offsets[i + 1] > offsets[i]; };
    Chunk& chunk = chunks[task];
    chunk.length = count;
    chunk.adopt(column.may_have_nulls() ? make_bitmap(count, is_valid) : Buffer<uint64_t>());
    chunk.adopt(std::move(offsets));
    chunk.buffers.push_back(text->data());
    chunk.owners.push_back(text);
  });
  return column.with_data(make_type("U"), std::move(chunks));
}

}  // namespace condjoin
