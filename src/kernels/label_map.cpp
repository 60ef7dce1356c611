#include "kernels/label_map.hpp"

#include "kernels/in_place.hpp"

namespace condjoin {

StackedLabels::StackedLabels(Column dictionary) : dictionary_(std::move(dictionary)) {
  std::vector<Chunk> labels;
  const Chunk* previous = nullptr;
  size_t first = 0;
  for (const Chunk& chunk : dictionary_.chunks()) {
    if (previous != chunk.labels.get() && !(previous && has_same_memory(*previous, *chunk.labels))) {
      if (previous) first += previous->length;
      check_row_limit(first + chunk.labels->length);
      labels.push_back(*chunk.labels);
    }
    previous = chunk.labels.get();
    first_labels_.push_back(first);
  }
  are_shared_ = labels.size() <= 1;
  labels_ = dictionary_.with_data(dictionary_.type().labels, std::move(labels));
}

}  // namespace condjoin
