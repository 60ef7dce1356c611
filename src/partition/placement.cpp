#include "partition/placement.hpp"

namespace condjoin {
namespace {

// The one list of a placement's fields, which both encoding and decoding walk.
// Calls number(field) for every number, and resize(vector) ahead of a vector's items.
template <class Whole, class Number, class Resize>
void for_each_field(Whole& placement, const Number& number, const Resize& resize) {
  const auto each = [&](auto& items, const auto& visit) {
    resize(items);
    for (auto& item : items) visit(item);
  };
  number(placement.shards);
  number(placement.cut.owner);
  each(placement.cut.start, number);
  each(placement.cut.end, number);
  each(placement.bucket_shards, number);
  each(placement.regions, [&](auto& region) {
    number(region.hash);
    each(region.splits, [&](auto& split) {
      number(split.start);
      number(split.end);
    });
    each(region.grids, [&](auto& grid) {
      number(grid.owner_parts);
      number(grid.other_parts);
    });
    each(region.shards, number);
  });
}

}  // namespace

std::vector<uint64_t> Placement::encode() const {
  std::vector<uint64_t> words;
  for_each_field(
      *this, [&](auto field) { words.push_back(static_cast<uint64_t>(field)); },
      [&](const auto& items) { words.push_back(items.size()); });
  return words;
}

Placement Placement::decode(std::span<const uint64_t> words, Table left, Table right) {
  Placement placement{.left = std::move(left), .right = std::move(right)};
  size_t next = 0;
  for_each_field(
      placement, [&]<class Field>(Field& field) { field = static_cast<Field>(words[next++]); },
      [&](auto& items) { items.resize(words[next++]); });
  return placement;
}

}  // namespace condjoin
