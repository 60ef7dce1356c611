// Rules out the parts of a source, its row groups, in which no row can pass a step (see plan/skipping.hpp).
// Each rule only clears flags, and leaves them where a range is not known.
#pragma once

#include "jobs/source_reader.hpp"

namespace condjoin {

// A flag for each part: whether it must be read.
using PartFlags = std::vector<bool>;

// Sets the flags that `more` has.
void add_flags(const PartFlags& more, PartFlags& flags);

// The source is the `side` of a join with `other`. `keys` are its key columns as the join reads them, and
// need no rows. One that is parsed from text rules out nothing, since its ranges are those of the text.
void rule_out_unmatched(const SourceReader& reader, const Table& keys, const Conditions& conditions,
                        Side side, const Table& other, PartFlags& needed);
// The same for a condition on the source's own columns, as the left side.
void rule_out_failing(const SourceReader& reader, const Table& keys, const Expr& condition,
                      PartFlags& needed);
// `texts` match the text forms of a column's cells.
void rule_out_unlisted(const SourceReader& reader, size_t column, const Column& texts, PartFlags& needed);

}  // namespace condjoin
