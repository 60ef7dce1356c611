// Estimates how many right rows pass each condition, by testing a sample of the left rows against a sample of
// the right. The samples are the same on every run, and their sizes are capped, so the cost is too.
#pragma once

#include "keys/left_boxes.hpp"
#include "keys/ranking.hpp"

namespace condjoin {

// A stratified sample of the right rows that can match. It is in the order that a scan would take: best first
// if there is a ranking, and by row if not.
struct RightSample {
  RightSample(const RightKeys& right, const Ranking* ranking);

  size_t size;
  KeyColumns keys;
  Buffer<uint32_t> groups;  // empty if there are no equalities
};

// Left rows picked without pattern.
Boxes sample_boxes(const LeftBoxes& left);

// Means over the left rows, each a number of right rows in the left row's group. Groups and dimensions are
// taken to be independent unless the sample shows otherwise; dimensions are not.
struct Statistics {
  // Pairs of dimensions are measured among the first this many.
  static constexpr size_t kPairedDimensions = 8;

  // `backwards` is the direction in which a scan for one match goes through the sample.
  Statistics(const RightKeys& right, const RightSample& sample, const Boxes& boxes, bool backwards);

  double live = 0;   // the share of left rows that have a group and a box
  double group = 0;  // all of them
  double matches = 0;
  double matched = 0;  // the share of left rows with a match in the sample
  // The rows that pass dimension d, all dimensions but d, and both d and e.
  std::vector<double> passing;
  std::vector<double> passing_others;
  std::vector<std::vector<double>> passing_both;
  double until_match = 0;                   // tested by a scan before it finds one
  std::vector<double> passing_until_match;  // the same among the rows that pass one dimension
};

}  // namespace condjoin
