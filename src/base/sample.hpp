// Samples of rows that are the same on every run.
#pragma once

#include "base/bits.hpp"

namespace condjoin {

// The i-th of `count` positions below `size`: one from each of equal stretches, so that they ascend.
inline size_t stratified(size_t i, size_t count, size_t size) {
  const size_t begin = i * size / count, end = (i + 1) * size / count;
  return begin + scattered(i, end - begin);
}

}  // namespace condjoin
