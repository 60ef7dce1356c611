#include "base/machine.hpp"

#include <hwy/targets.h>
#include <pthread.h>
#include <sched.h>
#include <sys/resource.h>
#include <unistd.h>

#include <algorithm>
#include <atomic>
#include <charconv>
#include <cstring>
#include <filesystem>
#include <fstream>
#include <optional>
#include <thread>
#include <vector>

#include "base/error.hpp"

namespace condjoin {
namespace {

using Path = std::filesystem::path;

// The number after the word `label`, or the file's first word if `label` is empty.
std::optional<size_t> read_number(const Path& path, std::string_view label = "") {
  std::ifstream file(path);
  for (std::string word; !label.empty() && file >> word && word != label;) {
  }
  size_t number = 0;
  return file >> number ? std::optional(number) : std::nullopt;
}

// This process's control group and its ancestors, any of which may hold the limit.
std::vector<Path> control_groups() {
  std::vector<Path> groups{"/sys/fs/cgroup", "/sys/fs/cgroup/memory"};
  std::ifstream file("/proc/self/cgroup");
  for (std::string line; std::getline(file, line);) {
    const bool unified = line.starts_with("0::");
    if (!unified && line.find(":memory:") == std::string::npos) continue;
    for (Path path = Path(line.substr(line.find('/'))).relative_path(); !path.empty();
         path = path.parent_path()) {
      groups.push_back(groups[unified ? 0 : 1] / path);
    }
  }
  return groups;
}

size_t count_visible_cores() {
#ifdef __linux__
  // oneTBB asks the same, but under a lock that a forked child may find taken.
  if (cpu_set_t cores; sched_getaffinity(0, sizeof cores, &cores) == 0) return CPU_COUNT(&cores);
#endif
  return std::max(1U, std::thread::hardware_concurrency());
}

size_t usable_cores() {
  size_t cores = visible_cores();
  for (const Path& group : control_groups()) {
    std::ifstream file(group / "cpu.max");
    size_t quota = 0, period = 0;
    if (file >> quota >> period && period > 0) cores = std::min(cores, (quota + period - 1) / period);
  }
  return std::max<size_t>(cores, 1);
}

// A function's own static is locked while it is made, and a child forked at that moment would wait for it for
// ever. Here threads that race each measure. `known` is 0 until then.
size_t measured_once(std::atomic<size_t>& known, size_t (*measure)()) {
  if (known == 0) known = measure();
  return known;
}

std::atomic<unsigned> forks{0};
[[maybe_unused]] const int counting_forks = pthread_atfork(nullptr, nullptr, [] { ++forks; });

}  // namespace

size_t visible_cores() {
  static constinit std::atomic<size_t> cores{0};
  return measured_once(cores, count_visible_cores);
}

unsigned fork_depth() { return forks; }

bool around_fork(void (*before)(), void (*after)()) { return pthread_atfork(before, after, after) == 0; }

size_t default_threads() {
  if (const char* text = std::getenv("CONDJOIN_THREADS"); text && *text) {
    size_t threads = 0;
    const char* end = text + std::strlen(text);
    if (std::from_chars(text, end, threads).ptr != end || threads == 0) {
      fail(ErrorKind::value, "option-invalid", "CONDJOIN_THREADS is '{}'. Set it to 1 or more.", text);
    }
    return threads;
  }
  static constinit std::atomic<size_t> cores{0};
  return measured_once(cores, usable_cores);
}

size_t available_memory() {
  const size_t physical = static_cast<size_t>(sysconf(_SC_PHYS_PAGES)) * sysconf(_SC_PAGESIZE);
  size_t available = read_number("/proc/meminfo", "MemAvailable:").value_or(physical / 1024) * 1024;
  const auto cap = [&](size_t limit, size_t used) {
    available = std::min(available, limit - std::min(limit, used));
  };
  for (const Path& group : control_groups()) {
    // File pages are given back on demand, so only anonymous memory counts as used.
    if (const auto limit = read_number(group / "memory.max")) {
      cap(*limit, read_number(group / "memory.stat", "anon").value_or(0));
    } else if (const auto old_limit = read_number(group / "memory.limit_in_bytes"); old_limit < physical) {
      if (old_limit) cap(*old_limit, read_number(group / "memory.stat", "total_rss").value_or(0));
    }
  }
  for (const auto& [resource, label] : {std::pair{RLIMIT_AS, "VmSize:"}, {RLIMIT_DATA, "VmData:"}}) {
    if (rlimit limit{}; getrlimit(resource, &limit) == 0 && limit.rlim_cur != RLIM_INFINITY) {
      cap(limit.rlim_cur, read_number("/proc/self/status", label).value_or(0) * 1024);
    }
  }
  return available;
}

void use_baseline_instructions(bool baseline) {
  hwy::SetSupportedTargetsForTest(baseline ? HWY_STATIC_TARGET : 0);
}

const char* instruction_set() {
  const int64_t targets = hwy::SupportedTargets() & HWY_TARGETS;
  return hwy::TargetName(targets & -targets);
}

}  // namespace condjoin
