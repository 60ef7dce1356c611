// A footer is parquet.thrift's FileMetaData in Thrift's compact protocol.
#include "io/parquet_footer.hpp"

#include <stdexcept>
#include <utility>

#include "base/bits.hpp"

namespace condjoin {
namespace {

constexpr std::string_view kMagic = "PAR1";
enum ThriftType : uint8_t {
  kTrue = 1,
  kFalse,
  kByte,
  kInt16,
  kInt32,
  kInt64,
  kDouble,
  kBinary,
  kList,
  kSet,
  kMap,
  kStruct
};
// Field numbers of FileMetaData, RowGroup, ColumnChunk and ColumnMetaData.
constexpr int kFileRows = 3, kFileRowGroups = 4;
constexpr int kGroupColumns = 1, kGroupOffset = 5, kGroupOrdinal = 7;
constexpr int kChunkOffset = 2, kChunkMetadata = 3;
constexpr int kFirstPageOffset = 9, kLastPageOffset = 11;

void append_varint(uint64_t value, std::string& out) {
  for (; value >= 128; value >>= 7) out += static_cast<char>(value | 128);
  out += static_cast<char>(value);
}

// Every integer that is rewritten is 0 or more, so its zigzag form is its double.
void append_integer(uint64_t value, std::string& out) { append_varint(2 * value, out); }

class ThriftReader {
 public:
  explicit ThriftReader(std::string_view bytes) : rest_(bytes) {}

  uint64_t integer() { return varint() / 2; }

  // The length and the element type.
  std::pair<uint64_t, uint8_t> list_header() {
    const uint8_t header = byte();
    return {header >> 4 == 15 ? varint() : header >> 4, header & 15};
  }

  // Copies a struct to `out`. rewrite(field) returns true if it has read and written that field's value.
  template <class Rewrite>
  void copy_struct(std::string& out, const Rewrite& rewrite) {
    for (int field = 0;;) {
      std::string_view from = rest_;
      const uint8_t header = byte();
      if (header != 0) field = header >> 4 ? field + (header >> 4) : static_cast<int>(integer());
      out += from.substr(0, from.size() - rest_.size());
      if (header == 0) return;
      if ((header & 15) <= kFalse || rewrite(field)) continue;
      from = rest_;
      skip(header & 15);
      out += from.substr(0, from.size() - rest_.size());
    }
  }

  void skip(uint8_t type) {
    if (type <= kByte || type == kDouble || type == kBinary) {
      take(type == kBinary ? varint() : type == kDouble ? 8 : 1);
    } else if (type <= kInt64) {
      varint();
    } else if (type == kList || type == kSet) {
      for (auto [count, element] = list_header(); count > 0; --count) skip(element);
    } else if (std::string ignored; type == kStruct) {
      copy_struct(ignored, [](int) { return false; });
    } else {
      throw std::logic_error("A Parquet footer has a type that parquet.thrift does not use.");
    }
  }

 private:
  std::string_view take(size_t size) { return std::exchange(rest_, rest_.substr(size)).substr(0, size); }
  uint8_t byte() { return take(1)[0]; }

  uint64_t varint() {
    uint64_t value = 0;
    for (int shift = 0;; shift += 7) {
      const uint8_t next = byte();
      value |= uint64_t{next & 127U} << (shift & 63);
      if (next < 128) return value;
    }
  }

  std::string_view rest_;
};

void append_list_header(uint64_t structs, std::string& out) {
  out += static_cast<char>(std::min<uint64_t>(structs, 15) << 4 | kStruct);
  if (structs >= 15) append_varint(structs, out);
}

void copy_row_group(ThriftReader& reader, uint64_t shift, uint64_t ordinal, std::string& out) {
  const auto move_offset = [&] {
    const uint64_t offset = reader.integer();
    append_integer(offset == 0 ? 0 : offset + shift, out);  // 0 stands for none
    return true;
  };
  const auto in_metadata = [&](int field) {
    return field >= kFirstPageOffset && field <= kLastPageOffset && move_offset();
  };
  const auto in_chunk = [&](int field) {
    if (field == kChunkMetadata) reader.copy_struct(out, in_metadata);
    return field == kChunkMetadata || (field == kChunkOffset && move_offset());
  };
  reader.copy_struct(out, [&](int field) {
    if (field == kGroupOffset) return move_offset();
    if (field == kGroupOrdinal) {
      reader.integer();
      append_integer(std::min<uint64_t>(ordinal, INT16_MAX), out);  // only encryption reads it
    } else if (field == kGroupColumns) {
      const uint64_t columns = reader.list_header().first;
      append_list_header(columns, out);
      for (uint64_t i = 0; i < columns; ++i) reader.copy_struct(out, in_chunk);
    }
    return field == kGroupOrdinal || field == kGroupColumns;
  });
}

}  // namespace

std::string_view ParquetJoiner::add(std::string_view file) {
  const size_t footer_end = file.size() - kMagic.size() - sizeof(uint32_t);
  const size_t footer_start = footer_end - load_at<uint32_t>(file.substr(footer_end).data(), 0);
  const std::string_view footer = file.substr(footer_start, footer_end - footer_start);
  const size_t skipped = written_ == 0 ? 0 : kMagic.size();
  if (written_ == 0) first_footer_ = footer;
  ThriftReader reader(footer);
  std::string ignored;
  reader.copy_struct(ignored, [&](int field) {
    if (field == kFileRows) rows_ += reader.integer();
    for (uint64_t count = field == kFileRowGroups ? reader.list_header().first : 0; count > 0; --count) {
      copy_row_group(reader, written_ - skipped, row_group_count_++, row_groups_);
    }
    return field == kFileRows || field == kFileRowGroups;
  });
  written_ += footer_start - skipped;
  return file.substr(skipped, footer_start - skipped);
}

std::string ParquetJoiner::footer() const {
  ThriftReader reader(first_footer_);
  std::string out;
  reader.copy_struct(out, [&](int field) {
    if (field == kFileRows) {
      reader.skip(kInt64);
      append_integer(rows_, out);
    } else if (field == kFileRowGroups) {
      reader.skip(kList);
      append_list_header(row_group_count_, out);
      out += row_groups_;
    }
    return field == kFileRows || field == kFileRowGroups;
  });
  const auto size = static_cast<uint32_t>(out.size());
  return out.append(reinterpret_cast<const char*>(&size), sizeof(size)).append(kMagic);
}

}  // namespace condjoin
