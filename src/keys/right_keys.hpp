#pragma once

#include "kernels/sort_rows.hpp"
#include "keys/groups.hpp"

namespace condjoin {

// A band is one dimension, so no condition gives more than one.
inline constexpr size_t kMaxDimensions = kMaxConditions;

// Which keys of a dimension a left row asks for.
enum class Shape { up_to, from, between, all_but_one };

// One right operand with all the bounds on it. Each `!=` is a dimension of its own.
struct Dimension {
  std::shared_ptr<const Axis> axis;
  Shape shape;
  std::vector<size_t> comparisons;
  std::string signature;
  std::string text;

  bool is_one_sided() const { return shape == Shape::up_to || shape == Shape::from; }
};

// An array of keys for each dimension, all of one width. Copies share the arrays.
struct KeyColumns {
  bool wide = false;
  std::vector<std::shared_ptr<const Buffer<std::byte>>> arrays;

  KeyArray operator[](size_t dimension) const { return {arrays[dimension]->data(), wide}; }
  size_t size() const { return arrays.size(); }
  // The keys of `rows`, in that order.
  KeyColumns permuted(std::span<const Row> rows) const;
};

// The right table as the indexes see it: for each row, a group and a key in each dimension.
struct RightKeys {
  // Many `probes` make it worth having empty groups to save a hash table.
  RightKeys(std::span<const Comparison> comparisons, size_t rows, size_t probes = 0);

  size_t rows;
  std::vector<Dimension> dimensions;
  KeyColumns keys;
  std::optional<Groups> equalities;
  // kNoGroup for a row that can match nothing. Empty if every row is in group 0.
  Buffer<uint32_t> groups;
  // Where each group starts if the rows that can match are in order of group, and then their number.
  Buffer<uint32_t> group_starts;

  // Set if row i is alone in group i + this, as where the equality keys are unique.
  std::optional<uint32_t> own_group_shift;

  size_t group_count() const { return group_starts.size() - 1; }
  size_t live_rows() const { return group_starts[group_count()]; }
  // The rows that can match, in order of group, then key, then row.
  Buffer<Row> sorted(KeyArray by = {}, uint64_t largest = 0, bool descending = false) const;
  Buffer<Row> sorted_by(size_t dimension, bool descending = false) const;

 private:
  void fill_keys(std::span<const Comparison> comparisons);
};

inline bool is_group_key(const Comparison& comparison) {
  return !comparison.only_side && comparison.op == Op::eq && !comparison.band;
}

// Equal for lists of comparisons that give the same RightKeys.
std::string right_signature(std::span<const Comparison> comparisons);

}  // namespace condjoin
