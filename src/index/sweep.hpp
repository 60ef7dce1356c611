// The sweep strategy, for answers that fold a left row's matches into one value, at a cost that does not
// depend on their number.
//
// It is a plane sweep. Both sides are sorted by one dimension, "time"; right rows enter a tree over a second,
// "slots", as time passes, and each left row reads a range of it: O((n + m) log m). Each further dimension is
// halved recursively, which multiplies that by log m (Bentley, "Multidimensional divide-and-conquer", 1980).
//
// This file cuts the join into rounds, and the sinks own the trees. The rounds' matches are disjoint, and
// together they are all the matches.
#pragma once

#include "index/pieces.hpp"
#include "keys/left_boxes.hpp"

namespace condjoin {

// Some right rows, and left rows that match them in all dimensions but time and slots.
struct Round {
  // A right row. The items are in order of time.
  struct Item {
    Row row;
    uint32_t slot;  // from 0, and distinct
  };
  // A left row. The items before `until` and those from `from` on pass in time. Neither decreases from one
  // query to the next.
  struct Query {
    Row row;
    uint32_t until, from;
    uint32_t slot_begin, slot_end;
  };

  std::span<const Item> items;
  std::span<const Query> queries;
  // The slots that pass are [slot_begin, slot_end). If this is set, as under `!=`, they are instead those
  // before `slot_end` and those from `slot_begin` on.
  bool slots_around;
};

// No two calls at one time concern the same left row, and the calls for a row do not depend on the thread
// count.
class RoundSink {
 public:
  virtual ~RoundSink() = default;
  virtual void add_round(const Round& round) = 0;
  // The matches of a round with too few items to need a tree. Position p stands for right row rows[p].
  virtual void add_listed(std::span<const Piece> pieces, const Row* rows) = 0;
};

// Which dimension plays which part.
struct SweepRoles {
  // There must be at least two dimensions.
  explicit SweepRoles(std::span<const Dimension> dimensions);

  std::optional<size_t> time;  // never a dimension with two bounds
  size_t slots;
  std::vector<size_t> halved;
};

void sweep(const LeftBoxes& left, std::span<RoundSink* const> sinks);

}  // namespace condjoin
