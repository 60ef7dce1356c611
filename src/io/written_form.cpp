#include "io/written_form.hpp"

#include <fmt/format.h>

#include <optional>

#include "arrow/metadata.hpp"
#include "arrow/read.hpp"
#include "base/error.hpp"
#include "base/floor_division.hpp"
#include "base/quote.hpp"
#include "base/time_text.hpp"
#include "io/text_column_builder.hpp"
#include "kernels/text_form.hpp"

namespace condjoin {
namespace {

// Appends the point and the digits of a second's fraction, without zeros at the end. Zero gives nothing.
void append_fraction(uint64_t nanoseconds, std::string& out) {
  if (nanoseconds == 0) return;
  out += fmt::format(".{:09}", nanoseconds);
  out.resize(out.find_last_not_of('0') + 1);
}

bool is_nested(const Type& type) { return !type.children.empty() || type.layout == Layout::structure; }

bool is_json_literal(const Type& type) { return type.kind == Kind::boolean || is_number(type.kind); }

// Whether the text form of every value of this type tells it from all others.
bool has_exact_text_form(const Type& type) {
  return has_text_form(type) && type.values().kind != Kind::time && type.values().zone.empty();
}

// Spells the cells of one type.
class CellWriter {
 public:
  // `column` is for messages.
  CellWriter(const Type& type, std::string_view column) : type_(type), is_uuid_(is_uuid(type)) {
    if (type.labels) {
      children_.emplace_back(*type.labels, column);
    } else if (type.layout == Layout::foreign || (type.kind == Kind::other && !is_nested(type))) {
      fail(ErrorKind::type, "type-unsupported",
           "Column {} ({}) cannot be written as text. Leave it out, or write Parquet or Arrow.",
           quote(column), type.describe());
    } else if (has_text_form(type) && type.kind != Kind::string && type.kind != Kind::null) {
      form_.emplace(type);
    }
    if (!type.zone.empty()) {
      Type in_utc = type;
      in_utc.zone = "+00:00";
      utc_form_.emplace(in_utc);
    }
    for (const Field& child : type.children) children_.emplace_back(*child.type, column);
  }

  bool is_null(const Chunk& chunk, size_t i) const {
    if (type_.values().kind == Kind::null || !chunk.is_valid(i)) return true;
    return type_.labels && children_[0].is_null(*chunk.labels, label_at(type_, chunk, i));
  }

  // The cell must not be null.
  void append_text(const Chunk& chunk, size_t i, std::string& out) const {
    if (type_.labels) {
      children_[0].append_text(*chunk.labels, label_at(type_, chunk, i), out);
    } else if (type_.kind == Kind::time) {
      append_time(chunk, i, out);
    } else if (utc_form_) {
      append_zoned(chunk, i, out);
    } else if (form_) {
      form_->append(chunk, i, out);
    } else if (type_.kind == Kind::string) {
      out += bytes_at(type_, chunk, i);
    } else if (type_.kind == Kind::binary) {
      append_binary(bytes_at(type_, chunk, i), out);
    } else if (type_.kind == Kind::duration) {
      append_duration(chunk.value<int64_t>(i), out);
    } else if (type_.layout == Layout::structure) {
      append_struct(chunk, i, out);
    } else {
      append_list(chunk, i, out);
    }
  }

  void append_json(const Chunk& chunk, size_t i, std::string& out) const {
    if (is_null(chunk, i)) {
      out += "null";
    } else if (type_.labels) {
      children_[0].append_json(*chunk.labels, label_at(type_, chunk, i), out);
    } else if (type_.kind == Kind::string) {
      append_json_string(bytes_at(type_, chunk, i), out);
    } else {
      const size_t start = out.size();
      append_text(chunk, i, out);
      const bool is_finite = !out.ends_with("NaN") && !out.ends_with("inf");
      if (is_nested(type_) || (is_json_literal(type_) && is_finite)) return;
      out.insert(start, 1, '"');
      out += '"';
    }
  }

 private:
  int64_t ticks_per_second() const { return kNanosecondsInSecond / type_.tick_ns; }

  void append_binary(std::string_view bytes, std::string& out) const {
    for (size_t i = 0; i < bytes.size(); ++i) {
      if (is_uuid_ && (i == 4 || i == 6 || i == 8 || i == 10)) out += '-';
      fmt::format_to(std::back_inserter(out), "{:02x}", static_cast<uint8_t>(bytes[i]));
    }
  }

