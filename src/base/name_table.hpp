// Tables of the words that a user can write, and what each stands for. A value's first name is its usual one.
#pragma once

#include <algorithm>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "base/error.hpp"

namespace condjoin {

template <class T>
struct Named {
  std::string_view name;
  T value;
};

template <class T, size_t kCount>
std::optional<T> find_named(const Named<T> (&table)[kCount], std::string_view name) {
  const auto* found = std::ranges::find(table, name, &Named<T>::name);
  return found == std::end(table) ? std::nullopt : std::optional(found->value);
}

// The table has `value`.
template <class T, size_t kCount>
std::string_view name_in(const Named<T> (&table)[kCount], T value) {
  return std::ranges::find(table, value, &Named<T>::value)->name;
}

// The value of `given`, in any letter case; otherwise an `option-invalid` error that lists the names.
template <class T, size_t kCount>
T choose_named(std::string_view option, std::string_view given, const Named<T> (&table)[kCount]) {
  if (const std::optional<T> value = find_named(table, given)) return *value;
  std::vector<std::string> names;
  names.reserve(kCount);
  for (const Named<T>& each : table) names.emplace_back(each.name);
  return table[choose_option(option, given, names)].value;
}

}  // namespace condjoin
