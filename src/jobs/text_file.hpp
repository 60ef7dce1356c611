// One file of a source whose cells are text: delimited text, a workbook's sheet, or JSON lines.
#pragma once

#include "jobs/storage.hpp"

namespace condjoin {

class TextFile {
 public:
  using Visit = std::function<void(const Table&)>;

  // Finds the file's columns. `source` has this file's own path.
  TextFile(Storage& storage, Source source, FileLabel label);

  const FileLabel& label() const { return label_; }
  const std::vector<std::string>& names() const { return names_; }
  const TextLayout& layout() const { return layout_; }
  // Null unless it is a workbook or JSON lines.
  const StoredCells* stored() const { return stored_.get(); }

  // Visits each batch, of which there may be none. A column that is not `wanted` may have the null type.
  // Gives remarks on the lines that were skipped, padded or dropped.
  std::vector<std::string> scan(const std::vector<bool>& wanted, const Visit& visit) const;
  // Advice on `skip`, if a row other than the header has one of `names` and the header does not.
  std::string header_advice(std::span<const std::string> names) const;

 private:
  void find_text_layout();

  Storage& storage_;
  Source source_;
  FileLabel label_;
  std::vector<std::string> names_;
  TextLayout layout_;
  std::shared_ptr<const StoredCells> stored_;
};

}  // namespace condjoin
