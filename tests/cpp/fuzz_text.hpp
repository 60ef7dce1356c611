#pragma once

#include <cstdlib>
#include <random>
#include <string>
#include <string_view>

namespace condjoin {

// CONDJOIN_FUZZ_FACTOR multiplies the rounds, for a long run.
inline size_t fuzz_rounds(size_t usual) {
  const char* factor = std::getenv("CONDJOIN_FUZZ_FACTOR");
  return usual * (factor ? std::strtoul(factor, nullptr, 10) : 1);
}

// Up to `most` of the pieces, one after another.
inline std::string random_text(std::mt19937_64& random, size_t most,
                               std::initializer_list<std::string_view> pieces) {
  std::string text;
  for (size_t count = random() % (most + 1); count > 0; --count)
    text += pieces.begin()[random() % pieces.size()];
  return text;
}

}  // namespace condjoin
