// Working on a dictionary column once for each label, and spreading the answers to its rows.
#pragma once

#include "arrow/read.hpp"

namespace condjoin {

// Sets out[i] to of_label(the position of row begin + i's label), or to `if_null` where the index is null.
// Positions count from first_labels[the chunk], or from 0 where the chunks share their labels.
template <class T, class OfLabel>
void map_labels(const Column& dictionary, size_t begin, size_t count, T if_null, T* out, OfLabel of_label,
                const size_t* first_labels = nullptr) {
  dictionary.for_each_span(begin, count, [&](const Chunk& chunk, size_t first, size_t length, size_t done) {
    T* to = out + done;
    if (chunk.labels->length == 0) {
      std::fill_n(to, length, if_null);
      return;
    }
    const size_t base = first_labels ? first_labels[&chunk - dictionary.chunks().data()] : 0;
    visit_integer_storage(dictionary.type(), [&, of_label, base]<class Index>(Index) {
      const void *indices = chunk.buffers[1], *validity = chunk.validity();
      const size_t from = chunk.offset + first, rows = length;
      if (!validity) {
        for (size_t i = 0; i < rows; ++i)
          to[i] = of_label(base + static_cast<size_t>(load_at<Index>(indices, from + i)));
        return;
      }
      // Nulls come at random, so they are masked and not branched on: `valid` is all ones or all zeros.
      for (size_t i = 0; i < rows; ++i) {
        const size_t valid = -size_t{bit_at(validity, from + i)};
        const T mapped = of_label(base + (static_cast<size_t>(load_at<Index>(indices, from + i)) & valid));
        to[i] = static_cast<T>((mapped & valid) | (if_null & ~valid));
      }
    });
  });
}

// The labels of all of a dictionary's chunks as one column, in which a value may repeat. Nothing is copied or
// hashed, and labels that neighbouring chunks share are there once.
class StackedLabels {
 public:
  explicit StackedLabels(Column dictionary);

  const Column& dictionary() const { return dictionary_; }
  const Column& labels() const { return labels_; }
  // Whether all chunks have the same labels.
  bool are_shared() const { return are_shared_; }

  // map_labels, with positions in labels().
  template <class T, class OfLabel>
  void map(size_t begin, size_t count, T if_null, T* out, OfLabel of_label) const {
    map_labels(dictionary_, begin, count, if_null, out, of_label, first_labels_.data());
  }

 private:
  Column dictionary_, labels_;
  std::vector<size_t> first_labels_;
  bool are_shared_;
};

}  // namespace condjoin
