// The right table as the indexes see it: for each row, a group and an unsigned key in each dimension.
#pragma once

#include "base/once.hpp"
#include "kernels/group_rows.hpp"
#include "keys/dimensions.hpp"
#include "keys/groups.hpp"

namespace condjoin {

// An array of keys for each dimension, all of one width. Copies share the arrays, and vector kernels may
// read past their ends.
struct KeyColumns {
  bool wide = false;
  std::vector<std::shared_ptr<const Buffer<std::byte>>> arrays;

  KeyArray operator[](size_t dimension) const { return {arrays[dimension]->data(), wide}; }
  size_t size() const { return arrays.size(); }
  // Appends an array for `rows` keys, and returns it to be filled.
  std::byte* add(size_t rows);
  // The keys of `rows`, in that order.
  KeyColumns permuted(std::span<const Row> rows) const;
};

// One dimension's keys, which may be the values of the caller's own column: key i is stored[i] + shift, in
// wrapping arithmetic. Nothing may be read past their end.
struct KeyView {
  KeyArray stored;
  uint64_t shift = 0;

  uint64_t operator[](size_t i) const { return stored[i] + shift; }
};

// It depends on the dimensions' operands and not on their bounds, so joins that differ in bounds share it.
class RightKeys {
 public:
  // `probes` is the number of left rows. Many make it worth having empty groups to save a hash table.
  RightKeys(std::span<const Comparison> comparisons, std::span<const Dimension> dimensions, size_t rows,
            size_t probes = 0);
  // Equal for arguments that give the same keys from one table.
  static std::string signature(std::span<const Comparison> comparisons,
                               std::span<const Dimension> dimensions);

  size_t rows;
  // By dimension.
  std::vector<std::shared_ptr<const Axis>> axes;
  // Whether some dimension needs 64 bits. Then all keys have 64, and otherwise all have 32.
  bool wide = false;
  std::optional<Groups> equalities;
  // kNoGroup for a row that can match nothing. Empty if every row is in group 0.
  Buffer<uint32_t> groups;
  GroupSizes group_sizes;
  // Set if row i is alone in group i + this, as where the equality keys are unique.
  std::optional<uint32_t> own_group_shift;

  size_t dimensions() const { return axes.size(); }
  // Where each group starts if the rows that can match are in order of group, and then their number.
  const Buffer<uint32_t>& group_starts() const { return group_sizes.starts; }
  size_t group_count() const { return group_starts().size() - 1; }
  // The rows that can match: those whose group is not kNoGroup.
  size_t live_rows() const { return group_starts()[group_count()]; }

  // Columns that ascend as they stand are read where they lie. Then keys() copies them on its first call.
  bool lies_in_place() const { return lies_in_place_; }
  const KeyView& view(size_t dimension) const { return views_[dimension]; }
  const KeyColumns& keys() const;
  // The keys of some rows, in that order.
  KeyColumns keys_at(std::span<const Row> rows) const;

  // The rows that can match, in order of group, then key, then row. The keys are `by`, none of them above
  // `largest`, or those of a dimension.
  Buffer<Row> sorted(KeyArray by = {}, uint64_t largest = 0, bool descending = false) const;
  Buffer<Row> sorted_by(size_t dimension, bool descending = false) const;

 private:
  using OnMissing = std::function<void(size_t, size_t)>;
  // Calls on_missing(dimension, block) for each block of keys that has a missing one.
  std::shared_ptr<const KeyColumns> compute_keys(const OnMissing& on_missing) const;
  // Sets the views, and takes the rows that miss a key out of their groups.
  void read_keys(std::span<const Comparison> comparisons, std::span<const Dimension> dimensions,
                 bool has_groups);
  void size_groups();

  bool lies_in_place_ = false;
  std::vector<KeyView> views_;
  mutable Once<KeyColumns> keys_;
};

}  // namespace condjoin
