// Dictionary columns, whose rows are indices into a list of values. Those values are called labels here, and
// each chunk may have its own.
#pragma once

#include "arrow/column.hpp"

namespace condjoin {

// The same values with one set of labels for all chunks, in order of first appearance. Free if the chunks
// share their labels already. The indices become wider if the labels outgrow them.
Column unify_labels(const Column& dictionary);
// The same for each dictionary column that can be gathered.
Table unify_labels(Table table);

// The labels of a column that unify_labels returned.
Column labels_of(const Column& unified);

// Whether two columns that unify_labels returned have the same labels in the same order.
bool same_labels(const Column& a, const Column& b);

// The plain column of a dictionary's values.
Column decode_dictionary(const Column& dictionary);

}  // namespace condjoin
