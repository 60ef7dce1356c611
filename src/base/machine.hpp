// Everything that depends on the operating system or the processor: the cores and memory that this process
// may use, with container and resource limits counted; forks; pages of memory; instruction sets; and the
// few questions about files and addresses that standard C++ cannot ask.
#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <system_error>

namespace condjoin {

// CONDJOIN_THREADS if it is set, otherwise the cores that the process may use.
size_t default_threads();

// The cores that the process may run on, whatever share of their time it is allowed.
size_t visible_cores();

// How many forks lie between this process and the one that loaded the engine.
unsigned fork_depth();

// Has every fork call `before`, and then `after` in both processes. Returns whether it will.
bool around_fork(void (*before)(), void (*after)());

// The bytes that can still be allocated. Reads several system files: about 50 us.
size_t available_memory();

// Requests below this size are not worth asking available_memory() about.
inline constexpr size_t kAlwaysAvailable = size_t{32} << 20;

inline constexpr size_t kHugePage = size_t{2} << 20;

// Memory that starts on a huge page, for a whole number of them. Throws std::bad_alloc.
char* map_huge_pages(size_t bytes);
void unmap_huge_pages(char* start, size_t bytes) noexcept;
// Puts the page at `from` in the place of the one at `to` without copying, or frees it where the system
// cannot.
void move_huge_page(char* from, char* to) noexcept;

// Limits vector kernels to the instructions that every processor of this architecture has. For tests.
void use_baseline_instructions(bool baseline);

// The name of the instruction set that vector kernels use, such as "AVX2".
const char* instruction_set();

// Why the file cannot be read, or no error. It is not opened, since opening a pipe may wait.
std::error_code read_refusal(const std::string& path);

// A text that is the same for every path to one file, or nothing if there is no such file.
std::optional<std::string> existing_file_identity(const std::string& path);

// Reads an IPv4 address into 4 bytes or an IPv6 address into 16, highest first. Returns whether `text` is
// one.
bool read_address_bytes(std::string_view text, std::span<uint8_t> bytes);

}  // namespace condjoin
