#include "io/repetition.hpp"

#include <unordered_set>

#include "arrow/read.hpp"

namespace condjoin {

std::vector<std::string> repeating_columns(const Table& sample) {
  std::vector<std::string> names;
  for (const Column& column : sample.columns) {
    const Type& type = column.type();
    if (!type.labels && (type.layout < Layout::fixed || type.layout > Layout::view)) continue;
    std::unordered_set<std::string_view> distinct;
    for (const Chunk& chunk : column.chunks()) {
      for (size_t i = 0; i < chunk.length && !type.labels; ++i) {
        if (chunk.is_valid(i)) distinct.insert(bytes_at(type, chunk, i));
      }
    }
    // Compression does nearly as well on short values, and far quicker than hashing them.
    if (distinct.size() * (type.is_text() ? 4 : 16) <= sample.rows) names.push_back(column.name);
  }
  return names;
}

}  // namespace condjoin
