#include "arrow/export.hpp"

#include <cerrno>
#include <deque>

#include "arrow/import.hpp"
#include "base/error.hpp"

namespace condjoin {
namespace {

// What an exported schema or array points to. A consumer may move a child out, so each has its own.
template <class Struct, class Source>
struct Holder {
  Source source;
  std::vector<Owned<Struct>> children;
  std::vector<Struct*> child_pointers;
  Owned<Struct> dictionary;

  Holder(Source held, size_t child_count) : source(std::move(held)), children(child_count) {
    for (Struct& child : children) child_pointers.push_back(&child);
  }

  static void hand_over(std::unique_ptr<Holder> holder, Struct* out) {
    out->n_children = std::ssize(holder->children);
    out->children = holder->child_pointers.data();
    out->dictionary = holder->dictionary.release ? &holder->dictionary : nullptr;
    out->private_data = holder.release();
    out->release = [](Struct* self) {
      delete static_cast<Holder*>(self->private_data);
      self->release = nullptr;
    };
  }
};

void export_field(const Field& field, ArrowSchema* out) {
  using SchemaHolder = Holder<ArrowSchema, Field>;
  const Type& type = *field.type;
  auto holder = std::make_unique<SchemaHolder>(field, type.children.size());
  for (size_t i = 0; i < type.children.size(); ++i) export_field(type.children[i], &holder->children[i]);
  if (type.labels) export_field({"", type.labels}, &holder->dictionary);
  *out = {type.format.c_str(), holder->source.name.c_str(),
          type.metadata.empty() ? nullptr : type.metadata.data(), type.flags};
  SchemaHolder::hand_over(std::move(holder), out);
}

// The interface lets -1 stand for a count that is not known, which saves a pass.
int64_t null_count(const Chunk& chunk, const Type& type) {
  if (type.layout == Layout::none) return static_cast<int64_t>(chunk.length);
  const bool is_union = type.format.starts_with("+u");  // whose first buffer is no bitmap
  const bool has_bitmap = !is_union && chunk.validity();
  return has_bitmap && chunk.length > 0 ? -1 : 0;
}

void export_chunk(const Chunk& chunk, const Type& type, ArrowArray* out) {
  using ArrayHolder = Holder<ArrowArray, Chunk>;
  auto holder = std::make_unique<ArrayHolder>(Chunk{.buffers = chunk.buffers, .owners = chunk.owners},
                                              type.children.size());
  for (size_t i = 0; i < type.children.size(); ++i)
    export_chunk(chunk.children[i], *type.children[i].type, &holder->children[i]);
  if (type.labels) export_chunk(*chunk.labels, *type.labels, &holder->dictionary);
  holder->source.buffers.reserve(1);  // the list itself is never null, even if it is empty
  *out = {.length = static_cast<int64_t>(chunk.length),
          .null_count = null_count(chunk, type),
          .offset = static_cast<int64_t>(chunk.offset),
          .n_buffers = std::ssize(chunk.buffers),
          .buffers = holder->source.buffers.data()};
  ArrayHolder::hand_over(std::move(holder), out);
}

// A record batch ends wherever a chunk of any column does.
std::deque<Chunk> record_batches(const Table& table) {
  std::vector<size_t> edges{0, table.rows};
  for (const Column& column : table.columns)
    edges.insert(edges.end(), column.starts().begin(), column.starts().end());
  std::ranges::sort(edges);
  edges.erase(std::unique(edges.begin(), edges.end()), edges.end());
  // An empty table still has a batch if it can, because categories travel with the data.
  const auto has_chunk = [](const Column& column) { return !column.chunks().empty(); };
  if (table.rows == 0 && std::ranges::all_of(table.columns, has_chunk)) edges.push_back(0);
  std::deque<Chunk> batches;
  for (size_t i = 0; i + 1 < edges.size(); ++i) {
    Chunk& batch = batches.emplace_back(Chunk{.length = edges[i + 1] - edges[i], .buffers = {nullptr}});
    for (const Column& column : table.columns)
      batch.children.push_back(column.slice(edges[i], batch.length).chunks().front());
  }
  return batches;
}

// The private data of an exported stream.
struct Producer {
  TypePtr batch_type;
  std::function<std::optional<Table>()> next;
  std::deque<Chunk> pending;
  int status = 0;
  std::string error;

  static Producer& of(ArrowArrayStream* stream) { return *static_cast<Producer*>(stream->private_data); }

  // A stream that has failed fails from then on: going on would skip rows, or pass for the end.
  template <class Work>
  int guard(const Work& work) noexcept {
    try {
      if (status == 0) work();
    } catch (const std::bad_alloc&) {
      status = ENOMEM;
      describe([] { return std::string(out_of_memory().what()); });
    } catch (const std::exception& failure) {
      status = EINVAL;
      describe([&] { return std::string(failure.what()); });
    } catch (...) {
      status = ECANCELED;
    }
    return status;
  }

  template <class Message>
  void describe(const Message& message) noexcept {
    try {
      error = message();
    } catch (const std::bad_alloc&) {
      status = ENOMEM;
    }
  }

  // Unifying the dictionaries of a batch can widen their indices, and a stream has only one schema.
  void require_schema(const Table& table) const {
    for (size_t i = 0; i < table.columns.size(); ++i) {
      if (table.columns[i].type().same_storage(*batch_type->children[i].type)) continue;
      fail(ErrorKind::overflow, "limit-exceeded",
           "The labels of column '{}' outgrow their index type. Give it wider indices.",
           table.columns[i].name);
    }
  }

  void produce(ArrowArray* out) {
    out->release = nullptr;
    while (pending.empty()) {
      const std::optional<Table> table = next();
      if (!table) return;
      require_schema(*table);
      pending = record_batches(*table);
    }
    export_chunk(pending.front(), *batch_type, out);
    pending.pop_front();
  }
};

}  // namespace

void export_stream(Table shape, std::function<std::optional<Table>()> next, ArrowArrayStream* out) {
  Type batch_type = Type::parse("+s");
  batch_type.flags = 0;
  for (Column& column : shape.columns)
    batch_type.children.push_back({std::move(column.name), column.type_ptr()});
  out->private_data = new Producer{std::make_shared<Type>(std::move(batch_type)), std::move(next)};
  out->get_schema = [](ArrowArrayStream* self, ArrowSchema* schema) {
    return Producer::of(self).guard([&] { export_field({"", Producer::of(self).batch_type}, schema); });
  };
  out->get_next = [](ArrowArrayStream* self, ArrowArray* array) {
    return Producer::of(self).guard([&] { Producer::of(self).produce(array); });
  };
  out->get_last_error = [](ArrowArrayStream* self) {
    return Producer::of(self).error.empty() ? nullptr : Producer::of(self).error.c_str();
  };
  out->release = [](ArrowArrayStream* self) {
    delete &Producer::of(self);
    self->release = nullptr;
  };
}

void export_table(Table table, ArrowArrayStream* out) {
  auto once = [rest = std::optional(table)]() mutable { return std::exchange(rest, std::nullopt); };
  export_stream(std::move(table), std::move(once), out);
}

}  // namespace condjoin
