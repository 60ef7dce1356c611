#include "jobs/needed_columns.hpp"

#include <algorithm>

#include "base/column_letters.hpp"
#include "base/error.hpp"
#include "io/layout.hpp"
#include "jobs/source_reader.hpp"

namespace condjoin {
namespace {

class Needs {
 public:
  explicit Needs(std::span<const std::string> names) : names_(names), flags_(names.size()) {}

  const std::vector<bool>& flags() const { return flags_; }

  void add_all() { flags_.assign(names_.size(), true); }

  void add_name(std::string_view name) {
    for (size_t column = 0; column < names_.size(); ++column) {
      if (find_loosely(names_.subspan(column, 1), name)) flags_[column] = true;
    }
  }

  void add_entry(const Entry& entry) {
    if (entry.name) add_name(*entry.name);
    const size_t column = position_of_letters(entry.column.value_or("")).value_or(SIZE_MAX);
    if (column < names_.size()) flags_[column] = true;
  }

  // Names in a join's result may have gained the suffixes of the section's joins.
  void add_joined(const ColumnNames& wanted, const Section& section) {
    if (!wanted) return add_all();
    for (const std::string& name : *wanted) {
      add_name(name);
      for (const JoinSpec& join : section.joins) {
        const std::string lower = lowercase(name), suffix = lowercase(join.options.suffix);
        for (size_t at = lower.find(suffix); at != std::string::npos; at = lower.find(suffix, at + 1))
          add_name(name.substr(0, at));
      }
    }
  }

  // For a source of the section itself, or a right side, whose join carries the `carried` columns.
  void add_section(const Section& section, const ColumnNames& carried) {
    for (const JoinSpec& join : section.joins) {
      for (const Side side : {Side::left, Side::right}) add_joined(join.columns(side), section);
    }
    const bool selects_by_name =
        section.select &&
        std::ranges::none_of(*section.select, [&](const auto& name) { return may_be_letters(name); });
    add_joined(selects_by_name ? section.select : carried, section);
  }

 private:
  // Then it may count among the columns of a join's result.
  bool may_be_letters(const std::string& name) const {
    const std::optional<size_t> position = position_of_letters(name);
    return position && letters_of_position(*position) == name;
  }

  std::span<const std::string> names_;
  std::vector<bool> flags_;
};

}  // namespace

JoinSpec with_whole_names(JoinSpec join, std::span<const std::string> right_names) {
  for (Aggregate& aggregate : join.aggregates) {
    aggregate.prefer_whole_name([&](const std::string& name) {
      return find_source_column(right_names, name, join.with.source).has_value();
    });
  }
  return join;
}

std::vector<bool> needed_columns(const Job& job, const Source& source, std::span<const std::string> names) {
  Needs needs(names);
  for (const Section& section : job.sections) {
    for (const Selection* selection : section.selections()) {
      for (const Reindex& reindex : selection->reindex) {
        if (selection->source == source) needs.add_entry(reindex.entry);
        if (!reindex.list || reindex.list->source != source) continue;
        reindex.list_column ? needs.add_entry(*reindex.list_column) : needs.add_all();
      }
    }
    if (section.source.source == source) {
      needs.add_section(section,
                        section.joins.empty() ? ColumnNames() : section.joins[0].carried_columns(Side::left));
    }
    for (const JoinSpec& join : section.joins) {
      if (join.with.source != source) continue;
      needs.add_section(section, join.carried_columns(Side::right));
      needs.add_joined(with_whole_names(join, names).key_columns(Side::right), section);
    }
  }
  return needs.flags();
}

}  // namespace condjoin
