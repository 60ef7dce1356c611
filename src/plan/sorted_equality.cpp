#include "plan/sorted_equality.hpp"

#include "kernels/in_place.hpp"
#include "keys/ascending_column.hpp"

namespace condjoin {
namespace {

// A smaller hash table is built in no time, and stays in the cache.
constexpr size_t kLeastRightRows = size_t{1} << 14;
constexpr size_t kGlancedRows = 64;
// A search costs more than a look-up, so shuffled left rows must not be many more than the right ones.
constexpr size_t kMostSearchesPerRightRow = 2;
// Keys that lie closer together index an array, which is quicker than a search.
constexpr uint64_t kLeastMeanGap = 8;

// Null unless the column is an array of words that ascend at a few places.
const int64_t* seemingly_ascending(const Column& column) {
  const auto* words = static_cast<const int64_t*>(words_in_place(column, 0, column.size()));
  const auto glanced = [&](size_t i) { return words[i * (column.size() - 1) / kGlancedRows]; };
  for (size_t i = 0; words && i < kGlancedRows; ++i) {
    if (glanced(i + 1) < glanced(i)) return nullptr;
  }
  return words;
}

}  // namespace

std::optional<EqualColumns> only_equality(const Conditions& conditions, const Table& left,
                                          const Table& right) {
  const std::vector<Expr> all = conditions.all();
  if (all.size() != 1 || !equates_columns(all[0]) || conditions.nulls_equal) return std::nullopt;
  const auto column_of = [&](Side side, const Table& table) {
    return table.column(all[0].columns(side)[0], table_name(side));
  };
  const EqualColumns equal{column_of(Side::left, left), column_of(Side::right, right)};
  const Type& type = equal.left.type();
  const bool is_plain =
      !type.labels && (is_number(type.kind) || type.tick_ns != 0 || type.kind == Kind::string);
  return is_plain && type.same_storage(equal.right.type()) ? std::optional(equal) : std::nullopt;
}

std::optional<Conditions> equality_as_range(const JoinInputs& inputs) {
  const size_t rows = inputs.right.rows;
  if (rows < kLeastRightRows || inputs.prepared->reused) return std::nullopt;
  const std::optional<EqualColumns> equal = only_equality(inputs.conditions, inputs.left, inputs.right);
  const int64_t* words = equal ? seemingly_ascending(equal->right) : nullptr;
  if (!words) return std::nullopt;
  const bool are_sparse =
      static_cast<uint64_t>(words[rows - 1]) - static_cast<uint64_t>(words[0]) > kLeastMeanGap * rows;
  if (!are_sparse) return std::nullopt;
  if (inputs.left.rows > kMostSearchesPerRightRow * rows && !seemingly_ascending(equal->left))
    return std::nullopt;
  // A few late rows would leave the matches out of order, and sorting those costs more than hashing.
  if (!ascending_words(equal->right)) return std::nullopt;

  const Expr left = Expr::column(Side::left, equal->left.name),
             right = Expr::column(Side::right, equal->right.name);
  return Conditions{{Expr::compare(right, Op::ge, left), Expr::compare(right, Op::le, left)}};
}

}  // namespace condjoin
