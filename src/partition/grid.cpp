#include "partition/grid.hpp"

#include <algorithm>
#include <cmath>
#include <optional>

namespace condjoin {
namespace {

// Each halves the logarithm of the ratio of the bounds, so this many leave it a millionth of what it was.
constexpr int kBisections = 20;

// The grid of fewest tiles, and then of fewest copies, whose tiles hold at most `limit` rows.
std::optional<Grid> smallest_grid(Load load, double limit, size_t most_tiles) {
  std::optional<Grid> best;
  const auto size_of = [&](const Grid& grid) { return std::pair(grid.tiles(), grid.tile_rows(load)); };
  for (auto parts = static_cast<size_t>(load.owner / limit) + 1; parts <= most_tiles; ++parts) {
    // What the owner's part leaves of a tile decides how many parts the other side needs.
    const double room = limit - load.owner / static_cast<double>(parts);
    const double others = std::max(1.0, std::ceil(load.other / room));
    if (room <= 0 || others * static_cast<double>(parts) > static_cast<double>(most_tiles)) continue;
    const Grid grid{static_cast<uint32_t>(parts), static_cast<uint32_t>(others)};
    if (!best || size_of(grid) < size_of(*best)) best = grid;
    most_tiles = best->tiles();
  }
  return best;
}

// The smallest grid for each stripe, or nothing if they need more than `tiles` together.
std::optional<std::vector<Grid>> grids_within(std::span<const Load> loads, double limit, size_t tiles) {
  std::vector<Grid> grids;
  for (const Load& load : loads) {
    const std::optional<Grid> grid = smallest_grid(load, limit, tiles);
    if (!grid) return std::nullopt;
    tiles -= grid->tiles();
    grids.push_back(*grid);
  }
  return grids;
}

}  // namespace

// Bisects the most rows that a tile may hold. The bounds can be far apart, so each step takes their geometric
// mean.
std::vector<Grid> choose_grids(std::span<const Load> loads, size_t tiles) {
  std::vector<Grid> best(loads.size());
  double enough = 0;
  for (const Load& load : loads) enough = std::max(enough, load.owner + load.other);
  double too_little = enough / static_cast<double>(tiles + 1);
  for (int i = 0; i < kBisections && enough > 0; ++i) {
    const double limit = std::sqrt(too_little * enough);
    std::optional<std::vector<Grid>> grids = grids_within(loads, limit, tiles);
    if (grids) {
      enough = limit;
      best = std::move(*grids);
    } else {
      too_little = limit;
    }
  }
  return best;
}

}  // namespace condjoin
