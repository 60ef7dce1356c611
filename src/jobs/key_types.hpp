// The types that a local join would give to its keys of text. A cluster has no files to survey, so it
// converts those columns first, as `types` would.
#pragma once

#include "jobs/storage.hpp"

namespace condjoin {

struct KeyType {
  Side side;
  std::string column;
  std::string type;  // as in `types`
};

// Of the job's first join. Throws `type-unsupported` for a key that no type reads as the join would.
std::vector<KeyType> text_key_types(const Job& job, Storage& storage);

}  // namespace condjoin
