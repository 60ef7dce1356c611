// What the C++ interface throws, and what it warns of.
#pragma once

#include <stdexcept>
#include <string>
#include <utility>

namespace condjoin {

// Picks the built-in exception that the Python error also derives from.
enum class ErrorKind { value, type, key, overflow, memory, io };

// Everything that a user can cause. Each code is stable and has an entry in docs/errors.md.
//
// what() has the code and the detail, and is safe to print: it spells out the control characters of users'
// text, other than line feeds.
class __attribute__((visibility("default"))) Error : public std::runtime_error {
 public:
  Error(ErrorKind kind, std::string code, std::string detail);

  ErrorKind kind() const { return kind_; }
  const std::string& code() const { return code_; }
  // The cause and the fix, with users' text as it was given.
  const std::string& detail() const { return detail_; }

 private:
  ErrorKind kind_;
  std::string code_;
  std::string detail_;
};

// The result is as asked for, but probably not what was meant. The code has an entry in docs/errors.md.
struct Warning {
  std::string code;
  std::string detail;
};

}  // namespace condjoin