  void append_time(const Chunk& chunk, size_t i, std::string& out) const {
    form_->append(chunk, i, out);
    const int64_t ticks = type_.width == 4 ? chunk.value<int32_t>(i) : chunk.value<int64_t>(i);
    append_fraction(ticks % ticks_per_second() * type_.tick_ns, out);
  }

  // Before time zones were standard, an offset could have seconds, which "+02:00" has no place for. Then the
  // local time's seconds differ from UTC's, and UTC is written.
  void append_zoned(const Chunk& chunk, size_t i, std::string& out) const {
    const size_t start = out.size();
    form_->append(chunk, i, out);
    // The text form of a timestamp always has a fraction, so the seconds are the two digits before the point.
    const size_t point = out.rfind('.');
    const int local_second = (out[point - 2] - '0') * 10 + (out[point - 1] - '0');
    const int64_t per_minute = 60 * ticks_per_second();
    const int64_t ticks_in_minute = floor_remainder(chunk.value<int64_t>(i), per_minute);
    if (local_second == ticks_in_minute / ticks_per_second()) return;
    out.resize(start);
    utc_form_->append(chunk, i, out);
  }

  void append_duration(int64_t ticks, std::string& out) const {
    const uint64_t size = ticks < 0 ? -static_cast<uint64_t>(ticks) : ticks;
    out += fmt::format("{}PT{}", ticks < 0 ? "-" : "", size / ticks_per_second());
    append_fraction(size % ticks_per_second() * type_.tick_ns, out);
    out += 'S';
  }

  void append_struct(const Chunk& chunk, size_t i, std::string& out) const {
    out += '{';
    for (size_t child = 0; child < children_.size(); ++child) {
      if (child > 0) out += ',';
      append_json_string(type_.children[child].name, out);
      out += ':';
      children_[child].append_json(chunk.children[child], chunk.offset + i, out);
    }
    out += '}';
  }

  void append_list(const Chunk& chunk, size_t i, std::string& out) const {
    const auto start_of = [&](size_t row) -> size_t {
      if (type_.layout == Layout::fixed_list) return (chunk.offset + row) * type_.width;
      return type_.layout == Layout::list32 ? chunk.value<int32_t>(row) : chunk.value<int64_t>(row);
    };
    out += '[';
    for (size_t item = start_of(i); item < start_of(i + 1); ++item) {
      if (item > start_of(i)) out += ',';
      children_[0].append_json(chunk.children[0], item, out);
    }
    out += ']';
  }

  const Type& type_;
  bool is_uuid_;
  std::optional<TextForm> form_;
  std::optional<TextForm> utc_form_;  // for a zoned timestamp
  std::vector<CellWriter> children_;  // or the labels' writer
};

enum class Notation { text, json };

Column write_cells(const Column& column, Notation notation) {
  const CellWriter writer(column.type(), column.name);
  TextColumnBuilder cells;
  for (const Chunk& chunk : column.chunks()) {
    for (size_t i = 0; i < chunk.length; ++i) {
      if (writer.is_null(chunk, i)) {
        cells.add_null();
        continue;
      }
      if (notation == Notation::json) {
        writer.append_json(chunk, i, cells.text());
      } else {
        writer.append_text(chunk, i, cells.text());
      }
      cells.end_cell();
    }
  }
  return column.with_data(TextColumnBuilder::type(), {cells.finish()});
}

}  // namespace

void append_json_string(std::string_view text, std::string& out) {
  out += '"';
  for (const char c : text) {
    if (c == '"' || c == '\\') {
      out += '\\';
      out += c;
    } else if (static_cast<unsigned char>(c) >= ' ') {
      out += c;
    } else if (c == '\n') {
      out += "\\n";
    } else if (c == '\t') {
      out += "\\t";
    } else {
      out += fmt::format("\\u{:04x}", static_cast<int>(c));
    }
  }
  out += '"';
}

Column written_text(const Column& column) {
  return has_exact_text_form(column.type()) ? to_text(column) : write_cells(column, Notation::text);
}

Column written_json(const Column& column) { return write_cells(column, Notation::json); }

Column written_json(const Column& text, const StoredTypes& stored) {
  return respell_cells(text, [&](std::string_view cell, std::string& out) {
    const Stored type = stored.of(cell);
    if (is_number(type) || type == Stored::boolean || type == Stored::nested) {
      out += cell;
    } else {
      append_json_string(cell, out);
    }
  });
}

}  // namespace condjoin
