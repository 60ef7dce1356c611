#include "arrow/import.hpp"

#include <cerrno>

#include "arrow/metadata.hpp"
#include "base/error.hpp"
#include "base/parallel.hpp"

namespace condjoin {
namespace {

constexpr int kMaxNesting = 64;

[[noreturn]] void fail_malformed(std::string_view cause) {
  fail(ErrorKind::value, "input-unreadable", "The Arrow input cannot be read: {}.", cause);
}

// A count of pairs, then each key and value behind its 32-bit length.
std::string copy_metadata(const char* metadata) {
  if (!metadata) return {};
  size_t size = sizeof(int32_t);
  for (int32_t texts = 2 * load_at<int32_t>(metadata, 0); texts > 0; --texts) {
    size += sizeof(int32_t) + load_at<int32_t>(metadata + size, 0);
  }
  return {metadata, size};
}

// Whether the type has the children and the width that its format calls for.
bool is_well_formed(const Type& type) {
  if (type.labels && !is_integer(type.kind)) return false;
  if (type.kind == Kind::decimal && (!std::has_single_bit(type.width) || type.width < 4 || type.width > 32))
    return false;
  if (type.width > INT32_MAX) return false;
  if (type.layout == Layout::structure || type.layout == Layout::foreign) return true;
  return type.children.size() == (is_list(type.layout) ? 1 : 0);
}

// An extension type over numbers, such as pandas' period, gives them a meaning that is not known here.
bool has_unknown_meaning(const Type& type) {
  return type.layout == Layout::fixed && !type.labels && !type.is_text() && !extension_name(type).empty();
}

Field import_field(const ArrowSchema& schema, int depth) {
  if (depth > kMaxNesting) {
    fail(ErrorKind::value, "limit-exceeded", "A column's type is nested over {} deep. Leave it out.",
         kMaxNesting);
  }
  if (!schema.release || !schema.format) fail_malformed("its schema has been released");
  Type type = Type::parse(schema.format);
  type.flags = schema.flags;
  type.metadata = copy_metadata(schema.metadata);
  for (int64_t i = 0; i < schema.n_children; ++i)
    type.children.push_back(import_field(*schema.children[i], depth + 1));
  if (schema.dictionary) type.labels = import_field(*schema.dictionary, depth + 1).type;
  if (!is_well_formed(type)) fail_malformed(fmt::format("a field of format '{}' is malformed", type.format));
  if (has_unknown_meaning(type)) type.kind = Kind::other;
  return {schema.name ? schema.name : "", std::make_shared<Type>(std::move(type))};
}

int64_t least_buffers(Layout layout) {
  switch (layout) {
    case Layout::none:
    case Layout::foreign:
      return 0;
    case Layout::fixed_list:
    case Layout::structure:
      return 1;
    case Layout::offsets32:
    case Layout::offsets64:
    case Layout::view:
      return 3;
    default:
      return 2;
  }
}

// Whether the buffers and children of a chunk with rows can hold them, as far as that shows in constant time.
// The interface lets a buffer be null only if it would be empty, and does not give the sizes of the others.
bool holds_its_rows(const Chunk& chunk, const Type& type) {
  const auto children_reach = [&](size_t items) {
    return std::ranges::all_of(chunk.children, [=](const Chunk& child) { return child.length >= items; });
  };
  const size_t end = chunk.offset + chunk.length;
  switch (type.layout) {
    case Layout::bits:
      return chunk.buffers[1];
    case Layout::fixed:
      return chunk.buffers[1] || type.width == 0;
    case Layout::view:
      return chunk.buffers[1] && (chunk.buffers.size() == 3 || chunk.buffers.back());
    case Layout::offsets32:
      return chunk.buffers[1] && (chunk.buffers[2] || chunk.value<int32_t>(chunk.length) == 0);
    case Layout::offsets64:
      return chunk.buffers[1] && (chunk.buffers[2] || chunk.value<int64_t>(chunk.length) == 0);
    case Layout::list32:
      return chunk.buffers[1] && children_reach(chunk.value<int32_t>(chunk.length));
    case Layout::list64:
      return chunk.buffers[1] && children_reach(chunk.value<int64_t>(chunk.length));
    case Layout::fixed_list:
      return children_reach(end * type.width);
    case Layout::structure:
      return children_reach(end);
    default:
      return true;
  }
}

Chunk import_chunk(const ArrowArray& array, const Type& type, const std::shared_ptr<const void>& owner) {
  if (array.length < 0 || array.offset < 0 || array.n_buffers < least_buffers(type.layout) ||
      array.n_children != std::ssize(type.children) || !array.dictionary != !type.labels) {
    fail_malformed(fmt::format("an array does not have the shape of its type, {}", type.describe()));
  }
  Chunk chunk{.length = static_cast<size_t>(array.length),
              .offset = static_cast<size_t>(array.offset),
              .owners = {owner}};
  if (type.layout != Layout::none) chunk.buffers.assign(array.buffers, array.buffers + array.n_buffers);
  // A null count of -1 means unknown, so only 0 lets the bitmap go.
  if (array.null_count == 0 && least_buffers(type.layout) > 0) chunk.buffers[0] = nullptr;
  for (size_t i = 0; i < type.children.size(); ++i) {
    chunk.children.push_back(import_chunk(*array.children[i], *type.children[i].type, owner));
  }
  if (type.labels)
    chunk.labels = std::make_shared<Chunk>(import_chunk(*array.dictionary, *type.labels, owner));
  const bool lacks_bitmap = array.null_count > 0 && least_buffers(type.layout) > 0 && !chunk.validity();
  if (chunk.length > 0 && (lacks_bitmap || !holds_its_rows(chunk, type)))
    fail_malformed(fmt::format("an array of {} lacks a buffer, or has too short a child", type.describe()));
  return chunk;
}

}  // namespace

StreamReader::StreamReader(ArrowArrayStream* stream) : stream_(stream) {
  if (!stream_.release) fail_malformed("its stream has been consumed already");
  Owned<ArrowSchema> schema;
  check(stream_.get_schema(&stream_, &schema));
  const Field top = import_field(schema, 0);
  batch_type_ = top.type;
  fields_ = batch_type_->layout == Layout::structure ? batch_type_->children : std::vector{top};
}

void StreamReader::check(int status) {
  if (status == 0) return;
  if (status == ENOMEM) throw std::bad_alloc();
  const char* message = stream_.get_last_error(&stream_);
  fail_malformed(message ? message : std::strerror(status));
}

std::optional<size_t> StreamReader::read_batch(std::vector<std::vector<Chunk>>& chunks) {
  const auto array = std::make_shared<Owned<ArrowArray>>();
  if (!ended_) check(stream_.get_next(&stream_, array.get()));
  ended_ = !array->release;
  if (ended_) return std::nullopt;
  Chunk batch = import_chunk(*array, *batch_type_, array);
  const size_t rows = batch.length;
  if (batch_type_->layout != Layout::structure) {
    chunks[0].push_back(std::move(batch));
    return rows;
  }
  for (size_t i = 0; batch.validity() && i < rows; ++i) {
    if (!batch.is_valid(i)) fail_malformed("a whole row is null, so it is a struct column and not a table");
  }
  for (size_t i = 0; i < fields_.size(); ++i) {
    Chunk& child = batch.children[i];
    child.offset += batch.offset;
    child.length = rows;
    chunks[i].push_back(std::move(child));
  }
  return rows;
}

Table StreamReader::make_table(std::vector<std::vector<Chunk>> chunks, size_t rows) const {
  check_row_limit(rows);
  Table table{.rows = rows};
  for (size_t i = 0; i < fields_.size(); ++i)
    table.columns.emplace_back(fields_[i].name, fields_[i].type, std::move(chunks[i]));
  return table;
}

Table StreamReader::empty_table() const {
  return make_table(std::vector<std::vector<Chunk>>(fields_.size()), 0);
}

std::optional<Table> StreamReader::next() {
  std::vector<std::vector<Chunk>> chunks(fields_.size());
  const auto rows = read_batch(chunks);
  return rows ? std::optional(make_table(std::move(chunks), *rows)) : std::nullopt;
}

Table StreamReader::read_all() {
  std::vector<std::vector<Chunk>> chunks(fields_.size());
  size_t total = 0;
  while (const auto rows = read_batch(chunks)) {
    total += *rows;
    check_row_limit(total);
    check_interrupt();
  }
  return make_table(std::move(chunks), total);
}

}  // namespace condjoin
