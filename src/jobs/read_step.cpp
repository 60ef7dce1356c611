#include "jobs/read_step.hpp"

#include <algorithm>
#include <deque>

#include "base/error.hpp"
#include "base/quote.hpp"
#include "jobs/broken_cells.hpp"
#include "jobs/default_sheet.hpp"

namespace condjoin {
namespace {

class ReadStep final : public Step {
 public:
  ReadStep(const SourceReader& reader, Storage& storage, std::vector<size_t> marked_columns)
      : reader_(reader),
        sheet_(default_sheet(reader.source(), storage)),
        broken_cells_(reader, std::move(marked_columns)) {}

  void push(const Batch& batch) override { emit(batch); }

  void finish() override {
    const std::optional<std::vector<size_t>> parts = choose_parts();
    remarks_ = reader_.scan([&](const Table& table) { pass_on(broken_cells_.to_nulls(table)); }, parts);
    pass_gaps();
  }

  void add_to(Report& report) const override {
    report.rows_in = rows_;
    if (!sheet_.empty())
      report.notes.push_back(fmt::format("Read the sheet {}, one of several.", quote(sheet_)));
    broken_cells_.add_to(report);
    report.notes.insert(report.notes.end(), remarks_.begin(), remarks_.end());
  }

 private:
  // Rows of the source that are not read.
  struct Gap {
    size_t first_row;
    size_t rows;
  };

  // The parts to read, or nothing for all. The others become gaps.
  std::optional<std::vector<size_t>> choose_parts() {
    const std::vector<size_t> part_rows = reader_.part_rows();
    if (part_rows.size() < 2) return {};
    PartFlags by_any(part_rows.size());
    for (Step* follower : followers) {
      PartFlags needed(part_rows.size(), true);
      follower->rule_out(reader_, needed);
      add_flags(needed, by_any);
    }
    std::vector<size_t> parts;
    size_t first_row = 0;
    for (size_t part = 0; part < part_rows.size(); first_row += part_rows[part++]) {
      if (by_any[part]) {
        parts.push_back(part);
      } else {
        gaps_.push_back({first_row, part_rows[part]});
      }
    }
    return gaps_.empty() ? std::nullopt : std::optional(std::move(parts));
  }

  // Steps count a batch's rows on from its first, so one that spans a gap is cut there.
  void pass_on(const Table& table) {
    size_t done = 0;
    do {
      pass_gaps();
      const size_t rows =
          std::min(table.rows - done, gaps_.empty() ? SIZE_MAX : gaps_.front().first_row - rows_);
      push({rows == table.rows ? table : table.slice(done, rows), rows_});
      rows_ += rows;
      done += rows;
    } while (done < table.rows);
  }

  void pass_gaps() {
    for (; !gaps_.empty() && gaps_.front().first_row == rows_; gaps_.pop_front()) {
      for (Step* follower : followers) follower->count_skipped(gaps_.front().rows);
      rows_ += gaps_.front().rows;
    }
  }

  const SourceReader& reader_;
  std::string sheet_;
  BrokenCells broken_cells_;
  std::vector<std::string> remarks_;
  std::deque<Gap> gaps_;  // those still to come
  size_t rows_ = 0;
};

}  // namespace

StepPtr make_read_step(const SourceReader& reader, Storage& storage, std::vector<size_t> marked_columns) {
  return std::make_unique<ReadStep>(reader, storage, std::move(marked_columns));
}

}  // namespace condjoin
