// What the steps of the strategies cost, in nanoseconds on one thread, as fitted to the output of
// `python -m benchmarks shapes`. They only have to be right in proportion. They depend neither on the machine
// nor on the thread count, so a plan, and with it the rounding of a float sum, is the same everywhere.
#pragma once

namespace condjoin::cost {

// Building, for each right row.
inline constexpr double kSortRow = 7;
inline constexpr double kGroupRow = 5;    // ordering by group alone
inline constexpr double kLeaveRow = 0.2;  // a row that stays where it is
inline constexpr double kPermuteKey = 1.2;
inline constexpr double kRunningMaximum = 1;
inline constexpr double kRunningMaximumInLayers = 2.5;
inline constexpr double kTreeRow = 4;
inline constexpr double kTreeSplit = 2.2;  // for each halving of the leaves
inline constexpr double kTreeKey = 1.6;
inline constexpr double kSummarizeValue = 2.5;

// Probing, for each left row.
inline constexpr double kMakeBox = 2;
inline constexpr double kSearchLevel = 1.5;
inline constexpr double kWideSearchFactor = 1.3;
inline constexpr double kCandidateRange = 4;

// Testing one right row: a fixed part, and one for each dimension.
inline constexpr double kTestRow = 0.012;
inline constexpr double kTestNarrowKey = 0.02;
inline constexpr double kTestWideKey = 0.04;

// Sinks that list the matches.
inline constexpr double kStorePiece = 3;
inline constexpr double kListOrderedPair = 0.2;
// Sorting a left row's k matches costs each the lesser of a short sort, which is linear in k, and a long
// one, which is linear in log2(k).
inline constexpr double kShortSortPair = 1;
inline constexpr double kShortSortNeighbour = 1.0 / 16;
inline constexpr double kLongSortPair = 1.2;
inline constexpr double kLongSortLevel = 1.0 / 8;

// Sinks that count or fold them. A run's values are read one by one, or from a summary if that costs less.
inline constexpr double kCountPiece = 1;
inline constexpr double kFoldWord = 3;
inline constexpr double kFoldValueInWord = 0.9;
inline constexpr double kFoldRun = 2;
inline constexpr double kReadSummary = 12;
inline constexpr double kReadSummaryLevel = 2;

// An interval index tests this many rows for a box, and this many more for each match.
inline constexpr double kIntervalSlackRows = 24;
inline constexpr double kIntervalRowsPerMatch = 4;
inline constexpr double kIntervalRowsForOneMatch = 16;
// Tips a tie towards sorting by starts, the order that tables of intervals often have already.
inline constexpr double kSortByEnds = 0.01;

// A tree. Visiting a node costs kTreeVisit and two tests of a leaf's rows; the factors apply to that.
inline constexpr double kTreeVisit = 4;
inline constexpr double kTreeDescent = 7;
inline constexpr double kLeastBorderLeaves = 1.5;
inline constexpr double kBorderLeavesPerDimension = 8;
// Folding from a tree of more rows than this misses the cache at each leaf, in the keys and in the values.
inline constexpr double kCachedTreeRows = 500'000;
inline constexpr double kUncachedFoldFactor = 2.5;
inline constexpr double kBorderVisitFactor = 0.9;
inline constexpr double kOneMatchVisitFactor = 1.5;
inline constexpr double kRankedDescentFactor = 1.5;
inline constexpr double kListingStepFactor = 0.5;
inline constexpr double kRankedStepFactor = 3;

// A sweep, for each row of either side.
inline constexpr double kSweepRow = 6;
inline constexpr double kSweepLevel = 0.45;
inline constexpr double kSweepLevelOfFold = 0.7;
inline constexpr double kSweepHalving = 16;
inline constexpr double kSweepAroundFactor = 1.4;  // slots under `!=`

// Swapping the sides saves indexing the right rows, each at about this cost.
inline constexpr double kIndexRow = 6;
inline constexpr double kIndexKey = 3;
inline constexpr double kHashRow = 10;
inline constexpr double kIndexRowInTree = 30;
inline constexpr double kIndexRowForPairs = 5;
inline constexpr double kIndexRowOutOfCache = 12;
// It pays for each pair that it finds to be sorted by left row.
inline constexpr double kRegroupPair = 10;

// Testing one pair against the residual, or merging it into a union.
inline constexpr double kVisitPair = 6;

// Below this, a whole join costs less than drawing a sample for it.
inline constexpr double kSample = 40'000;
inline constexpr double kSampleOfReusedRight = 2'500;
// The work that one thread takes at a time.
inline constexpr double kBlock = 200'000;

}  // namespace condjoin::cost
