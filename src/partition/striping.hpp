// Choosing the stripes and grids of one heavy key.
#pragma once

#include "partition/placement.hpp"

namespace condjoin {

// One side's sampled rows of a key, with the footprints and weights of its whole sample.
struct KeySample {
  std::span<const Row> rows;
  const Footprints& footprints;
  std::span<const double> weights;
};

struct Striping {
  std::vector<Split> splits;  // rows of the owner's sample
  std::vector<Grid> grids;
  std::vector<Load> loads;
  // The rows sent, plus the rows that would be if every tile were as full as the fullest.
  double cost = 0;
};

// The cheapest striping found with at most `tiles` tiles. The marks of the footprints are the owner's sample.
Striping choose_striping(const KeySample& owner, const KeySample& other, size_t tiles);

}  // namespace condjoin
