#include "io/list_lines.hpp"

#include "io/cell_spelling.hpp"
#include "io/record_scanner.hpp"

namespace condjoin {

Column list_lines(std::string_view text) {
  if (text.starts_with(kByteOrderMark)) text.remove_prefix(kByteOrderMark.size());
  std::vector<std::string_view> lines;
  while (!text.empty()) {
    const std::string_view line = take_line(text);
    if (!trim_spaces(line).empty()) lines.push_back(line);
  }
  return make_text_column("", make_type("U"), lines);
}

}  // namespace condjoin
