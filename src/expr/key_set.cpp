#include "expr/key_set.hpp"

#include "base/error.hpp"
#include "base/parallel.hpp"
#include "exec/join_operator.hpp"
#include "expr/text_set.hpp"
#include "expr/word_set.hpp"
#include "kernels/dictionary.hpp"
#include "kernels/gather.hpp"
#include "kernels/text_form.hpp"

namespace condjoin {
namespace {

constexpr const char* kJoinKey = "key";

class AnyCell final : public CellTest {
  void narrow(const Column&, size_t, size_t, uint64_t*) const override {}
};

Column plain_values(const Column& values) {
  if (values.type().values().kind == Kind::other) {
    fail(ErrorKind::type, "type-unsupported",
         "The values are of type {}. Give one flat column of identifiers.", values.type().describe());
  }
  const Column plain =
      values.type().labels ? decode_dictionary(values) : materialize({{values}, values.size()}).columns[0];
  return plain.may_have_nulls() ? take_where(plain, ColumnTest(plain, std::make_shared<AnyCell>()).run())
                                : plain;
}

bool is_word_integer(const Type& type) {
  return (type.kind == Kind::signed_integer || type.kind == Kind::unsigned_integer) && type.width <= 8;
}

// Whether near_values can convert from one to the other.
bool converts(const Type& from, const Type& to) {
  if (from.tick_ns > 0) return to.tick_ns > 0;
  return is_word_integer(from) && (is_word_integer(to) || (to.kind == Kind::floating && to.width > 2));
}

// For each value, the equal value of `type` if there is one, and otherwise any.
Column near_values(const Column& values, const Type& type) {
  const Type& own = values.type();
  Buffer<char> near(values.size() * type.width);
  for (size_t begin = 0; begin < values.size(); begin += kMaskRows) {
    uint64_t scratch[kMaskRows];
    const size_t count = std::min(kMaskRows, values.size() - begin);
    const void* words = read_words(values, begin, count, scratch);
    for (size_t i = 0; i < count; ++i) {
      Int128 value = own.kind == Kind::unsigned_integer ? Int128{load_at<uint64_t>(words, i)}
                                                        : load_at<int64_t>(words, i);
      if (own.tick_ns > 0) value = value * own.tick_ns / type.tick_ns;
      if (type.kind == Kind::floating)
        value = type.width == 8 ? std::bit_cast<uint64_t>(static_cast<double>(value))
                                : std::bit_cast<uint32_t>(static_cast<float>(value));
      std::memcpy(&near[(begin + i) * type.width], &value, type.width);
    }
  }
  return make_column("", make_type(type.format), std::move(near));
}

CellTestPtr make_typed_word_set(const Column& values) {
  const Chunk& first = values.chunks().front();
  if (const void* stored = first.buffers[1];
      values.type().width == 8 && values.chunks().size() == 1 && reinterpret_cast<uintptr_t>(stored) % 8 == 0)
    return make_word_set(values.type(), {static_cast<const uint64_t*>(stored) + first.offset, values.size()});
  Buffer<uint64_t> words(values.size());  // its slack takes the padding of the last block
  for (size_t begin = 0; begin < values.size(); begin += kMaskRows) {
    const size_t count = std::min(kMaskRows, values.size() - begin);
    std::memmove(&words[begin], read_words(values, begin, count, &words[begin]), count * sizeof(uint64_t));
  }
  return make_word_set(values.type(), words);
}

}  // namespace

KeySet::KeySet(const Column& values)
    : values_(plain_values(values)), prepared_(std::make_shared<PreparedRight>(true)) {}

std::shared_ptr<const TextTable> KeySet::shared_distinct() const {
  const std::lock_guard lock(mutex_);
  const Type& type = values_.type();
  const bool as_text = type.kind == Kind::boolean || type.kind == Kind::null;
  if (!distinct_) distinct_ = std::make_shared<TextTable>(as_text ? to_text(values_) : values_, nullptr);
  return distinct_;
}

// Whether equal values of the list and of `type` have equal bits, once integers are widened, and but for
// floats' zeros and NaNs.
bool KeySet::matches_by_bits(const Type& type) const {
  const Type& own = values_.type();
  if (is_word_integer(own) && is_word_integer(type))
    return own.kind == type.kind || (own.kind == Kind::unsigned_integer ? own : type).width < 8;
  return own.kind == Kind::binary ? type.kind == Kind::binary : own.format == type.format;
}

CellTestPtr KeySet::make_test(const Type& type) const {
  if (values_.size() == 0 || type.kind == Kind::null) return make_empty_set();
  if (type.is_text() || (!is_text() && type.width > 8)) return make_text_set(shared_distinct());
  if (!is_text() && matches_by_bits(type)) return make_typed_word_set(values_);
  if (!is_text()) {
    // The join still decides what is equal, but it reads the list and not the column.
    const Column near = near_values(values_, type), equal = take_where(near, equal_by_value(near));
    return equal.size() == 0 ? make_empty_set() : make_typed_word_set(equal);
  }
  if (type.width <= 8) return make_text_form_set(type, values_);
  const Column parsed = make_column("", make_type(type.format), parse_text_forms(type, values_));
  return make_text_set(std::make_shared<TextTable>(parsed, nullptr));
}

CellTestPtr KeySet::cell_test(const Type& type) const {
  const std::lock_guard lock(mutex_);
  CellTestPtr& test = tests_[type.values().format];
  if (!test) test = make_test(type.values());
  return test;
}

RowMask KeySet::members_in(const Column& column) const {
  const Type& type = column.type().values();
  if (type.kind == Kind::other || (is_text() && values_.size() > 0)) require_text_form(column);
  if (is_text() || values_.size() == 0 || type.kind == Kind::null || matches_by_bits(type))
    return ColumnTest(column, cell_test(type)).run();
  try {
    const bool by_list = converts(values_.type(), type) && values_.size() <= column.size();
    return by_list ? ColumnTest(column, cell_test(type)).run() : equal_by_value(column);
  } catch (const Error& error) {
    if (error.code() != "types-incomparable") throw;
    fail(ErrorKind::type, "types-incomparable",
         "Column '{}' ({}) cannot be compared with values of type {}. Give values of the column's kind, or "
         "strings, which match its text form.",
         column.name, type.describe(), values_.type().describe());
  }
}

// A semi join, so that mixed types compare exactly as they do in joins.
RowMask KeySet::equal_by_value(const Column& column) const {
  Input left{{{column}, column.size()}, {{row_numbers("row", column.size())}, column.size()}};
  Input right{{{values_}, values_.size()}, {{}, values_.size()}};
  left.keys.columns[0].name = right.keys.columns[0].name = kJoinKey;
  const Column rows =
      JoinOperator(JoinRequest({.by = {{kJoinKey, kJoinKey}}}, {.how = How::semi}), right, {}, prepared_)
          .run(left)
          .columns.front();
  RowMask mask(ceil_div(column.size(), 64), 0);
  for (const Chunk& chunk : rows.chunks()) {
    for (size_t i = 0; i < chunk.length; ++i) {
      const auto row = chunk.value<uint64_t>(i);
      mask[row / 64] |= uint64_t{1} << row % 64;
    }
  }
  return mask;
}

const Column& only_column(const Table& values) {
  if (values.columns.size() != 1) {
    fail(ErrorKind::type, "type-unsupported", "The values have {} columns. Give one column of identifiers.",
         values.columns.size());
  }
  return values.columns[0];
}

void require_text_form(const Column& column) {
  if (has_text_form(column.type())) return;
  fail(
      ErrorKind::type, "reindex-membership-column-dtype-unsupported",
      "Column '{}' is of type {}, which has no text form to compare. Filter on a column of strings, numbers, "
      "booleans, dates or times, or cast this one.",
      column.name, column.type().describe());
}

}  // namespace condjoin
