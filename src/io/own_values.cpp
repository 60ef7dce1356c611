#include "io/own_values.hpp"

#include <algorithm>
#include <cstring>

#include "arrow/metadata.hpp"
#include "arrow/read.hpp"
#include "base/error.hpp"
#include "base/quote.hpp"
#include "condjoin/arrow_abi.hpp"
#include "io/parse_cells.hpp"
#include "kernels/dictionary.hpp"
#include "kernels/gather.hpp"

namespace condjoin {
namespace {

using Rewrite = Column (*)(const Column&);

// Gathering gives a nested column children that hold its own items and no others.
Column copy_of(const Column& column) { return take(column, every_row(column.size())); }

Chunk in_one_chunk(const Column& column) {
  return column.chunks().size() == 1 ? column.chunks()[0] : only_chunk(copy_of(column));
}

// The same type for other storage: the field's flags and metadata stay.
TypePtr stored_as(const Type& field, Type storage) {
  storage.flags = field.flags & ~int64_t{ARROW_FLAG_DICTIONARY_ORDERED};
  storage.metadata = field.metadata;
  return std::make_shared<Type>(std::move(storage));
}

// polars lists the labels of an Enum in the field's metadata.
Column without_labels_in_metadata(const Column& column) {
  Type type = column.type();
  if (type.is_ordered_dictionary()) type.flags |= ARROW_FLAG_DICTIONARY_ORDERED;
  Metadata metadata = decode_metadata(type.metadata);
  std::erase_if(metadata, [](const auto& pair) { return pair.first.starts_with("_PL_ENUM_VALUES"); });
  type.metadata = encode_metadata(metadata);
  return column.with_data(std::make_shared<Type>(std::move(type)), column.chunks());
}

Column without_views(const Column& column) {
  if (column.type().kind == Kind::string) {
    const Column compact = compact_text(column);
    return column.with_data(stored_as(column.type(), compact.type()), compact.chunks());
  }
  const TypePtr type = stored_as(column.type(), Type::parse("Z"));
  return column.with_data(type, make_text_column("", type, text_cells(column)).chunks());
}

// A join leaves whatever is quickest under the nulls that it pads with, such as another row's value.
Column with_zero_under_nulls(const Column& column) {
  const size_t width = column.type().width;
  std::vector<Chunk> chunks;
  for (const Chunk& chunk : column.chunks()) {
    Chunk& zeroed = chunks.emplace_back(Chunk{.length = chunk.length});
    zeroed.adopt(make_bitmap(chunk.length, [&](size_t i) { return chunk.is_valid(i); }));
    if (column.type().layout == Layout::bits) {
      zeroed.adopt(make_bitmap(chunk.length, [&](size_t i) {
        return chunk.is_valid(i) && bit_at(chunk.buffers[1], chunk.offset + i);
      }));
      continue;
    }
    Buffer<char> values(chunk.length * width);
    std::copy_n(static_cast<const char*>(chunk.buffers[1]) + chunk.offset * width, values.size(),
                values.data());
    for (size_t i = 0; i < chunk.length; ++i) {
      if (!chunk.is_valid(i)) std::memset(&values[i * width], 0, width);
    }
    zeroed.adopt(std::move(values));
  }
  return column.with_data(column.type_ptr(), std::move(chunks));
}

Column with_children(const Column& nested, Rewrite rewrite) {
  const Column copy = copy_of(nested);
  Type type = nested.type();
  std::vector<Chunk> chunks = copy.chunks();
  for (Chunk& chunk : chunks) {
    for (size_t i = 0; i < type.children.size(); ++i) {
      const Column child = rewrite(Column(nested.name, nested.type().children[i].type, {chunk.children[i]}));
      type.children[i].type = child.type_ptr();
      chunk.children[i] = in_one_chunk(child);
    }
  }
  return nested.with_data(std::make_shared<Type>(std::move(type)), std::move(chunks));
}

// The labels that stay keep their order.
template <class Index>
Chunk with_used_labels(const Chunk& chunk, const Column& labels) {
  std::vector<Row> used;
  std::vector<bool> is_used(labels.size());
  for (size_t i = 0; i < chunk.length; ++i) {
    if (!chunk.is_valid(i) || is_used[chunk.value<Index>(i)]) continue;
    is_used[chunk.value<Index>(i)] = true;
    used.push_back(chunk.value<Index>(i));
  }
  if (used.size() == labels.size()) return chunk;
  std::ranges::sort(used);
  Buffer<Index> new_index(labels.size());
  for (size_t i = 0; i < used.size(); ++i) new_index[used[i]] = static_cast<Index>(i);
  Buffer<Index> indices(chunk.length);
  for (size_t i = 0; i < chunk.length; ++i)
    indices[i] = chunk.is_valid(i) ? new_index[chunk.value<Index>(i)] : 0;
  Chunk trimmed{.length = chunk.length, .labels = std::make_shared<Chunk>(only_chunk(take(labels, used)))};
  trimmed.adopt(make_bitmap(chunk.length, [&](size_t i) { return chunk.is_valid(i); }));
  trimmed.adopt(std::move(indices));
  return trimmed;
}

Column with_used_labels(const Column& dictionary) {
  std::vector<Chunk> chunks;
  for (const Chunk& chunk : dictionary.chunks()) {
    const Column labels(dictionary.name, dictionary.type().labels, {*chunk.labels});
    chunks.push_back(visit_integer_storage(
        dictionary.type(), [&]<class Index>(Index) { return with_used_labels<Index>(chunk, labels); }));
  }
  return dictionary.with_data(dictionary.type_ptr(), std::move(chunks));
}

// pyarrow cannot write a dictionary of views to Parquet.
Column without_views_in_labels(const Column& dictionary) {
  if (dictionary.type().labels->layout != Layout::view) return dictionary;
  Type type = dictionary.type();
  type.labels = without_views(Column("", type.labels, {})).type_ptr();
  std::vector<Chunk> chunks = dictionary.chunks();
  for (Chunk& chunk : chunks) {
    const Column labels = without_views(Column("", dictionary.type().labels, {*chunk.labels}));
    chunk.labels = std::make_shared<Chunk>(in_one_chunk(labels));
  }
  return dictionary.with_data(std::make_shared<Type>(std::move(type)), std::move(chunks));
}

bool has_labels_or_views(const Type& type) {
  return type.labels || type.layout == Layout::view ||
         std::ranges::any_of(type.children,
                             [](const Field& child) { return has_labels_or_views(*child.type); });
}

Column trim_for_parquet(const Column& column) {
  const Type& type = column.type();
  if (!has_labels_or_views(type) || !type.can_gather()) return column;
  if (type.labels) return without_views_in_labels(with_used_labels(without_labels_in_metadata(column)));
  return type.layout == Layout::view ? without_views(column) : with_children(column, trim_for_parquet);
}

}  // namespace

Column own_values_for_arrow(const Column& column) {
  const Type& type = column.type();
  if (!type.can_gather()) {
    fail(ErrorKind::type, "type-unsupported",
         "Column {} ({}) cannot be parted from the rows that were left out. Leave it out with `select`.",
         quote(column.name), type.describe());
  }
  if (type.labels) {
    const Column labelled = without_labels_in_metadata(column);
    const Column decoded = own_values_for_arrow(decode_dictionary(labelled));
    return decoded.with_data(stored_as(labelled.type(), decoded.type()), decoded.chunks());
  }
  if (type.layout == Layout::view) return without_views(column);
  if (!type.children.empty()) return with_children(column, own_values_for_arrow);
  // The last byte of a slice of booleans has the bits of the rows after it.
  const bool has_other_bytes =
      type.layout == Layout::bits || (type.layout == Layout::fixed && column.may_have_nulls());
  return has_other_bytes ? with_zero_under_nulls(column) : column;
}

Column own_values_for_parquet(const Column& column) {
  if (!column.type().is_ordered_dictionary()) return trim_for_parquet(column);
  return without_views_in_labels(without_labels_in_metadata(column));
}

}  // namespace condjoin
