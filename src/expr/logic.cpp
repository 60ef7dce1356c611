#include "expr/logic.hpp"

#include <fmt/format.h>

#include "expr/range_test.hpp"
#include "expr/real_math.hpp"
#include "expr/typing.hpp"
#include "kernels/dictionary.hpp"
#include "kernels/mask_kernels.hpp"

namespace condjoin::ops {
namespace {

bool has_rows(const uint64_t* mask, size_t words) { return std::any_of(mask, mask + words, std::identity()); }

// As Values::test. Each part is asked only about `open`, the rows that no part has found false yet.
void test_all(Inputs parts, const RowBlock& block, uint64_t* is_true, uint64_t* is_false) {
  const size_t words = ceil_div(block.count, 64);
  if (!is_false) {
    for (size_t i = 0; i < parts.size() && has_rows(is_true, words); ++i) parts[i]->test(block, is_true);
    return;
  }
  uint64_t open[kMaskWords], part_true[kMaskWords], part_false[kMaskWords];
  std::copy_n(is_true, words, open);
  std::fill_n(is_false, words, 0);
  for (size_t i = 0; i < parts.size() && has_rows(open, words); ++i) {
    std::copy_n(open, words, part_true);
    parts[i]->test(block, part_true, part_false);
    for (size_t word = 0; word < words; ++word) {
      is_true[word] &= part_true[word];
      is_false[word] |= part_false[word];
      open[word] &= ~part_false[word];
    }
  }
}

// Likewise, but `open` has the rows that no part has found true yet.
void test_any(Inputs parts, const RowBlock& block, uint64_t* is_true, uint64_t* is_false) {
  const size_t words = ceil_div(block.count, 64);
  uint64_t open[kMaskWords], part_true[kMaskWords], part_false[kMaskWords];
  std::copy_n(is_true, words, open);
  if (is_false) std::copy_n(open, words, is_false);
  std::fill_n(is_true, words, 0);
  for (size_t i = 0; i < parts.size() && has_rows(open, words); ++i) {
    std::copy_n(open, words, part_true);
    parts[i]->test(block, part_true, is_false ? part_false : nullptr);
    for (size_t word = 0; word < words; ++word) {
      is_true[word] |= part_true[word];
      if (is_false) is_false[word] &= part_false[word];
      open[word] &= ~part_true[word];
    }
  }
}

void test_opposite(Inputs in, const RowBlock& block, uint64_t* is_true, uint64_t* is_false) {
  const size_t words = ceil_div(block.count, 64);
  uint64_t inner_true[kMaskWords];
  std::copy_n(is_true, words, inner_true);
  in[0]->test(block, inner_true, is_true);
  if (is_false) std::copy_n(inner_true, words, is_false);
}

Values connect(std::vector<Values> parts, std::string_view name, Values::Test test) {
  for (Values& part : parts) part = require_boolean(part, fmt::format("`{}`", name));
  Values result = boolean_shape();
  result.reader = std::move(test);
  return node(std::move(result), name, std::move(parts));
}

// The operands are in one domain and, if they are exact, in one unit.
Values compare_alike(Values a, Op op, Values b) {
  Values result = boolean_shape();
  result.reader = with_block_type(a.domain, [op]<class Block>(std::type_identity<Block>) {
    return Values::Test([op](Inputs in, const RowBlock& block, uint64_t* is_true, uint64_t* is_false) {
      const size_t words = ceil_div(block.count, 64);
      const Scratch<Block> first, second;
      in[0]->read(block, *first);
      in[1]->read(block, *second);
      uint8_t flags[kBlockRows] = {};
      if (is_false) {
        std::copy_n(is_true, words, is_false);
        flag_holding(*first, negated(op), *second, block.count, flags);
        keep_flagged(flags, words, is_false);
      }
      flag_holding(*first, op, *second, block.count, flags);
      keep_flagged(flags, words, is_true);
    });
  });
  return node(std::move(result), operator_name(op), {std::move(a), std::move(b)});
}

// An exact value is at most a double if the next double up from it is, and below it if the next one down is.
Values compare_exact_with_real(const Values& exact, Op op, const Values& real) {
  if (op == Op::ne) return opposite_of(compare_exact_with_real(exact, Op::eq, real));
  if (op == Op::eq)
    return all_of(
        {compare_exact_with_real(exact, Op::le, real), compare_exact_with_real(exact, Op::ge, real)});
  const Rounding rounding = op == Op::le || op == Op::gt ? Rounding::up : Rounding::down;
  return compare(to_real(exact, rounding), op, real);
}

}  // namespace

Values all_of(std::vector<Values> parts) { return connect(std::move(parts), "and", test_all); }
Values any_of(std::vector<Values> parts) { return connect(std::move(parts), "or", test_any); }
Values opposite_of(const Values& test) { return connect({test}, "not", test_opposite); }

Values is_missing(const Values& values) {
  Values result = boolean_shape();
  result.reader = with_block_type(values.domain, []<class Block>(std::type_identity<Block>) {
    return Values::Test([](Inputs in, const RowBlock& block, uint64_t* is_true, uint64_t* is_false) {
      const Scratch<Block> read;
      in[0]->read(block, *read);
      uint8_t flags[kBlockRows] = {};
      flag_missing(*read, block.count, flags);
      split_rows(block.count, is_true, is_false,
                 [&] { keep_flagged(flags, ceil_div(block.count, 64), is_true); });
    });
  });
  return node(std::move(result), "is null", {values});
}

Values compare(Values a, Op op, Values b) {
  make_comparable(a, b);
  if (a.domain == Domain::exact && b.domain == Domain::real) return compare_exact_with_real(a, op, b);
  if (a.domain == Domain::real && b.domain == Domain::exact)
    return compare_exact_with_real(b, mirrored(op), a);
  if (a.is_constant() && !b.is_constant()) return compare(std::move(b), mirrored(op), std::move(a));
  if (const CellTestPtr test = make_range_test(a, op, b))
    return test_cells(a, fmt::format("{} {}", operator_name(op), b.identity()), test);
  if (a.domain != Domain::exact) return compare_alike(std::move(a), op, std::move(b));
  Values operands[] = {std::move(a), std::move(b)};
  to_common_unit(operands);
  return compare_alike(std::move(operands[0]), op, std::move(operands[1]));
}

Values not_distinct(const Values& a, const Values& b) {
  Values result = boolean_shape();
  result.reader = Values::Test([](Inputs in, const RowBlock& block, uint64_t* is_true, uint64_t* is_false) {
    split_rows(block.count, is_true, is_false, [&] { in[0]->test(block, is_true); });
  });
  const Values both_missing = all_of({is_missing(a), is_missing(b)});
  return node(std::move(result), "is true", {any_of({compare(a, Op::eq, b), both_missing})});
}

Values test_cells(const Values& plain_column, std::string_view name, CellTestPtr test) {
  const Column& given = plain_column.column.value();
  const Column column = given.type().labels ? unify_labels(given) : given;
  const auto passing = std::make_shared<const ColumnTest>(column, std::move(test));
  const auto present = std::make_shared<const ColumnTest>(column, make_presence_test(column.type().values()));
  Values result = boolean_shape();
  result.reader = Values::Test([=](Inputs, const RowBlock& block, uint64_t* is_true, uint64_t* is_false) {
    if (block.is_padding) std::fill_n(is_true, ceil_div(block.count, 64), 0);
    if (is_false && !block.is_padding) present->narrow(block.begin, block.count, is_true);
    split_rows(block.count, is_true, is_false, [&] {
      if (!block.is_padding) passing->narrow(block.begin, block.count, is_true);
    });
  });
  return node(std::move(result), name, {plain_column});
}

void drop_flagged(uint8_t* flags, size_t count, uint64_t* mask) {
  const size_t words = ceil_div(count, 64);
  for (size_t i = 0; i < count; ++i) flags[i] ^= 1;
  std::fill(flags + count, flags + 64 * words, 0);
  keep_flagged(flags, words, mask);
}

}  // namespace condjoin::ops
