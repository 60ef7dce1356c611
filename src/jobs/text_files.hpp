// The text files of one source as one table. Columns are matched by name, and are null where a file lacks
// them. The partitions of the files' folders follow as more columns.
#pragma once

#include "jobs/text_file.hpp"

namespace condjoin {

class TextFiles {
 public:
  // Throws `source-files-differ`.
  TextFiles(Storage& storage, const Source& source, const FileLabel& label);

  const std::vector<std::string>& names() const { return names_; }
  const TextFile& first() const { return members_.front().file; }
  // The types of a column's cells, if the files are workbooks or JSON lines.
  std::optional<StoredTypes> stored_types(size_t column) const;
  bool stores(size_t column, Stored type) const;
  // As TextFile::scan, for each file in turn.
  std::vector<std::string> scan(const std::vector<bool>& wanted, const TextFile::Visit& visit) const;

 private:
  struct Member {
    TextFile file;
    Partitions partitions;
    std::vector<std::optional<size_t>> places;  // by column of the table: where the file has it
  };

  void add_columns_of(Member& member);
  void check_like_first(const TextFile& file) const;
  void add_partition_columns();
  std::vector<bool> wanted_of(const Member& member, const std::vector<bool>& wanted) const;
  Table widened(const Member& member, const Table& batch) const;

  std::vector<Member> members_;
  std::vector<std::string> names_;
  size_t first_partition_column_ = 0;
};

}  // namespace condjoin
