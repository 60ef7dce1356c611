// The text form of typed cells: what polars' cast to String gives.
#pragma once

#include <absl/time/time.h>

#include "arrow/column.hpp"

namespace condjoin {

// False for nested types, binaries and durations. Looks through a dictionary.
bool has_text_form(const Type& type);

// A string column with the text form of each cell, or `type-unsupported`. Strings are returned as they are.
Column to_text(const Column& column);

// The stored bytes of the values of `type` whose text forms are in the string column `texts`, in order. Other
// texts are left out. A boolean takes one byte.
Buffer<char> parse_text_forms(const Type& type, const Column& texts);

// Arrow names a zone as the time-zone database does, or as "+05:30". Throws `time-zone-unknown`.
absl::TimeZone load_zone(const std::string& name);

// Writes and reads the values of one type that has a text form and is not string, null or a dictionary.
// A value is given as its stored bytes; a boolean's is one byte.
class TextForm {
 public:
  static constexpr size_t kMostValueBytes = 32;

  explicit TextForm(Type type);

  void append(const void* value, std::string& out) const;
  void append(const Chunk& chunk, size_t i, std::string& out) const;

  // Writes the value whose form is exactly `text`, if there is one: "3" gives an integer, "03" does not.
  // Of the values that share a form (every NaN, the times within one second) it gives one.
  bool parse(std::string_view text, void* value) const;

 private:
  // The value that `text` stands for if it is a text form; otherwise any value, or false.
  bool guess(std::string_view text, void* value) const;
  void append_temporal(int64_t ticks, std::string& out) const;
  bool guess_temporal(std::string_view text, int64_t& ticks) const;

  Type type_;
  absl::TimeZone zone_;
};

}  // namespace condjoin
