// Working on a dictionary column once for each label, and spreading the answers to its rows.
#pragma once

#include "arrow/read.hpp"

namespace condjoin {

// Sets out[i] to of_label(the position of row begin + i's label), or to `if_null` where the index is null.
// The chunks of `dictionary` share their labels: see unify_labels.
template <class T, class OfLabel>
void map_labels(const Column& dictionary, size_t begin, size_t count, T if_null, T* out, OfLabel of_label) {
  dictionary.for_each_span(begin, count, [&](const Chunk& chunk, size_t first, size_t length, size_t done) {
    T* to = out + done;
    if (chunk.labels->length == 0) {
      std::fill_n(to, length, if_null);
      return;
    }
    visit_integer_storage(dictionary.type(), [&, of_label]<class Index>(Index) {
      const void *indices = chunk.buffers[1], *validity = chunk.validity();
      const size_t from = chunk.offset + first, rows = length;
      if (!validity) {
        for (size_t i = 0; i < rows; ++i)
          to[i] = of_label(static_cast<size_t>(load_at<Index>(indices, from + i)));
        return;
      }
      // Nulls come at random, so they are masked and not branched on: `valid` is all ones or all zeros.
      for (size_t i = 0; i < rows; ++i) {
        const size_t valid = -size_t{bit_at(validity, from + i)};
        const T mapped = of_label(static_cast<size_t>(load_at<Index>(indices, from + i)) & valid);
        to[i] = static_cast<T>((mapped & valid) | (if_null & ~valid));
      }
    });
  });
}

}  // namespace condjoin
