#include "exec/row_writer.hpp"

#include "base/parallel.hpp"

namespace condjoin {
namespace {

using From = ResultColumn::From;

// Rows are written this many at a time, so that they stay in the first cache for every column.
constexpr size_t kSliceRows = 4096;

}  // namespace

RowWriter::RowWriter(std::span<const ResultColumn> columns, const Layout& layout)
    : columns_(columns), layout_(layout) {
  for (const auto& [from, source] : columns) {
    const bool padded =
        (from == From::left && layout.pads_left) || (from == From::right && layout.pads_right);
    const bool unchanged = from == From::left && layout.unchanged_left_from;
    gathers_.push_back(unchanged ? nullptr : Gather::make(source, layout.rows, padded));
  }
}

void RowWriter::write(uint64_t at, std::span<const Row> left, std::span<const Row> right) const {
  for (size_t done = 0; done < right.size(); done += kSliceRows) {
    const size_t count = std::min(kSliceRows, right.size() - done);
    write_slice(at + done, left.empty() ? left : left.subspan(done, count), right.subspan(done, count));
  }
}

void RowWriter::write_slice(uint64_t at, std::span<const Row> left, std::span<const Row> right) const {
  const size_t count = right.size();
  const auto has_left = [&](size_t i) { return left.empty() || left[i] != kNoRow; };
  // The rows of the source, for a column that is from neither side alone.
  Row derived[kSliceRows];
  for (size_t c = 0; c < columns_.size(); ++c) {
    if (!gathers_[c]) continue;
    std::span<const Row> rows(derived, count);
    switch (columns_[c].from) {
      case From::left:
        rows = left;
        break;
      case From::right:
        rows = right;
        break;
      case From::both:
        for (size_t i = 0; i < count; ++i) derived[i] = has_left(i) ? left[i] : layout_.left_rows + right[i];
        break;
      case From::indicator:
        for (size_t i = 0; i < count; ++i)
          derived[i] = !has_left(i) ? kRightOnly : right[i] == kNoRow ? kLeftOnly : layout_.if_paired;
    }
    gathers_[c]->write(at, rows);
  }
}

void RowWriter::write_unmatched(uint64_t at, Side side, std::span<const Row> rows) const {
  const std::vector<Row> padding(std::min(kSliceRows, rows.size()), kNoRow);
  parallel_ranges(rows.size(), kSliceRows, [&](size_t begin, size_t end) {
    const std::span<const Row> own = rows.subspan(begin, end - begin), none(padding.data(), end - begin);
    write_slice(at + begin, side == Side::left ? own : none, side == Side::left ? none : own);
  });
}

Table RowWriter::finish() const {
  Table result{.rows = layout_.rows};
  for (size_t c = 0; c < columns_.size(); ++c) {
    const Column& source = columns_[c].source;
    if (gathers_[c]) {
      result.columns.push_back(gathers_[c]->finish());
    } else if (source.size() == layout_.rows) {
      result.columns.push_back(source);
    } else {
      result.columns.push_back(source.slice(layout_.unchanged_left_from.value_or(0), layout_.rows));
    }
  }
  return materialize(std::move(result));
}

double RowWriter::row_bytes(std::span<const ResultColumn> columns) {
  double bytes = 0;
  for (const ResultColumn& column : columns) bytes += least_value_bytes(column.source.type());
  return std::max(bytes, 1.0);
}

}  // namespace condjoin
