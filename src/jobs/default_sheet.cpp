#include "jobs/default_sheet.hpp"

#include "base/error.hpp"
#include "base/quote.hpp"

namespace condjoin {

std::string default_sheet(const Source& source, Storage& storage) {
  return source.kind == SourceKind::excel && !source.sheet ? storage.stored_cells(source)->sheet : "";
}

std::optional<Error> with_sheet_advice(const Error& error, const Section& section, Storage& storage) {
  const std::string& code = error.code();
  if (code != "column-missing" && code != "reindex-membership-column-missing" && code != "source-empty")
    return {};
  std::vector<std::pair<const Source*, const char*>> options{
      {&section.source.source, section.joins.empty() ? "--sheet" : "--left-sheet"}};
  for (const JoinSpec& join : section.joins) options.emplace_back(&join.with.source, "--right-sheet");
  for (const auto& [source, option] : options) {
    if (error.detail().find(source->label()) == std::string::npos) continue;
    const std::string sheet = default_sheet(*source, storage);
    if (sheet.empty()) continue;
    return Error(error.kind(), code,
                 fmt::format("{} The sheet {} was read; choose another with `sheet` ({}).", error.detail(),
                             quote(sheet), option));
  }
  return {};
}

}  // namespace condjoin
