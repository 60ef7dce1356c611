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
    parts_.push_back(
        {TextFile(storage, single, {single.label(), label.place}), std::move(listed.partitions)});
    check_like_first(parts_.back().file);
    add_columns_of(parts_.back());
  }
  add_partition_columns();
  for (Part& part : parts_) part.places.resize(names_.size());
}

// A name that a file repeats takes the table's next column of that name.
void TextFiles::add_columns_of(Part& part) {
  std::multimap<std::string, size_t> free_columns;
  for (size_t column = 0; column < names_.size(); ++column) free_columns.emplace(names_[column], column);
  part.places.resize(names_.size());
  for (size_t place = 0; place < part.file.names().size(); ++place) {
    const std::string& name = part.file.names()[place];
    if (const auto [known, end] = free_columns.equal_range(name); known != end) {
      part.places[known->second] = place;
      free_columns.erase(known);
    } else {
      names_.push_back(name);
      part.places.emplace_back(place);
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
  for (const Part& part : parts_) {
    for (const auto& [name, value] : part.partitions) {
      const size_t column = std::ranges::find(names_, name) - names_.begin();
      if (column == names_.size()) names_.push_back(name);
      if (column >= first_partition_column_ || std::ranges::count(part.file.names(), name) > 0) continue;
      fail(ErrorKind::value, "source-files-differ",
           "{} has {} only in a folder's name, and other files have it as a column. Write them alike.",
           part.file.label().name, quote(name));
    }
  }
}

std::optional<StoredTypes> TextFiles::stored_types(size_t column) const {
  if (!first().stored() || column >= first_partition_column_) return {};
  StoredTypes types;
  for (const Part& part : parts_) {
    if (const std::optional<size_t> place = part.places[column])
      types.add(*part.file.stored(), *place, part.file.layout().skipped_records);
  }
  return types;
}

bool TextFiles::stores(size_t column, Stored type) const {
  return std::ranges::any_of(parts_, [&](const Part& part) {
    const StoredCells* stored = part.file.stored();
    const std::optional<size_t> place = part.places[column];
    return stored && place && *place < stored->columns.size() &&
           stored->columns[*place].has(type, part.file.layout().skipped_records);
  });
}

// The flags by the file's own columns. One that it lacks takes its type from the file's first.
std::vector<bool> TextFiles::wanted_of(const Part& part, const std::vector<bool>& wanted) const {
  std::vector<bool> of_file(part.file.names().size());
  for (size_t column = 0; column < first_partition_column_; ++column) {
    if (wanted[column]) of_file[part.places[column].value_or(0)] = true;
  }
  return of_file;
}

Table TextFiles::widened(const Part& part, const Table& batch) const {
  Table table{.rows = batch.rows};
  for (size_t column = 0; column < names_.size(); ++column) {
    if (const std::optional<size_t> place = part.places[column]) {
      table.columns.push_back(batch.columns[*place]);
    } else if (column < first_partition_column_) {
      table.columns.push_back(take(batch.columns.front(), std::vector<Row>(batch.rows, kNoRow), true));
    } else {
      std::string_view cell;
      for (const auto& [name, value] : part.partitions) {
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
  for (const Part& part : parts_) {
    const std::vector<std::string> of_file =
        part.file.scan(wanted_of(part, wanted), [&](const Table& batch) { visit(widened(part, batch)); });
    for (const std::string& remark : of_file) {
      const size_t number = &part - parts_.data() + 1;
      remarks.push_back(parts_.size() == 1 ? remark
                                           : fmt::format("File {} of {}: {}", number, parts_.size(), remark));
    }
  }
  return remarks;
}

}  // namespace condjoin
