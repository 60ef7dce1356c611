#include "base/machine.hpp"

#include <arpa/inet.h>
#include <hwy/targets.h>
#include <pthread.h>
#include <sched.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <atomic>
#include <bit>
#include <cerrno>
#include <charconv>
#include <cstring>
#include <filesystem>
#include <fstream>
#include <new>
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
  std::string word;
  while (word != label && file >> word) continue;
  size_t number = 0;
  return file >> number ? std::optional(number) : std::nullopt;
}

// This process's control group and its ancestors, any of which may hold the limit.
std::vector<Path> control_groups() {
  const Path version_2_root = "/sys/fs/cgroup", version_1_root = "/sys/fs/cgroup/memory";
  std::vector<Path> groups{version_2_root, version_1_root};
  std::ifstream file("/proc/self/cgroup");
  for (std::string line; std::getline(file, line);) {
    const bool is_version_2 = line.starts_with("0::");
    if (!is_version_2 && line.find(":memory:") == std::string::npos) continue;
    for (Path path = Path(line.substr(line.find('/'))).relative_path(); !path.empty();
         path = path.parent_path()) {
      groups.push_back((is_version_2 ? version_2_root : version_1_root) / path);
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
    } else if (const auto old_limit = read_number(group / "memory.limit_in_bytes");
               old_limit && *old_limit < physical) {
      cap(*old_limit, read_number(group / "memory.stat", "total_rss").value_or(0));
    }
  }
  for (const auto& [resource, label] : {std::pair{RLIMIT_AS, "VmSize:"}, {RLIMIT_DATA, "VmData:"}}) {
    if (rlimit limit{}; getrlimit(resource, &limit) == 0 && limit.rlim_cur != RLIM_INFINITY) {
      cap(limit.rlim_cur, read_number("/proc/self/status", label).value_or(0) * 1024);
    }
  }
  return available;
}

// The system aligns only to small pages, so this maps a huge page more than is needed and trims both ends.
char* map_huge_pages(size_t bytes) {
  void* mapping = mmap(nullptr, bytes + kHugePage, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANON, -1, 0);
  if (mapping == MAP_FAILED) throw std::bad_alloc();
  const size_t lead = (kHugePage - reinterpret_cast<uintptr_t>(mapping) % kHugePage) % kHugePage;
  char* start = static_cast<char*>(mapping) + lead;
  if (lead > 0) munmap(mapping, lead);
  munmap(start + bytes, kHugePage - lead);
#ifdef MADV_HUGEPAGE
  madvise(start, bytes, MADV_HUGEPAGE);
#endif
  return start;
}

void unmap_huge_pages(char* start, size_t bytes) noexcept { munmap(start, bytes); }

void move_huge_page(char* from, [[maybe_unused]] char* to) noexcept {
#ifdef MREMAP_FIXED
  if (mremap(from, kHugePage, kHugePage, MREMAP_MAYMOVE | MREMAP_FIXED, to) != MAP_FAILED) return;
#endif
  munmap(from, kHugePage);
}

void use_baseline_instructions(bool baseline) {
  hwy::SetSupportedTargetsForTest(baseline ? HWY_STATIC_TARGET : 0);
}

const char* instruction_set() {
  // Highway gives better targets lower bits.
  const auto targets = static_cast<uint64_t>(hwy::SupportedTargets() & HWY_TARGETS);
  return hwy::TargetName(int64_t{1} << std::countr_zero(targets));
}

std::error_code read_refusal(const std::string& path) {
  if (access(path.c_str(), R_OK) == 0) return {};
  return {errno, std::generic_category()};
}

std::optional<std::string> existing_file_identity(const std::string& path) {
  struct stat status {};
  if (stat(path.c_str(), &status) != 0) return std::nullopt;
  return fmt::format("{}:{}", status.st_dev, status.st_ino);
}

bool read_address_bytes(std::string_view text, std::span<uint8_t> bytes) {
  char terminated[INET6_ADDRSTRLEN];
  if (text.size() >= sizeof(terminated) || text.find('\0') != std::string_view::npos) return false;
  terminated[text.copy(terminated, text.size())] = '\0';
  return inet_pton(bytes.size() == sizeof(in6_addr) ? AF_INET6 : AF_INET, terminated, bytes.data()) == 1;
}

}  // namespace condjoin
