#include "jobs/job.hpp"

#include "base/error.hpp"
#include "base/lists.hpp"
#include "jobs/location.hpp"

namespace condjoin {
namespace {

void add_with_lists(const Selection& selection, std::vector<const Selection*>& all) {
  all.push_back(&selection);
  for (const Reindex& reindex : selection.reindex) {
    if (reindex.list) add_with_lists(*reindex.list, all);
  }
}

}  // namespace

Source Source::for_file(std::string file) const {
  Source single = *this;
  single.path = std::move(file);
  single.more_paths.clear();
  return single;
}

std::string Source::label() const {
  const std::string first = path == kStandardStream ? "standard input" : without_secrets(path);
  return more_paths.empty() ? first : fmt::format("{} and {} more", first, more_paths.size());
}

Context JoinSpec::context_in(Context job) const {
  if (threads > 0) job.threads = threads;
  return job;
}

std::vector<std::string> JoinSpec::columns(Side side) const {
  std::vector<std::string> names = key_columns(side);
  if (const ColumnNames carried = carried_columns(side)) append(names, *carried);
  return names;
}

std::vector<const Selection*> Section::selections() const {
  std::vector<const Selection*> all;
  add_with_lists(source, all);
  for (const JoinSpec& join : joins) add_with_lists(join.with, all);
  return all;
}

FileLabel Job::label_of(const Source& source) const {
  bool is_left = false, is_right = false;
  for (const Section& section : sections) {
    for (const JoinSpec& join : section.joins) {
      is_left |= section.source.source == source;
      is_right |= join.with.source == source;
    }
  }
  using enum FileLabel::Place;
  if (is_left) return {source.label(), is_right ? both : left};
  return {source.label(), is_right ? right : no_join};
}

std::vector<std::string> Job::names_asked_of(const Source& source) const {
  std::vector<std::string> names;
  for (const Section& section : sections) {
    for (const Selection* selection : section.selections()) {
      for (const Reindex& reindex : selection->reindex) {
        if (selection->source == source && reindex.entry.name) names.push_back(*reindex.entry.name);
        if (reindex.list_column && reindex.list->source == source && reindex.list_column->name) {
          names.push_back(*reindex.list_column->name);
        }
      }
    }
    for (const JoinSpec& join : section.joins) {
      if (section.source.source == source) append(names, join.columns(Side::left));
      if (join.with.source == source) append(names, join.columns(Side::right));
    }
    if (section.source.source == source && section.select) append(names, *section.select);
  }
  return names;
}

}  // namespace condjoin
