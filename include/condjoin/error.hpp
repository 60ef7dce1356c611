#pragma once

#include <stdexcept>
#include <string>
#include <utility>

namespace condjoin {

// Picks the built-in exception that the Python error also derives from.
enum class ErrorKind { value, type, key, overflow, memory, io };

// Everything that a user can cause. Each code is stable and has an entry in docs/errors.md.
class __attribute__((visibility("default"))) Error : public std::runtime_error {
 public:
  Error(ErrorKind kind, std::string code, std::string detail)
      : std::runtime_error("[" + code + "] " + detail + "\nSee docs/errors.md#" + code),
        kind_(kind),
        code_(std::move(code)),
        detail_(std::move(detail)) {}

  ErrorKind kind() const { return kind_; }
  const std::string& code() const { return code_; }
  // The cause and the fix.
  const std::string& detail() const { return detail_; }

 private:
  ErrorKind kind_;
  std::string code_;
  std::string detail_;
};

struct Warning {
  std::string code;
  std::string detail;
};

}  // namespace condjoin
