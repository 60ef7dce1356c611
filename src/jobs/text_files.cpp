#include "jobs/text_files.hpp"

#include <algorithm>
#include <map>

#include "base/error.hpp"
#include "base/quote.hpp"
#include "kernels/gather.hpp"

namespace condjoin {

TextFiles::TextFiles(Storage& storage, const Source& source, const FileLabel& label) {
  for (SourceFile& listed : storage.list_files(source)) {
    const Source single = source.for_file(listed.path);
    members_.push_back(
        {TextFile(storage, single, {single.label(), label.place}), std::move(listed.partitions)});
    check_like_first(members_.back().file);
    add_columns_of(members_.back());
  }
  add_partition_columns();
  for (Member& member : members_) member.places.resize(names_.size());
}

// A name that a file repeats takes the table's next column of that name.
void TextFiles::add_columns_of(Member& member) {
  std::multimap<std::string, size_t> free_columns;
  for (size_t column = 0; column < names_.size(); ++column) free_columns.emplace(names_[column], column);
  member.places.resize(names_.size());
  for (size_t place = 0; place < member.file.names().size(); ++place) {
    const std::string& name = member.file.names()[place];
    if (const auto [known, end] = free_columns.equal_range(name); known != end) {
      member.places[known->second] = place;
      free_columns.erase(known);
    } else {
      names_.push_back(name);
      member.places.emplace_back(place);
    }
  }
}

// The delimiter is evidence for how numbers are written, and a column has one reading.
void TextFiles::check_like_first(const TextFile& file) const {
  const bool are_split = file.names().size() > 1 && first().names().size() > 1;
  if (!are_split || file.layout().dialect.delimiter == first().layout().dialect.delimiter) return;
  fail(ErrorKind::value, "source-files-differ",
       "{} and {} have different delimiters. Write them alike, or read them apart.", first().label().name,
       file.label().name);
}

// Where the files have a partition's column themselves, their cells count.
void TextFiles::add_partition_columns() {
  first_partition_column_ = names_.size();
  for (const Member& member : members_) {
    for (const auto& [name, value] : member.partitions) {
      const size_t column = std::ranges::find(names_, name) - names_.begin();
      if (column == names_.size()) names_.push_back(name);
      if (column >= first_partition_column_ || std::ranges::count(member.file.names(), name) > 0) continue;
      fail(ErrorKind::value, "source-files-differ",
           "{} has {} only in a folder's name, and other files have it as a column. Write them alike.",
           member.file.label().name, quote(name));
    }
  }
}

std::optional<StoredTypes> TextFiles::stored_types(size_t column) const {
  if (!first().stored() || column >= first_partition_column_) return {};
  StoredTypes types;
  for (const Member& member : members_) {
    if (const std::optional<size_t> place = member.places[column])
      types.add(*member.file.stored(), *place, member.file.layout().skipped_records);
  }
  return types;
}

bool TextFiles::stores(size_t column, Stored type) const {
  const std::optional<StoredTypes> types = stored_types(column);
  return types && types->has(type);
}

// The flags by the file's own columns. One that it lacks takes its type from the file's first.
std::vector<bool> TextFiles::wanted_of(const Member& member, const std::vector<bool>& wanted) const {
  std::vector<bool> of_file(member.file.names().size());
  for (size_t column = 0; column < first_partition_column_; ++column) {
    if (wanted[column]) of_file[member.places[column].value_or(0)] = true;
  }
  return of_file;
}

Table TextFiles::widened(const Member& member, const Table& batch) const {
  Table table{.rows = batch.rows};
  for (size_t column = 0; column < names_.size(); ++column) {
    if (const std::optional<size_t> place = member.places[column]) {
      table.columns.push_back(batch.columns[*place]);
    } else if (column < first_partition_column_) {
      table.columns.push_back(take(batch.columns.front(), std::vector<Row>(batch.rows, kNoRow), true));
    } else {
      std::string_view cell;
      for (const auto& [name, value] : member.partitions) {
        if (name == names_[column] && value) cell = *value;
      }
      const Column one_cell = make_text_column("", make_type("U"), {&cell, 1});
      table.columns.push_back(take(one_cell, std::vector<Row>(batch.rows, 0)));
    }
    table.columns.back().name = names_[column];
  }
  return table;
}

std::vector<std::string> TextFiles::scan(const std::vector<bool>& wanted,
                                         const TextFile::Visit& visit) const {
  std::vector<std::string> remarks;
  for (const Member& member : members_) {
    const std::vector<std::string> of_file = member.file.scan(
        wanted_of(member, wanted), [&](const Table& batch) { visit(widened(member, batch)); });
    for (const std::string& remark : of_file) {
      const size_t number = &member - members_.data() + 1;
      remarks.push_back(
          members_.size() == 1 ? remark : fmt::format("File {} of {}: {}", number, members_.size(), remark));
    }
  }
  return remarks;
}

}  // namespace condjoin
