// The locator for values that are 64-bit integers on a straight line through the keys, as most are.
#pragma once

#include "keys/key_kernels.hpp"

namespace condjoin {

// read(begin, count, use) calls use(values, states) and returns true, or returns false if the block's values
// do not fit 64 bits. Such a block goes to `general`. The states are as for place_on_line.
template <class Read>
std::unique_ptr<Locator> make_line_locator(const KeyLine& line, Read read, std::unique_ptr<Locator> general) {
  class LineLocator final : public Locator {
   public:
    LineLocator(const KeyLine& line, Read read, std::unique_ptr<Locator> general)
        : line_(line), read_(std::move(read)), general_(std::move(general)) {}

    void locate(size_t begin, size_t count, Places& out) const override {
      const auto place = [&](const int64_t* values, const uint8_t* states) {
        place_on_line(values, states, count, line_, out);
      };
      if (!read_(begin, count, place)) general_->locate(begin, count, out);
    }

    void find_edges(size_t begin, size_t count, Op op, uint64_t* out) const override {
      const auto find = [&](const int64_t* values, const uint8_t* states) {
        edges_on_line(values, states, count, line_, op, out);
      };
      if (!read_(begin, count, find)) general_->find_edges(begin, count, op, out);
    }

   private:
    KeyLine line_;
    Read read_;
    std::unique_ptr<Locator> general_;
  };
  return std::make_unique<LineLocator>(line, std::move(read), std::move(general));
}

}  // namespace condjoin
