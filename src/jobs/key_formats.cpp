#include "jobs/key_formats.hpp"

#include <algorithm>

#include "io/cell_spelling.hpp"

namespace condjoin {
namespace {

// Fractions that fit this many digits at one scale are read as exact decimals.
constexpr int kDigitsOfPlainFraction = 18;

// The type in which the engine gets the key.
const Type& type_of(const Key& key) { return key.format ? *key.format->type : key.column.type().values(); }

bool is_moment(const Type& type) { return type.kind == Kind::date || type.kind == Kind::timestamp; }
bool is_clock(const Type& type) { return type.kind == Kind::time || type.kind == Kind::duration; }
bool is_number(const Type& type) { return condjoin::is_number(type.kind); }

bool has_infinity(const Key& key) { return key.profile.infinities > 0; }
// What stands in for `inf` compares like it, but would show in a sum.
bool takes_open_end(const Key& key) { return has_infinity(key) && key.use != Use::summed; }

// A text key and its format.
struct Parsed {
  const Key& key;
  CellFormat& format;

  Digits digits() const { return key.profile.numbers.digits(format.mark); }
  bool is_whole() const { return digits().fraction == 0 && !digits().has_exponent; }
  // Whether the cells choose the type of number.
  bool is_open() const { return key.asked.value_or(CellType::number) == CellType::number; }
};

// The parsed keys whose type passes `test`, other than addresses.
std::vector<Parsed> parsed_as(std::span<Key> group, bool (*test)(const Type&)) {
  std::vector<Parsed> found;
  for (Key& key : group) {
    if (key.format && !key.format->is_address && test(*key.format->type)) found.push_back({key, *key.format});
  }
  return found;
}

TypePtr own_number_type(const Parsed& number) {
  const Digits digits = number.digits();
  if (number.is_whole() && !digits.beyond_int64 && !has_infinity(number.key)) return make_type("l");
  if (needs_decimal(digits)) return decimal_type(digits.fraction);
  const bool is_plain = !digits.has_exponent && digits.whole + digits.fraction <= kDigitsOfPlainFraction;
  const bool sums_infinity = has_infinity(number.key) && number.key.use == Use::summed;
  return is_plain && !sums_infinity ? decimal_type(digits.fraction) : make_type("g");
}

// The float that the group's fractions take, or null. Stored floats decide, since their values are fixed.
TypePtr common_float(std::span<const Key> group) {
  size_t stored_width = 0;
  bool has_parsed = false;
  for (const Key& key : group) {
    if (type_of(key).kind != Kind::floating) continue;
    has_parsed |= key.format.has_value();
    if (!key.format) stored_width = std::max(stored_width, type_of(key).width);
  }
  if (stored_width == sizeof(float)) return make_type("f");
  return stored_width > 0 || has_parsed ? make_type("g") : nullptr;
}

// `inf` becomes the same power of ten in every column, the largest that leaves each a digit for arithmetic.
void open_number_ends(std::span<const Parsed> numbers) {
  const auto needs_end = [](const Parsed& number) {
    return takes_open_end(number.key) && number.format.type->kind != Kind::floating;
  };
  int most_scale = 0, most_whole = kDigitsOfInt64 + 1;
  for (const Parsed& number : numbers) {
    if (needs_end(number)) most_scale = std::max(most_scale, number.format.type->scale);
    if (number.format.type->kind != Kind::floating) most_whole = std::max(most_whole, number.digits().whole);
  }
  const int exponent = kMostExactDigits - 1 - most_scale;
  if (exponent < most_whole) return;
  for (const Parsed& number : numbers) {
    if (!needs_end(number)) continue;
    const int scale = number.format.type->scale;
    number.format.type = decimal_type(scale);
    number.format.open_end = NumberText{.whole = "1", .exponent = exponent}.scaled(scale);
  }
}

void fit_numbers(std::span<Key> group) {
  const std::vector<Parsed> numbers = parsed_as(group, is_number);
  for (const Parsed& number : numbers) {
    if (number.is_open()) number.format.type = own_number_type(number);
  }
  if (const TypePtr real = common_float(group)) {
    for (const Parsed& number : numbers) {
      // Whole numbers compare exactly with any float.
      if (number.is_open() && !number.is_whole()) {
        number.format.type = real;
      } else if (number.is_open() && has_infinity(number.key) && !needs_decimal(number.digits())) {
        number.format.type = make_type("g");
      }
    }
  }
  open_number_ends(numbers);
}

// Ticks of 100 ns, which SQL Server and .NET write, reach from the year 1 to 9999 as nanoseconds do not.
// Arrow has no such unit, so this type serves only as a key.
TypePtr with_ticks_of_100ns(const Type& timestamp) {
  auto type = std::make_shared<Type>(timestamp);
  type->format = "tsh:" + type->zone;
  type->tick_ns = 100;
  return type;
}

void fit_moments(std::span<Key> group, const Constants& constants) {
  constexpr int kDigitsOf100ns = 7;
  // The last midnight that 64-bit nanoseconds reach, and one near the year 20,000.
  constexpr int64_t kNearEndDay = 106'751, kFarEndDay = 6'500'000;

  const std::vector<Parsed> moments = parsed_as(group, is_moment);
  const bool is_zoned = std::ranges::any_of(group, [](const Key& key) { return !type_of(key).zone.empty(); });
  bool needs_near_end = false;
  for (const auto& [key, format] : moments) {
    if (key.profile.present() == 0 && is_zoned) format.type = make_type("tsu:UTC");
    const MomentProfile& cells = key.profile.moments;
    if (format.type->tick_ns != 1 || key.use == Use::summed || !(cells.has_far || has_infinity(key)))
      continue;
    if (cells.near_fraction_digits <= kDigitsOf100ns) {
      format.type = with_ticks_of_100ns(*format.type);
    } else {
      needs_near_end |= has_infinity(key);
    }
  }
  const auto may_be_far = [](const Key& key) {
    return key.format ? key.profile.moments.has_far : is_moment(type_of(key)) && type_of(key).tick_ns != 1;
  };
  const bool ends_near = needs_near_end && !constants.has_far_date && std::ranges::none_of(group, may_be_far);
  const Int128 end_ns = Int128{ends_near ? kNearEndDay : kFarEndDay} * kSecondsInDay * kNanosecondsInSecond;
  for (const auto& [key, format] : moments) {
    if (takes_open_end(key)) format.open_end = end_ns / format.type->tick_ns;
  }
}

// Both types count nanoseconds, so 25:00 can be a time of day that is later than every real one.
void fit_clocks(std::span<Key> group, const Company& company, const Constants& constants) {
  // About 146 years, which leaves room to add a real duration to it.
  constexpr int64_t kOpenEnd = INT64_MAX / 2;
  bool meets_time = constants.has_time_of_day, meets_duration = company.has_duration;
  for (const Key& key : group) {
    const Type& type = type_of(key);
    meets_time |= !key.format && type.kind == Kind::time;
    meets_duration |= type.kind == Kind::duration || is_moment(type) || key.use == Use::summed;
  }
  const bool is_duration = meets_duration && !meets_time && !company.has_date_function;
  for (const auto& [key, format] : parsed_as(group, is_clock)) {
    format.type = make_type(is_duration ? "tDn" : "ttn");
    if (takes_open_end(key)) format.open_end = kOpenEnd;
  }
}

// Beside integers, which stand for IPv4 addresses, an IPv6 cell is refused.
void fit_addresses(std::span<Key> group, const Constants& constants) {
  constexpr int kDigitsOfIpv6 = 39;
  bool has_ipv6 = constants.has_ipv6, has_integers = false;
  for (const Key& key : group) {
    const bool is_address = key.format && key.format->is_address;
    has_ipv6 |= is_address && key.profile.has_ipv6;
    has_integers |= !is_address && is_integer(type_of(key).kind);
  }
  if (!has_ipv6 || has_integers) return;
  for (Key& key : group) {
    if (key.format && key.format->is_address) key.format->type = make_type(decimal_format(kDigitsOfIpv6, 0));
  }
}

}  // namespace

Constants::Constants(std::span<const std::string> strings, bool are_ordered) {
  for (const std::string& text : strings) {
    const std::optional<WrittenMoment> written = are_ordered ? WrittenMoment::read(text) : std::nullopt;
    if (const std::optional<Moment> moment = read_iso_moment(text)) {
      has_date = true;
      has_far_date |= is_far(*moment);
    } else if (written && !written->may_be_code) {
      has_date = true;
    } else if (read_time_of_day(text) || (are_ordered && read_duration(text))) {
      has_time_of_day = true;
    } else if (const std::optional<Address> address = are_ordered ? Address::read(text) : std::nullopt) {
      has_address = true;
      has_ipv6 |= !address->is_ipv4();
    } else {
      has_word = true;
    }
  }
}

void fit_formats(std::span<Key> group, const Company& company, const Constants& constants) {
  fit_numbers(group);
  fit_moments(group, constants);
  fit_clocks(group, company, constants);
  fit_addresses(group, constants);
}

}  // namespace condjoin
