#include "io/json_cells.hpp"

#include <fmt/format.h>

#include <optional>

#include "arrow/read.hpp"
#include "base/error.hpp"
#include "kernels/text_form.hpp"

namespace condjoin {
namespace {

class JsonWriter {
 public:
  JsonWriter(const Type& type, std::string_view column) : type_(type) {
    if (type.labels) {
      children_.emplace_back(*type.labels, column);
    } else if (type.layout == Layout::foreign || (type.kind == Kind::other && type.layout == Layout::fixed)) {
      fail(ErrorKind::type, "type-unsupported",
           "Column '{}' ({}) cannot be written as text. Leave it out, or write Parquet or Arrow.", column,
           type.describe());
    } else if (has_text_form(type) && type.kind != Kind::string && type.kind != Kind::null) {
      form_.emplace(type);
    }
    for (const Field& child : type.children) children_.emplace_back(*child.type, column);
  }

  void append(const Chunk& chunk, size_t i, std::string& out) const {
    if (type_.kind == Kind::null || !chunk.is_valid(i)) {
      out += "null";
    } else if (type_.labels) {
      const auto label = [&]<class Index>(Index) { return static_cast<size_t>(chunk.value<Index>(i)); };
      children_[0].append(*chunk.labels, visit_integer_storage(type_, label), out);
    } else if (form_) {
      const size_t start = out.size();
      form_->append(chunk, i, out);
      const bool is_finite = out.back() != 'N' && out.back() != 'f';
      if (type_.kind <= Kind::decimal && is_finite) return;
      out.insert(start, 1, '"');
      out += '"';
    } else if (type_.kind == Kind::string) {
      append_json_string(bytes_at(type_, chunk, i), out);
    } else if (type_.kind == Kind::binary) {
      const std::string_view bytes = bytes_at(type_, chunk, i);
      const std::span octets(reinterpret_cast<const uint8_t*>(bytes.data()), bytes.size());
      out += fmt::format("\"{:02x}\"", fmt::join(octets, ""));
    } else if (type_.kind == Kind::duration) {
      append_duration(chunk.value<int64_t>(i), out);
    } else if (type_.layout == Layout::structure) {
      append_struct(chunk, i, out);
    } else {
      append_list(chunk, i, out);
    }
  }

 private:
  void append_duration(int64_t ticks, std::string& out) const {
    const uint64_t size = ticks < 0 ? -static_cast<uint64_t>(ticks) : ticks;
    const uint64_t per_second = 1'000'000'000 / type_.tick_ns;
    std::string fraction = fmt::format(".{:09}", size % per_second * type_.tick_ns);
    fraction.resize(fraction.find_last_not_of("0.") + 1);
    out += fmt::format("\"{}PT{}{}S\"", ticks < 0 ? "-" : "", size / per_second, fraction);
  }

  void append_struct(const Chunk& chunk, size_t i, std::string& out) const {
    out += '{';
    for (size_t child = 0; child < children_.size(); ++child) {
      if (child > 0) out += ',';
      append_json_string(type_.children[child].name, out);
      out += ':';
      children_[child].append(chunk.children[child], chunk.offset + i, out);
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
      children_[0].append(chunk.children[0], item, out);
    }
    out += ']';
  }

  const Type& type_;
  std::optional<TextForm> form_;
  std::vector<JsonWriter> children_;
};

Column render(const Column& column, bool quote_lone_strings) {
  const JsonWriter writer(column.type(), column.name);
  std::string text;
  std::vector<size_t> ends{0};
  for (const Chunk& chunk : column.chunks()) {
    for (size_t i = 0; i < chunk.length; ++i) {
      writer.append(chunk, i, text);
      ends.push_back(text.size());
    }
  }
  std::vector<std::string_view> cells(column.size());
  for (size_t i = 0; i < cells.size(); ++i) {
    const std::string_view cell = std::string_view(text).substr(ends[i], ends[i + 1] - ends[i]);
    if (cell == "null") continue;
    cells[i] = cell[0] == '"' && !quote_lone_strings ? cell.substr(1, cell.size() - 2) : cell;
  }
  return make_text_column(column.name, make_type("U"), cells);
}

}  // namespace

void append_json_string(std::string_view text, std::string& out) {
  out += '"';
  for (const char c : text) {
    if (c == '"' || c == '\\') out += '\\';
    if (static_cast<unsigned char>(c) >= ' ') {
      out += c;
    } else {
      out += c == '\n' ? "\\n" : c == '\t' ? "\\t" : fmt::format("\\u{:04x}", static_cast<int>(c));
    }
  }
  out += '"';
}

Column to_json(const Column& column) { return render(column, true); }

Column to_text_or_json(const Column& column) {
  return has_text_form(column.type()) ? to_text(column) : render(column, false);
}

}  // namespace condjoin
