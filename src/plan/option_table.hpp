// The one list of a join's options. Python's keywords, the keys of job files, the flags of the command line
// and the run cache's keys all come from it, so a new option is a member of ResultOptions, a row here, and
// the code that obeys it.
#pragma once

#include <string_view>
#include <variant>

#include "condjoin/options.hpp"

namespace condjoin {

struct JoinOption {
  std::string_view name;
  std::variant<bool*, std::optional<uint64_t>*, std::string*, ColumnSelection*, NamedTexts*> value;
  // For the command line's help.
  std::string_view placeholder;
  std::string_view summary;
};

// Every option, with its place in `options`.
std::vector<JoinOption> options_of(ResultOptions& options);

// The options that are not at their defaults, such as {"how", "left"}. Equal options give equal lists.
std::vector<std::pair<std::string, std::string>> changed_options(ResultOptions options);

// Each throws `option-invalid`.
How parse_how(std::string_view text);
Ties parse_ties(std::string_view text);
Validate parse_validate(std::string_view text);

}  // namespace condjoin
