#pragma once

#include <string>

namespace condjoin {

class Pattern {
 public:
  // Throws `regex-bad-pattern` unless the pattern is valid, and can tell some cells from others.
  static void check(const std::string& pattern);
};

}  // namespace condjoin
