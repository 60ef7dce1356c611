// How a message names a file, and the options that change how that file is read.
#pragma once

#include <fmt/format.h>

#include <string>
#include <string_view>

namespace condjoin {

struct FileLabel {
  // Where the file stands in a join, which decides its flags on the command line.
  enum class Place { no_join, left, right, both };

  FileLabel(std::string name, Place place = Place::no_join) : name(std::move(name)), place(place) {}

  // "`first_year` (--left-first-year)": a source's key in a job, and the flag for this file.
  std::string option(std::string_view key) const {
    std::string flag(key);
    for (char& c : flag) c = c == '_' ? '-' : c;
    if (place == Place::no_join) return fmt::format("`{}` (--{})", key, flag);
    if (place == Place::both) return fmt::format("`{0}` (--left-{1} and --right-{1})", key, flag);
    return fmt::format("`{}` (--{}-{})", key, place == Place::left ? "left" : "right", flag);
  }

  std::string name;
  Place place;
};

}  // namespace condjoin
