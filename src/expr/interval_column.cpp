#include "expr/interval_column.hpp"

#include <re2/re2.h>

#include "arrow/metadata.hpp"

namespace condjoin {

std::optional<IntervalKind> interval_kind(const Type& type) {
  if (type.layout != Layout::structure || type.children.size() != 2 ||
      extension_name(type) != "pandas.interval")
    return std::nullopt;
  // The extension's metadata is a small JSON object, among length-prefixed binary pairs.
  std::string closed;
  if (!RE2::PartialMatch(type.metadata, RE2(R"re("closed": ?"(\w+)")re", RE2::Latin1), &closed))
    return std::nullopt;
  return IntervalKind{closed == "left" || closed == "both", closed == "right" || closed == "both"};
}

Column interval_ends(const Column& intervals, bool upper) {
  const size_t child = upper ? 1 : 0;
  std::vector<Chunk> chunks;
  for (const Chunk& chunk : intervals.chunks()) {
    Chunk& ends = chunks.emplace_back(chunk.children[child].slice(chunk.offset, chunk.length));
    ends.owners.insert(ends.owners.end(), chunk.owners.begin(), chunk.owners.end());
    if (!chunk.validity() || ends.buffers.empty()) continue;
    // Under a null interval, the ends may hold anything.
    const auto valid =
        std::make_shared<Buffer<uint64_t>>(make_bitmap(ends.offset + ends.length, [&](size_t at) {
          return at >= ends.offset && chunk.is_valid(at - ends.offset) && ends.is_valid(at - ends.offset);
        }));
    ends.buffers[0] = valid->data();
    ends.owners.push_back(valid);
  }
  const Field& field = intervals.type().children[child];
  return {intervals.name + "\x1f" + field.name, field.type, std::move(chunks)};
}

}  // namespace condjoin
