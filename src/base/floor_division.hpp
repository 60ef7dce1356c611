// Division that rounds down, where that of C++ rounds towards zero. Every divisor is positive.
#pragma once

#include <cstdint>

namespace condjoin {

template <class Int>
Int floor_divide(const Int& value, const Int& divisor, bool& inexact) {
  const Int quotient = value / divisor;
  inexact = quotient * divisor != value;
  return inexact && value < 0 ? quotient - 1 : quotient;
}

inline int64_t floor_divide(int64_t value, int64_t divisor) {
  bool inexact = false;
  return floor_divide(value, divisor, inexact);
}

// From 0 to divisor - 1.
inline int64_t floor_remainder(int64_t value, int64_t divisor) {
  const int64_t rest = value % divisor;
  return rest < 0 ? rest + divisor : rest;
}

}  // namespace condjoin
