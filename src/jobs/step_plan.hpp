// A section as a list of steps, each with a signature. Steps with equal signatures run once for
// all sections, and the digest of a section's signatures is its key in the run cache.
#pragma once

#include <functional>

#include "jobs/job.hpp"

struct XXH3_state_s;

namespace condjoin {

// A 128-bit XXH3 of bytes that arrive in pieces.
class Digest {
 public:
  Digest();
  void update(std::string_view bytes);
  std::string hex() const;

 private:
  std::shared_ptr<XXH3_state_s> state_;
};

// What stands for a source's file in a signature: its path, or the digest of its bytes.
using NameFile = std::function<std::string(const Source&)>;

struct PlannedStep {
  enum class Operator { read, slice, rows, where, reindex, join, select, write };
  Operator op;
  // The operator's name and version, and those of its options that are not at their defaults. So equal
  // signatures give equal results, and a new operator or option changes no existing signature.
  std::string signature;
  const Selection* selection = nullptr;
  const JoinSpec* join = nullptr;
  const Section* section = nullptr;
};

std::vector<PlannedStep> plan_selection(const Selection& selection, const NameFile& name_file);
std::vector<PlannedStep> plan_section(const Section& section, const NameFile& name_file);

std::string digest_of(std::span<const PlannedStep> steps);

// One line for each step, for people.
std::string describe_section(const Section& section);

}  // namespace condjoin
