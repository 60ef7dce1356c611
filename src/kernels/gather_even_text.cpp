// Texts that all have one length, as codes, dates and identifiers often do. Every value's place is then
// known, in the source and in the result, so one pass writes them and reads no offset.
#include <cstring>
#include <limits>

#include "kernels/gather_layouts.hpp"

namespace condjoin {
namespace {

constexpr size_t kLongestText = 64;
constexpr size_t kPrefetchAhead = 48;

template <class Offset>
class EvenTextGather final : public Gather {
 public:
  EvenTextGather(const Column& source, size_t size, size_t length)
      : Gather(source, size, false), length_(length), offsets_(size + 1), bytes_(size * length) {
    offsets_[0] = 0;
  }

 private:
  void write_values(size_t at, std::span<const Row> rows) override {
    const auto length = static_cast<Offset>(length_);
    Offset *ends = &offsets_[at + 1], end = static_cast<Offset>(at) * length;
    for (size_t i = 0; i < rows.size(); ++i) ends[i] = end += length;
    static constexpr std::array kCopies{&EvenTextGather::copy<1>,           &EvenTextGather::copy<2>,
                                        &EvenTextGather::copy<4>,           &EvenTextGather::copy<8>,
                                        &EvenTextGather::copy<16>,          &EvenTextGather::copy<32>,
                                        &EvenTextGather::copy<kLongestText>};
    (this->*kCopies[std::bit_width(length_) - 1])(at, rows);
  }

  // Two moves of kMoved bytes, which may overlap, cover a value from both ends.
  template <size_t kMoved>
  void copy(size_t at, std::span<const Row> rows) {
    const Chunk& chunk = source_.chunks()[0];
    const char* first = static_cast<const char*>(chunk.buffers[2]) + chunk.value<Offset>(0);
    const size_t length = length_;
    char* out = &bytes_[at * length];
    for (size_t i = 0; i < rows.size(); ++i, out += length) {
      if (i + kPrefetchAhead < rows.size()) __builtin_prefetch(first + rows[i + kPrefetchAhead] * length);
      const char* value = first + rows[i] * length;
      std::memcpy(out, value, kMoved);
      std::memcpy(out + length - kMoved, value + length - kMoved, kMoved);
    }
  }

  std::vector<Chunk> finish_values(Chunk chunk) override {
    chunk.adopt(std::move(offsets_));
    chunk.adopt(std::move(bytes_));
    return {std::move(chunk)};
  }

  size_t length_;
  Buffer<Offset> offsets_;
  Buffer<char> bytes_;
};

template <class Offset>
std::unique_ptr<Gather> make_if_even(const Column& source, size_t size) {
  const Chunk& chunk = source.chunks()[0];
  const auto length_of = [&](size_t i) {
    return static_cast<size_t>(chunk.value<Offset>(i + 1) - chunk.value<Offset>(i));
  };
  const size_t length = length_of(0);
  if (length == 0 || length > kLongestText || size > std::numeric_limits<Offset>::max() / length)
    return nullptr;
  for (size_t i = 1; i < chunk.length; ++i) {
    if (length_of(i) != length) return nullptr;
  }
  require_memory(size * length, source);
  return std::make_unique<EvenTextGather<Offset>>(source, size, length);
}

}  // namespace

std::unique_ptr<Gather> make_even_text_gather(const Column& source, size_t size) {
  if (source.chunks().size() != 1 || source.size() == 0 || size <= source.size()) return nullptr;
  return source.type().layout == Layout::offsets32 ? make_if_even<int32_t>(source, size)
                                                   : make_if_even<int64_t>(source, size);
}

}  // namespace condjoin
