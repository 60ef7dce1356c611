#include "arrow/type.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cstdio>
#include <string_view>

#include "arrow/metadata.hpp"
#include "condjoin/arrow_abi.hpp"

namespace condjoin {
namespace {

struct PlainFormat {
  std::string_view format;
  std::string_view name;
  Kind kind;
  Layout layout;
  size_t width = 0;
  int64_t tick_ns = 0;
};

constexpr int64_t kSecond = 1'000'000'000;
constexpr PlainFormat kPlainFormats[] = {
    {"l", "int64", Kind::signed_integer, Layout::fixed, 8},
    {"g", "float64", Kind::floating, Layout::fixed, 8},
    {"n", "null", Kind::null, Layout::none},
    {"b", "boolean", Kind::boolean, Layout::bits},
    {"c", "int8", Kind::signed_integer, Layout::fixed, 1},
    {"s", "int16", Kind::signed_integer, Layout::fixed, 2},
    {"i", "int32", Kind::signed_integer, Layout::fixed, 4},
    {"_pli128", "int128", Kind::signed_integer, Layout::fixed, 16},
    {"C", "uint8", Kind::unsigned_integer, Layout::fixed, 1},
    {"S", "uint16", Kind::unsigned_integer, Layout::fixed, 2},
    {"I", "uint32", Kind::unsigned_integer, Layout::fixed, 4},
    {"L", "uint64", Kind::unsigned_integer, Layout::fixed, 8},
    {"_plu128", "uint128", Kind::unsigned_integer, Layout::fixed, 16},
    {"e", "float16", Kind::floating, Layout::fixed, 2},
    {"f", "float32", Kind::floating, Layout::fixed, 4},
    {"u", "string", Kind::string, Layout::offsets32},
    {"U", "string", Kind::string, Layout::offsets64},
    {"vu", "string", Kind::string, Layout::view, 16},
    {"z", "binary", Kind::binary, Layout::offsets32},
    {"Z", "binary", Kind::binary, Layout::offsets64},
    {"vz", "binary", Kind::binary, Layout::view, 16},
    {"tdD", "date", Kind::date, Layout::fixed, 4, 86400 * kSecond},
    {"tdm", "date", Kind::date, Layout::fixed, 8, 1'000'000},
    {"tts", "time[s]", Kind::time, Layout::fixed, 4, kSecond},
    {"ttm", "time[ms]", Kind::time, Layout::fixed, 4, 1'000'000},
    {"ttu", "time[us]", Kind::time, Layout::fixed, 8, 1000},
    {"ttn", "time[ns]", Kind::time, Layout::fixed, 8, 1},
    {"tss", "timestamp[s]", Kind::timestamp, Layout::fixed, 8, kSecond},
    {"tsm", "timestamp[ms]", Kind::timestamp, Layout::fixed, 8, 1'000'000},
    {"tsu", "timestamp[us]", Kind::timestamp, Layout::fixed, 8, 1000},
    {"tsn", "timestamp[ns]", Kind::timestamp, Layout::fixed, 8, 1},
    {"tDs", "duration[s]", Kind::duration, Layout::fixed, 8, kSecond},
    {"tDm", "duration[ms]", Kind::duration, Layout::fixed, 8, 1'000'000},
    {"tDu", "duration[us]", Kind::duration, Layout::fixed, 8, 1000},
    {"tDn", "duration[ns]", Kind::duration, Layout::fixed, 8, 1},
    {"tiM", "interval", Kind::other, Layout::fixed, 4},
    {"tiD", "interval", Kind::other, Layout::fixed, 8},
    {"tin", "interval", Kind::other, Layout::fixed, 16},
    {"d", "decimal", Kind::decimal, Layout::fixed},
    {"w", "binary", Kind::binary, Layout::fixed},
    {"+l", "list", Kind::other, Layout::list32},
    {"+L", "list", Kind::other, Layout::list64},
    {"+m", "map", Kind::other, Layout::list32},
    {"+w", "fixed-size list", Kind::other, Layout::fixed_list},
    {"+s", "struct", Kind::other, Layout::structure},
};

// Parameters follow a colon.
const PlainFormat* find_format(std::string_view format) {
  const auto* found =
      std::ranges::find(kPlainFormats, format.substr(0, format.find(':')), &PlainFormat::format);
  return found == std::end(kPlainFormats) ? nullptr : found;
}

}  // namespace

Type Type::parse(std::string format) {
  Type type{.format = std::move(format), .flags = ARROW_FLAG_NULLABLE};
  const PlainFormat* plain = find_format(type.format);
  if (!plain) return type;
  type.kind = plain->kind;
  type.layout = plain->layout;
  type.width = plain->width;
  type.tick_ns = plain->tick_ns;
  const size_t colon = type.format.find(':');
  if (colon == std::string::npos) return type;
  const char* parameters = type.format.c_str() + colon + 1;
  if (type.kind == Kind::timestamp) {
    type.zone = parameters;
  } else if (type.kind == Kind::decimal) {
    int bits = 128;
    std::sscanf(parameters, "%d,%d,%d", &type.precision, &type.scale, &bits);
    type.width = bits / 8;
  } else {
    type.width = std::strtoul(parameters, nullptr, 10);
  }
  return type;
}

bool Type::is_ordered_dictionary() const {
  // polars 1 sets no flag on an Enum, only a metadata key.
  return labels && ((flags & ARROW_FLAG_DICTIONARY_ORDERED) != 0 ||
                    metadata.find("_PL_ENUM_VALUES") != std::string::npos);
}

bool Type::can_gather() const {
  return layout != Layout::foreign && (!labels || labels->can_gather()) &&
         std::ranges::all_of(children, [](const Field& child) { return child.type->can_gather(); });
}

bool Type::same_storage(const Type& other) const {
  if (format != other.format || !labels != !other.labels) return false;
  if (labels && !labels->same_storage(*other.labels)) return false;
  return std::ranges::equal(children, other.children,
                            [](const Field& a, const Field& b) { return a.type->same_storage(*b.type); });
}

std::string Type::describe() const {
  if (labels)
    return fmt::format("{}categorical of {}", is_ordered_dictionary() ? "ordered " : "", labels->describe());
  if (std::string extension = extension_name(*this); !extension.empty()) return extension;
  const PlainFormat* plain = find_format(format);
  if (!plain) return fmt::format("Arrow type '{}'", format);
  if (kind == Kind::decimal) return fmt::format("decimal({}, {})", precision, scale);
  if (!zone.empty()) return fmt::format("{}, {}]", plain->name.substr(0, plain->name.size() - 1), zone);
  return std::string(plain->name);
}

std::string decimal_format(int digits, int scale) {
  return fmt::format("d:{},{}{}", digits, scale, digits > kDecimal128Digits ? ",256" : "");
}

TypePtr make_type(std::string format) { return std::make_shared<Type>(Type::parse(std::move(format))); }

}  // namespace condjoin
