// What std::vector lacks before C++23.
#pragma once

#include <vector>

namespace condjoin {

template <class T>
void append(std::vector<T>& list, const std::vector<T>& more) {
  list.insert(list.end(), more.begin(), more.end());
}

}  // namespace condjoin
