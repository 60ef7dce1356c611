#include "jobs/key_types.hpp"

#include <algorithm>

#include "base/error.hpp"
#include "jobs/join_step.hpp"

namespace condjoin {
namespace {

// Null if `types` has no word for it.
const char* type_word(const Key& key) {
  if (!key.format) return key.drops_missing_words ? nullptr : "text";
  if (key.format->is_address) return nullptr;
  switch (key.format->type->kind) {
    case Kind::boolean:
      return "boolean";
    case Kind::signed_integer:
      return "integer";
    case Kind::floating:
      return "float";
    case Kind::decimal:
      return "decimal";
    case Kind::date:
      return "date";
    case Kind::timestamp:
      return "timestamp";
    case Kind::time:
      return "time";
    case Kind::duration:
      return "duration";
    default:
      return "number";
  }
}

}  // namespace

std::vector<KeyType> text_key_types(const Job& job, Storage& storage) {
  Sources sources(storage, job);
  const Section& section = job.sections.at(0);
  sources.check_types(section);
  JoinSpec join = section.joins.at(0);
  // Then the typing looks for words such as NA without the right side's rows.
  join.conditions.nulls_equal = true;
  const Table& left = sources.open(section.source.source).shape();
  const auto typing = bind_join(sources, section, join, left, sources.open(join.with.source).shape());
  std::vector<KeyType> types;
  for (const Key& key : typing->typed_keys()) {
    // A count or a pick leaves its cells as they are.
    const bool is_converted = key.format || (sources.is_loose_text(key.column) && key.use != Use::carried);
    if (!is_converted) continue;
    const char* word = type_word(key);
    if (!word) {
      fail(ErrorKind::type, "type-unsupported",
           "On a cluster, {} cannot be a key as it is, since it has addresses, or words such as NA among "
           "numbers "
           "or dates. Give the latter a type (--type {}=number), or run without a cluster.",
           sources.describe(key.column), key.column.name);
    }
    types.push_back({key.side, key.column.name, word});
  }
  return types;
}

}  // namespace condjoin
