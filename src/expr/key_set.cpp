#include "expr/key_set.hpp"

#include <fmt/format.h>

#include <set>

#include "arrow/read.hpp"
#include "base/error.hpp"
#include "expr/evaluate.hpp"
#include "expr/logic.hpp"
#include "expr/real_math.hpp"
#include "expr/text_set.hpp"
#include "expr/typing.hpp"
#include "expr/word_set.hpp"
#include "kernels/dictionary.hpp"
#include "kernels/gather.hpp"
#include "kernels/in_place.hpp"
#include "kernels/text_form.hpp"

namespace condjoin {

struct KeySet::Numbers {
  std::shared_ptr<const WordTest> words;
  std::set<BigInt> too_wide;  // the ticks that need more than 64 bits
};

namespace {

Column plain_values(const Column& values) {
  if (values.type().values().kind == Kind::other) {
    fail(ErrorKind::type, "type-unsupported",
         "The values are of type {}. Give one flat column of identifiers.", values.type().describe());
  }
  const Column plain =
      values.type().labels ? decode_dictionary(values) : materialize({{values}, values.size()}).columns[0];
  return plain.may_have_nulls() ? take_where(plain, ColumnTest(plain, make_full_set()).run()) : plain;
}

// Whether equal values of the two types have equal bits, once integers are widened, and but for floats' zeros
// and NaNs.
bool match_by_bits(const Type& own, const Type& type) {
  if (is_word_integer(own) && is_word_integer(type))
    return own.kind == type.kind || (own.kind == Kind::unsigned_integer ? own : type).width < 8;
  return own.kind == Kind::binary ? type.is_text() : own.format == type.format;
}

CellTestPtr make_typed_word_set(const Column& values) {
  if (const auto* words = static_cast<const uint64_t*>(words_in_place(values, 0, values.size())))
    return make_word_set(values.type(), {words, values.size()});
  Buffer<uint64_t> words(values.size());  // its slack takes the padding of the last block
  for (size_t begin = 0; begin < values.size(); begin += kMaskRows) {
    const size_t count = std::min(kMaskRows, values.size() - begin);
    std::memmove(&words[begin], read_words(values, begin, count, &words[begin]), count * sizeof(uint64_t));
  }
  return make_word_set(values.type(), words);
}

// Calls use(block, row) for each member that `converted` holds unchanged.
template <class Block, class Use>
void for_each_unchanged(const Values& members, const Values& converted, const Values& read, const Use& use) {
  const RowMask unchanged = rows_passing(ops::compare(members, Op::eq, converted), members.rows);
  const Scratch<Block> block;
  for_each_block(0, members.rows, [&](size_t begin, size_t count) {
    check_interrupt();
    read.read({begin, count}, *block);
    for (size_t i = 0; i < count; ++i) {
      if (bit_at(unchanged.data(), begin + i)) use(*block, i);
    }
  });
}

KeySet::Numbers doubles_of(const Values& members) {
  std::vector<uint64_t> words;
  const Values doubles = ops::to_real(members);
  for_each_unchanged<RealBlock>(members, doubles, doubles, [&](const RealBlock& block, size_t i) {
    words.push_back(std::bit_cast<uint64_t>(block.values[i]));
  });
  return {make_word_set(*make_type("g"), words)};
}

// The ticks of `grain` that the members are, where they are whole.
KeySet::Numbers ticks_of(const Values& members, const Rational& grain) {
  std::vector<uint64_t> words;
  KeySet::Numbers numbers;
  const Values ticks = ops::rounded_to(members, grain, ops::Rounding::down);
  for_each_unchanged<ExactBlock>(members, ticks, ticks, [&](const ExactBlock& block, size_t i) {
    if (block.state(i) != kFinite) return;
    block.visit([&](const auto* read) {
      if (read[i] >= INT64_MIN && read[i] <= INT64_MAX) {
        words.push_back(static_cast<uint64_t>(static_cast<int64_t>(read[i])));
      } else {
        numbers.too_wide.emplace(read[i]);
      }
    });
  });
  numbers.words = make_word_set(*make_type("l"), words);
  return numbers;
}

void keep_listed(const KeySet::Numbers& numbers, ExactBlock& block, size_t count, uint64_t* mask) {
  if (!block.all_finite) narrow_each(count, mask, [&](size_t i) { return block.states[i] == kFinite; });
  if (block.width == ExactBlock::Width::narrow) return numbers.words->keep_members(block.narrow, count, mask);
  uint64_t wide_members[kMaskWords] = {};
  block.visit([&](const auto* ticks) {
    narrow_each(count, mask, [&](size_t i) {
      const bool fits = ticks[i] >= INT64_MIN && ticks[i] <= INT64_MAX;
      if (fits) block.narrow[i] = static_cast<int64_t>(ticks[i]);
      if (!fits && numbers.too_wide.contains(BigInt(ticks[i])))
        wide_members[i / 64] |= uint64_t{1} << (i % 64);
      return fits;
    });
  });
  numbers.words->keep_members(block.narrow, count, mask);
  for (size_t word = 0; word < ceil_div(count, 64); ++word) mask[word] |= wide_members[word];
}

Values among_numbers(const Values& values, const KeySet& keys, std::string_view name) {
  if (values.domain == Domain::real) {
    return ops::test_blocks<RealBlock>(
        values, name, [numbers = keys.numbers_like(values)](RealBlock& block, size_t count, uint64_t* mask) {
          numbers->words->keep_members(block.values, count, mask);
        });
  }
  Values ticks = values;
  ticks.unit = ops::to_common_unit({&ticks, 1});
  return ops::test_blocks<ExactBlock>(
      ticks, name, [numbers = keys.numbers_like(ticks)](ExactBlock& block, size_t count, uint64_t* mask) {
        keep_listed(*numbers, block, count, mask);
      });
}

// Computed values are tested a block at a time, as a column of their type.
Values among_as_cells(const Values& values, const KeySet& keys, std::string_view name) {
  Values result = ops::boolean_shape();
  result.reader = Values::Test([test = keys.cell_test(*values.type)](Inputs in, const RowBlock& block,
                                                                     uint64_t* is_true, uint64_t* is_false) {
    const Column cells = evaluate_blocks(*in[0], block.count, [&](size_t, size_t) { return block; });
    ColumnTest(cells, make_full_set()).narrow(0, block.count, is_true);
    ops::split_rows(block.count, is_true, is_false,
                    [&] { ColumnTest(cells, test).narrow(0, block.count, is_true); });
  });
  return ops::node(std::move(result), name, {values});
}

void require_comparable(const Values& values, const KeySet& keys) {
  if (keys.values().size() == 0 || values.family == Family::any) return;
  if (keys.is_text() && values.column) return require_text_form(*values.column);
  const bool fits = keys.is_text() ? has_text_form(*values.type) && values.family != Family::address
                                   : ops::column(keys.values(), Side::left).family == values.family;
  if (fits) return;
  fail(ErrorKind::type, "types-incomparable",
       "{} cannot be compared with values of type {}. Give values of its kind, or strings, which match its "
       "text form.",
       values.description(), keys.values().type().describe());
}

}  // namespace

KeySet::KeySet(const Column& values) : values_(plain_values(values)) {}

std::shared_ptr<const TextTable> KeySet::shared_distinct() const {
  return distinct_.get([&] {
    const bool as_text = values_.type().kind == Kind::boolean || values_.type().kind == Kind::null;
    return std::make_shared<TextTable>(as_text ? to_text(values_) : values_, nullptr);
  });
}

bool KeySet::tests_cells_of(const Type& type) const {
  return is_text() || values_.size() == 0 || type.values().kind == Kind::null ||
         match_by_bits(values_.type(), type.values());
}

CellTestPtr KeySet::make_test(const Type& type) const {
  if (values_.size() == 0 || type.kind == Kind::null) return make_empty_set();
  if (type.is_text() || (!is_text() && type.width > 8)) return make_text_set(shared_distinct());
  if (!is_text()) return make_typed_word_set(values_);
  if (type.width <= 8) return make_text_form_set(type, values_);
  const Column parsed = make_column("", make_type(type.format), parse_text_forms(type, values_));
  return make_text_set(std::make_shared<TextTable>(parsed, nullptr));
}

CellTestPtr KeySet::cell_test(const Type& type) const {
  return tests_.get(type.values().format, [&] { return make_test(type.values()); });
}

std::shared_ptr<const KeySet::Numbers> KeySet::numbers_like(const Values& values) const {
  return numbers_.get({values.domain, values.unit}, [&] {
    const Values members = ops::column(values_, Side::left);
    return std::make_shared<Numbers>(values.domain == Domain::real ? doubles_of(members)
                                                                   : ticks_of(members, values.unit));
  });
}

RowMask KeySet::members_in(const Column& column) const {
  if (column.type().values().kind == Kind::other) require_text_form(column);
  const Values values = ops::column(column, Side::left);
  require_comparable(values, *this);
  if (tests_cells_of(column.type())) return ColumnTest(column, cell_test(column.type())).run();
  return rows_passing(among_numbers(values, *this, "in"), column.size());
}

Values ops::among(const Values& values, const std::shared_ptr<const KeySet>& keys,
                  std::string_view spelling) {
  require_comparable(values, *keys);
  const std::string name =
      spelling.empty() ? fmt::format("in {}", fmt::ptr(keys.get())) : fmt::format("in {}", spelling);
  const Column* column = values.plain_column();
  if (column && keys->tests_cells_of(column->type()))
    return test_cells(values, name, keys->cell_test(column->type()));
  if (keys->values().size() == 0 || values.family == Family::any) {
    return with_block_type(values.domain, [&]<class Block>(std::type_identity<Block>) {
      return test_blocks<Block>(values, name, [](Block&, size_t count, uint64_t* mask) {
        std::fill_n(mask, ceil_div(count, 64), 0);
      });
    });
  }
  return keys->values().type().is_text() ? among_as_cells(values, *keys, name)
                                         : among_numbers(values, *keys, name);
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
