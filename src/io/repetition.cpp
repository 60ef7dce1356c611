#include "io/repetition.hpp"

#include <unordered_set>

#include "arrow/read.hpp"

namespace condjoin {
namespace {

// How often the average value must occur. Compression does nearly as well on short values as a dictionary,
// and far quicker than hashing them, so numbers must repeat more than text.
constexpr size_t kLeastTextRepeats = 4;
constexpr size_t kLeastNumberRepeats = 16;

size_t distinct_values(const Column& column) {
  std::unordered_set<std::string_view> distinct;
  for (const Chunk& chunk : column.chunks()) {
    for (size_t i = 0; i < chunk.length; ++i) {
      if (chunk.is_valid(i)) distinct.insert(bytes_at(column.type(), chunk, i));
    }
  }
  return distinct.size();
}

bool repeats(const Column& sample) {
  const Type& type = sample.type();
  if (type.labels) return true;
  if (type.is_text()) return distinct_values(sample) * kLeastTextRepeats <= sample.size();
  return type.layout == Layout::fixed && distinct_values(sample) * kLeastNumberRepeats <= sample.size();
}

}  // namespace

std::vector<std::string> repeating_columns(const Table& sample) {
  std::vector<std::string> names;
  for (const Column& column : sample.columns) {
    if (repeats(column)) names.push_back(column.name);
  }
  return names;
}

}  // namespace condjoin
