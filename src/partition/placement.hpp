// Where the rows of two large tables go, so that every matching pair meets in exactly one shard. A shard is
// the rows of both sides that one task joins; a partition is a part of one input table.
//
// Rows go by the hash of their equality keys. A heavy key, which is every row if there are no equalities, has
// a region of its own: stripes by value, each a grid of tiles. A shard may hold tiles of several regions,
// whose keys cannot match, but never two of one.
#pragma once

#include "partition/cut.hpp"
#include "partition/grid.hpp"

namespace condjoin {

// The stripes and tiles of one heavy key.
struct Region {
  uint64_t hash = 0;
  std::vector<Split> splits;
  std::vector<Grid> grids;       // one more than the splits
  std::vector<uint32_t> shards;  // of each grid's tiles in turn
};

struct Placement {
  uint32_t shards = 1;
  Cut cut;
  std::vector<Region> regions;          // in order of hash
  std::vector<uint32_t> bucket_shards;  // of the buckets into which all other keys are hashed
  // The key columns of each side. The rows of the cut's owner are the marks, and the other has none.
  Table left, right;

  // All but the tables, for another process of the same build.
  std::vector<uint64_t> encode() const;
  static Placement decode(std::span<const uint64_t> words, Table left, Table right);
};

// Rows of one side's key columns, and how many of the whole table each stands for.
struct Sample {
  Table keys;
  std::span<const double> weights;
};

// The ascending positions to sample in one of a side's `partitions`.
Buffer<Row> rows_to_sample(size_t rows, size_t partitions, size_t shards);

// Balances the shards and copies few rows, as far as the samples tell. Any samples give a correct placement.
Placement plan_placement(const Conditions& conditions, const Sample& left, const Sample& right,
                         size_t shards);

// The rows of shard c are at [starts[c], starts[c + 1]), in order. A row that can match nothing is in none.
struct Routes {
  Buffer<uint64_t> starts;
  Buffer<Row> rows;
  // 1 where the row also reaches an earlier stripe. Two such rows have met there, and must not match again.
  Buffer<uint8_t> repeated;
};

// `partition` is the number of `rows` among its side's parts.
Routes route(const Conditions& conditions, const Placement& placement, Side side, const Table& rows,
             size_t partition);

}  // namespace condjoin
