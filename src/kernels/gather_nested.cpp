// Lists, maps and structs: the rows are turned into rows of each child, which is gathered in its turn.
#include <numeric>

#include "base/error.hpp"
#include "base/parallel.hpp"
#include "kernels/gather_layouts.hpp"

namespace condjoin {
namespace {

using Place = ChunkFinder::Place;

class NestedGather final : public Gather {
 public:
  NestedGather(const Column& source, size_t size, bool padded) : Gather(source, size, padded), rows_(size) {}

 private:
  void write_values(size_t at, std::span<const Row> rows) override { std::ranges::copy(rows, &rows_[at]); }

  // The child positions [first, second) of the value at position `from` of its buffers.
  std::pair<size_t, size_t> items(const void* offsets, size_t from) const {
    const Type& type = source_.type();
    if (type.layout == Layout::list32)
      return {load_at<int32_t>(offsets, from), load_at<int32_t>(offsets, from + 1)};
    if (type.layout == Layout::list64)
      return {load_at<int64_t>(offsets, from), load_at<int64_t>(offsets, from + 1)};
    return {from * padding_items(), (from + 1) * padding_items()};
  }

  // A null still takes its slots in the children of a struct or a fixed-size list.
  size_t padding_items() const {
    const Type& type = source_.type();
    if (type.layout == Layout::structure) return 1;
    return type.layout == Layout::fixed_list ? type.width : 0;
  }

  // ChunkFinder::for_each over all the rows, in parallel.
  template <class Visit, class OnPadding>
  void for_each_row(const Visit& visit, const OnPadding& on_padding) const {
    parallel_ranges(size_, kLightGrain, [&](size_t begin, size_t end) {
      finder_.for_each(
          {&rows_[begin], end - begin}, padded_,
          [&](size_t i, const Place& place, size_t from) { visit(begin + i, place, from); },
          [&](size_t i) { on_padding(begin + i); });
    });
  }

  std::vector<Chunk> finish_values(Chunk chunk) override {
    // Only the items that each chunk uses count: a slice keeps its whole child.
    std::vector<std::pair<size_t, size_t>> used;
    std::vector<size_t> shifts;  // from a position in a chunk's child to one among all the used items
    size_t source_items = 0;
    for (const Chunk& part : source_.chunks()) {
      const void* offsets = part.buffers.back();
      used.push_back(part.length == 0 ? std::pair<size_t, size_t>{}
                                      : std::pair{items(offsets, part.offset).first,
                                                  items(offsets, part.offset + part.length - 1).second});
      shifts.push_back(source_items - used.back().first);
      source_items += used.back().second - used.back().first;
      check_row_limit(source_items);
    }
    // Each row's number of items, and then their running sum: the result's offsets.
    Buffer<int64_t> ends(size_ + 1);
    ends[0] = 0;
    for_each_row(
        [&](size_t i, const Place& place, size_t from) {
          const auto [begin, end] = items(place.values, from);
          ends[i + 1] = end - begin;
        },
        [&](size_t i) { ends[i + 1] = padding_items(); });
    std::partial_sum(ends.begin(), ends.end(), ends.begin());
    const size_t total = ends[size_];
    for (const Field& child : source_.type().children)
      require_memory(total * (sizeof(Row) + least_value_bytes(*child.type)), source_);
    if (source_.type().layout == Layout::list32 && total > INT32_MAX) return take_halves(rows_);

    Buffer<Row> child_rows(total);
    for_each_row(
        [&](size_t i, const Place& place, size_t from) {
          std::iota(&child_rows[ends[i]], &child_rows[ends[i + 1]],
                    items(place.values, from).first + shifts[place.chunk]);
        },
        [&](size_t i) { std::fill_n(&child_rows[ends[i]], padding_items(), kNoRow); });
    for (size_t child = 0; child < source_.type().children.size(); ++child) {
      std::vector<Chunk> parts;
      for (size_t i = 0; i < used.size(); ++i)
        parts.push_back(
            source_.chunks()[i].children[child].slice(used[i].first, used[i].second - used[i].first));
      const TypePtr& type = source_.type().children[child].type;
      const Column gathered =
          take(source_.with_data(type, std::move(parts)), child_rows, padded_ && padding_items() > 0);
      if (gathered.chunks().size() > 1) return take_halves(rows_);
      if (!gathered.type().same_storage(*type)) {
        fail(ErrorKind::overflow, "limit-exceeded",
             "The labels inside column '{}' outgrow their index type. Unify its dictionaries first.",
             source_.name);
      }
      chunk.children.push_back(gathered.chunks().front());
    }
    if (source_.type().layout == Layout::list64) {
      chunk.adopt(std::move(ends));
    } else if (source_.type().layout == Layout::list32) {
      Buffer<int32_t> narrow(ends.size());
      std::ranges::copy(ends, narrow.data());
      chunk.adopt(std::move(narrow));
    }
    return {std::move(chunk)};
  }

  Buffer<Row> rows_;
};

}  // namespace

std::unique_ptr<Gather> make_nested_gather(const Column& source, size_t size, bool padded) {
  return std::make_unique<NestedGather>(source, size, padded);
}

}  // namespace condjoin
