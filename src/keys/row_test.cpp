#include "keys/row_test.hpp"

#include "kernels/sort_rows.hpp"
#include "keys/values.hpp"

namespace condjoin {
namespace {

// How a row's subject stands to its bound, as one bit.
enum Order : uint8_t { kLess = 1, kEqual = 2, kGreater = 4, kOneMissing = 8, kBothMissing = 16 };

uint8_t passing_orders(const Comparison& comparison) {
  constexpr uint8_t kByOperator[] = {kEqual,         kLess | kGreater, kLess,
                                     kLess | kEqual, kGreater,         kGreater | kEqual};
  return kByOperator[static_cast<int>(comparison.op)] |
         (comparison.missing_matches_missing ? kBothMissing : 0);
}

}  // namespace

RowTest::RowTest(const Comparison& comparison) : comparison_(comparison) {
  if (comparison.subject->domain == Domain::text) return;
  axis_ = Axis::make(comparison.subject, true);
  subject_ = axis_->own_keys();
  bound_ = axis_->locator(comparison);
}

void RowTest::compare_text(size_t begin, size_t count, uint8_t* orders) const {
  std::string_view a[kBlockRows], b[kBlockRows];
  uint8_t a_states[kBlockRows], b_states[kBlockRows];
  comparison_.subject->read_text(begin, count, a, a_states);
  comparison_.bound->read_text(begin, count, b, b_states);
  constexpr int kHeights[] = {0, 0, -1, 1};
  const bool ordering = is_ordering(comparison_.op);
  for (size_t i = 0; i < count; ++i) {
    int sign = kHeights[a_states[i]] - kHeights[b_states[i]];
    if (sign == 0) sign = ordering ? a[i].compare(b[i]) : a[i] != b[i];
    const int missing = (a_states[i] == kMissing) + (b_states[i] == kMissing);
    orders[i] = missing ? missing * kOneMissing : 1 << ((sign >= 0) + (sign > 0));
  }
}

void RowTest::compare_keys(size_t begin, size_t count, uint8_t* orders) const {
  Places subject, bound;
  subject_->locate(begin, count, subject);
  bound_->locate(begin, count, bound);
  for (size_t i = 0; i < count; ++i) {
    const uint64_t key = subject.below[i];
    const int missing = (key == kMissingKey) + (bound.below[i] == kMissingKey);
    const int order = key < bound.above[i] ? kLess : key > bound.below[i] ? kGreater : kEqual;
    orders[i] = missing ? missing * kOneMissing : order;
  }
}

void RowTest::apply(size_t begin, size_t count, uint32_t* groups) const {
  uint8_t orders[kBlockRows];
  axis_ ? compare_keys(begin, count, orders) : compare_text(begin, count, orders);
  const uint8_t passing = passing_orders(comparison_);
  for (size_t i = 0; i < count; ++i) groups[i] |= -uint32_t{(orders[i] & passing) == 0};
}

Buffer<uint8_t> test_rows(const Conditions& conditions, const Table& table) {
  std::vector<RowTest> tests;
  for (const Comparison& comparison : bind_conditions(conditions, table, {})) tests.emplace_back(comparison);
  Buffer<uint8_t> passes(table.rows);
  parallel_blocks(table.rows, [&](size_t begin, size_t count) {
    uint32_t groups[kBlockRows] = {};
    for (const RowTest& test : tests) test.apply(begin, count, groups);
    for (size_t i = 0; i < count; ++i) passes[begin + i] = groups[i] != kNoGroup;
  });
  return passes;
}

}  // namespace condjoin
