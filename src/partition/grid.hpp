// Sharing out the work of a stripe that is too much for one task.
#pragma once

#include <cstdint>
#include <span>
#include <vector>

namespace condjoin {

// The rows that reach a stripe, from the side that owns the cut and from the other.
struct Load {
  double owner = 0, other = 0;
};

// Each side's rows are dealt into parts, and every two parts meet in a tile. So a row is copied once for each
// part of the opposite side. This is the symmetric fragment-and-replicate join, which serves any condition.
struct Grid {
  uint32_t owner_parts = 1, other_parts = 1;

  size_t tiles() const { return size_t{owner_parts} * other_parts; }
  double tile_rows(Load load) const { return load.owner / owner_parts + load.other / other_parts; }
};

// A grid for each stripe, with at most `tiles` in all and the fullest tile as small as can be. There are no
// more stripes than tiles.
std::vector<Grid> choose_grids(std::span<const Load> loads, size_t tiles);

}  // namespace condjoin
