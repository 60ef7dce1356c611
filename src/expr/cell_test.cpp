#include "expr/cell_test.hpp"

#include "base/parallel.hpp"
#include "kernels/dictionary.hpp"
#include "kernels/gather.hpp"
#include "kernels/label_map.hpp"
#include "kernels/mask_kernels.hpp"
#include "kernels/slot_table.hpp"
#include "kernels/text_form.hpp"

namespace condjoin {
namespace {

class EmptySet final : public CellTest {
  void narrow(const Column&, size_t, size_t count, uint64_t* mask) const override {
    std::fill_n(mask, ceil_div(count, 64), 0);
  }
};

class FullSet final : public CellTest {
  void narrow(const Column&, size_t, size_t, uint64_t*) const override {}
};

class Negated final : public CellTest {
 public:
  explicit Negated(CellTestPtr test) : test_(std::move(test)) {}
  void narrow(const Column& column, size_t begin, size_t count, uint64_t* mask) const override {
    uint64_t passing[kMaskWords];
    const size_t words = ceil_div(count, 64);
    std::copy_n(mask, words, passing);
    test_->narrow(column, begin, count, passing);
    for (size_t i = 0; i < words; ++i) mask[i] &= ~passing[i];
  }

 private:
  CellTestPtr test_;
};

class OnTextForm final : public CellTest {
 public:
  explicit OnTextForm(CellTestPtr test) : test_(std::move(test)) {}
  void narrow(const Column& column, size_t begin, size_t count, uint64_t* mask) const override {
    if (column.type().kind == Kind::string) return test_->narrow(column, begin, count, mask);
    test_->narrow(to_text(column.slice(begin, count)), 0, count, mask);
  }

 private:
  CellTestPtr test_;
};

void clear_nulls(const Column& column, size_t begin, size_t count, uint64_t* mask) {
  column.for_each_span(begin, count, [&](const Chunk& chunk, size_t first, size_t length, size_t done) {
    if (!chunk.validity()) return;
    for (size_t i = 0; i < length;) {
      const size_t at = done + i, part = std::min(length - i, 64 - at % 64);
      const uint64_t nulls = ~load_bits(chunk.validity(), chunk.offset + first + i, part) & low_bits(part);
      mask[at / 64] &= ~(nulls << at % 64);
      i += part;
    }
  });
}

}  // namespace

CellTestPtr make_empty_set() { return std::make_shared<EmptySet>(); }
CellTestPtr make_full_set() { return std::make_shared<FullSet>(); }
CellTestPtr negated(CellTestPtr test) { return std::make_shared<Negated>(std::move(test)); }
CellTestPtr on_text_form(CellTestPtr test) { return std::make_shared<OnTextForm>(std::move(test)); }

ColumnTest::ColumnTest(const Column& column, CellTestPtr test)
    : column_(column.type().labels ? unify_labels(column)
                                   : materialize({{column}, column.size()}).columns[0]),
      test_(std::move(test)) {
  if (!column.type().labels) return;
  const Column labels = labels_of(column_);
  const RowMask passing = ColumnTest(labels, test_).run();
  passing_labels_ = Buffer<uint8_t>(labels.size());
  for (size_t i = 0; i < labels.size(); ++i) passing_labels_[i] = bit_at(passing.data(), i);
}

void ColumnTest::narrow(size_t begin, size_t count, uint64_t* mask) const {
  const size_t words = ceil_div(count, 64);
  if (column_.type().labels) {
    uint8_t flags[kMaskRows] = {};
    map_labels<uint8_t>(column_, begin, count, 0, flags,
                        [passing = passing_labels_.data()](size_t label) { return passing[label]; });
    return keep_flagged(flags, words, mask);
  }
  if (column_.type().kind == Kind::null) return void(std::fill_n(mask, words, 0));
  if (column_.may_have_nulls()) clear_nulls(column_, begin, count, mask);
  if (std::any_of(mask, mask + words, std::identity())) test_->narrow(column_, begin, count, mask);
}

RowMask ColumnTest::run() const {
  return make_row_mask(column_.size(),
                       [&](size_t begin, size_t count, uint64_t* mask) { narrow(begin, count, mask); });
}

RowMask make_row_mask(size_t rows, const std::function<void(size_t, size_t, uint64_t*)>& narrow) {
  constexpr size_t kBlocksInTask = 16;
  RowMask mask(ceil_div(rows, 64));
  parallel_ranges(rows, kBlocksInTask * kMaskRows, [&](size_t first, size_t end) {
    for (size_t begin = first; begin < end; begin += kMaskRows) {
      const size_t count = std::min(kMaskRows, end - begin);
      set_rows(count, &mask[begin / 64]);
      narrow(begin, count, &mask[begin / 64]);
    }
  });
  return mask;
}

void keep_found(std::span<const Row> rows, const uint32_t* ids, size_t words, uint64_t* mask) {
  uint8_t flags[kMaskRows] = {};
  for (size_t i = 0; i < rows.size(); ++i) flags[rows[i]] = ids[i] != kAbsentId;
  keep_flagged(flags, words, mask);
}

const void* read_words(const Column& column, size_t begin, size_t count, uint64_t* scratch) {
  const Type& type = column.type();
  const void* words = scratch;
  column.for_each_span(begin, count, [&](const Chunk& chunk, size_t first, size_t length, size_t done) {
    const size_t from = chunk.offset + first;
    const char* values = static_cast<const char*>(chunk.buffers[1]);
    if (type.layout == Layout::bits) {
      for (size_t i = 0; i < length; ++i) scratch[done + i] = bit_at(values, from + i);
    } else if (type.width == 8 && length == count && count % 64 == 0) {
      words = values + from * 8;
    } else {
      widen(values + from * type.width, type.width, type.kind != Kind::unsigned_integer, length,
            scratch + done);
    }
  });
  std::fill(scratch + count, scratch + ceil_div(count, 64) * 64, 0);
  return words;
}

}  // namespace condjoin
