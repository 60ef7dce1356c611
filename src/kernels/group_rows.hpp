// Putting rows in order of group and no further, by counting sort, and ordering keys that are nearly in order
// already. Both cost a fraction of a general sort.
#pragma once

#include <optional>
#include <vector>

#include "kernels/sort_rows.hpp"

namespace condjoin {

struct GroupSizes {
  // Where each group starts in order of group, and then the number of rows that have one.
  Buffer<uint32_t> starts;
  // The rows were counted in equal shares, a thread each. For each share but the first, where its rows of
  // each group start.
  std::vector<Buffer<uint32_t>> later_shares;

  size_t shares() const { return later_shares.size() + 1; }
};

// `groups` are below `count`, or kNoGroup. O(rows + count).
GroupSizes count_groups(std::span<const uint32_t> groups, size_t count);

// Calls move(begin, count, places) for each block of rows, in parallel: row begin + i belongs at places[i] in
// the stable order of group. Rows in kNoGroup get a place past the end, in a Buffer's slack, and each share
// its own.
void for_each_grouped_block(std::span<const uint32_t> groups, const GroupSizes& sizes,
                            const std::function<void(size_t, size_t, const uint32_t*)>& move);

// Dealing writes to one cache line for each group and array. Past this many groups, a general sort wins.
inline constexpr size_t kMostDealtGroups = size_t{1} << 15;

// out[places[i]] = value_of(i). It writes to many places at once, so the lines ahead are fetched by hand.
template <class T, class ValueOf>
void scatter(const uint32_t* places, size_t count, T* out, const ValueOf& value_of) {
  constexpr size_t kValuesOfLine = 64 / sizeof(T);
  for (size_t i = 0; i < count; ++i) {
    __builtin_prefetch(out + places[i] + kValuesOfLine, 1);
    out[places[i]] = static_cast<T>(value_of(i));
  }
}

// The rows in order of key and then row, if few are out of place when the keys are read forwards, or else
// `backwards`. O(rows), plus a sort of those few.
std::optional<Buffer<Row>> sort_nearly_sorted(KeyArray keys, size_t rows, bool backwards);

}  // namespace condjoin
