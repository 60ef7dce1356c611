#include "aggregate/result.hpp"

#include "condjoin/arrow_abi.hpp"

namespace condjoin {

Column OwnValues::finish(const Buffer<Row>* kept) {
  Chunk chunk = only_chunk(values_->finish(kept));
  // With only matched rows, a column without nulls is not padded, so a pandas column keeps its NumPy type.
  bool is_padded = !kept;
  for (size_t i = 0; !is_padded && i < chunk.length; ++i) is_padded = !chunk.is_valid(i);
  if (!is_padded) chunk.buffers[0] = nullptr;
  auto type = std::make_shared<Type>(source_.type());
  if (is_padded) type->flags |= ARROW_FLAG_NULLABLE;
  return source_.with_data(std::move(type), {std::move(chunk)});
}

}  // namespace condjoin
