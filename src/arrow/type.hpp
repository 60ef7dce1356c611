// Arrow's types, split into what a value means (Kind) and how it is stored (Layout).
#pragma once

#include <cstdint>
#include <memory>
#include <string>
#include <vector>

namespace condjoin {

// What a value means.
enum class Kind {
  null,
  boolean,
  signed_integer,
  unsigned_integer,
  floating,
  decimal,
  date,
  time,
  timestamp,
  duration,
  string,
  binary,
  other,  // nested types and calendar intervals: carried, never compared
};

// Signed or unsigned. A boolean is not one.
constexpr bool is_integer(Kind kind) {
  return kind == Kind::signed_integer || kind == Kind::unsigned_integer;
}
constexpr bool is_number(Kind kind) {
  return is_integer(kind) || kind == Kind::floating || kind == Kind::decimal;
}
constexpr bool is_temporal(Kind kind) {
  return kind == Kind::date || kind == Kind::time || kind == Kind::timestamp || kind == Kind::duration;
}

// How the values are stored. A `foreign` layout (unions, run ends, list views) cannot be gathered.
// `row_number` has no buffers: the value is the position, and gathering turns it into an int64.
enum class Layout {
  none,
  bits,
  fixed,
  offsets32,
  offsets64,
  view,
  list32,
  list64,
  fixed_list,
  structure,
  foreign,
  row_number,
};

// Whether each value is a run of bytes between two offsets.
constexpr bool has_byte_offsets(Layout layout) {
  return layout == Layout::offsets32 || layout == Layout::offsets64;
}
// Whether each value is a run of bytes, which bytes_at can read.
constexpr bool has_value_bytes(Layout layout) {
  return layout == Layout::fixed || layout == Layout::view || has_byte_offsets(layout);
}
constexpr bool is_list(Layout layout) {
  return layout == Layout::list32 || layout == Layout::list64 || layout == Layout::fixed_list;
}

struct Type;
using TypePtr = std::shared_ptr<const Type>;

struct Field {
  std::string name;
  TypePtr type;
};

// An Arrow type with its field's flags and metadata, which is where extension types live.
// For a dictionary, the members describe the indices, and `labels` the values.
struct Type {
  std::string format;  // as in the Arrow C data interface
  std::string metadata;
  int64_t flags = 0;
  Kind kind = Kind::other;
  Layout layout = Layout::foreign;
  size_t width = 0;  // bytes of a fixed value, or items of a fixed list
  int precision = 0;
  int scale = 0;
  int64_t tick_ns = 0;  // of dates, times, timestamps and durations
  std::string zone;
  std::vector<Field> children;
  TypePtr labels;

  static Type parse(std::string format);

  // The type of the values, looking through a dictionary.
  const Type& values() const { return labels ? labels->values() : *this; }
  bool is_text() const { return values().kind == Kind::string || values().kind == Kind::binary; }
  bool is_ordered_dictionary() const;
  // Whether neither it nor any type inside it has a foreign layout.
  bool can_gather() const;
  // The same formats all the way down; flags and metadata may differ.
  bool same_storage(const Type& other) const;
  // For messages: "int64", "timestamp[us, UTC]".
  std::string describe() const;
};

// An integer of at most 64 bits.
inline bool is_word_integer(const Type& type) {
  return is_integer(type.kind) && type.width <= sizeof(int64_t);
}

// The significant bits of a float of this many bytes.
constexpr int float_precision(size_t width) {
  if (width == sizeof(double)) return 53;
  return width == sizeof(float) ? 24 : 11;
}

// The most digits of a decimal of each width.
inline constexpr int kDecimal128Digits = 38;
inline constexpr int kDecimal256Digits = 76;

// The format of a decimal of 128 bits, or of 256 if its digits need them.
std::string decimal_format(int digits, int scale);

// A nullable type without children, from its format string.
TypePtr make_type(std::string format);

}  // namespace condjoin
