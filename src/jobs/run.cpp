#include "jobs/run.hpp"

#include "base/error.hpp"
#include "base/quote.hpp"
#include "io/layout.hpp"
#include "io/list_lines.hpp"
#include "jobs/broken_cells.hpp"
#include "jobs/spelling.hpp"
#include "kernels/text_form.hpp"

namespace condjoin {
namespace {

using Operator = PlannedStep::Operator;

constexpr size_t kMaxListBytes = size_t{1} << 30;
// Just over a power of two, so that doubling it passes the limit by little.
constexpr size_t kFirstListBytes = (size_t{1} << 16) + 1;

std::string path_of(const Source& source) { return source.path; }

std::string identity_of(const Selection& selection) { return digest_of(plan_selection(selection, path_of)); }

// The sheet that is read from a workbook that has several, if the job names none. Otherwise nothing.
std::string default_sheet(const Source& source, Storage& storage) {
  return source.kind == SourceKind::excel && !source.sheet ? storage.stored_cells(source)->sheet : "";
}

// A column is often missing because the table is not on the default sheet.
Error with_sheet_advice(const Error& error, const Section& section, Storage& storage) {
  const std::string& code = error.code();
  if (code != "column-missing" && code != "reindex-membership-column-missing" && code != "source-empty")
    return error;
  std::vector<std::pair<const Source*, const char*>> options{
      {&section.source.source, section.joins.empty() ? "--sheet" : "--left-sheet"}};
  for (const JoinSpec& join : section.joins) options.emplace_back(&join.with.source, "--right-sheet");
  for (const auto& [source, option] : options) {
    if (error.detail().find(source->label()) == std::string::npos) continue;
    const std::string sheet = default_sheet(*source, storage);
    if (sheet.empty()) continue;
    return {error.kind(), code,
            fmt::format("{} The sheet {} was read; choose another with `sheet` ({}).", error.detail(),
                        quote(sheet), option)};
  }
  return error;
}

// The root of a tree of steps.
class ReadStep final : public Step {
 public:
  // `marked_columns` are for BrokenCells.
  ReadStep(const SourceReader& reader, Storage& storage, std::vector<size_t> marked_columns = {})
      : reader_(reader),
        sheet_(default_sheet(reader.source(), storage)),
        broken_cells_(reader, std::move(marked_columns)) {}

  void push(const Batch& batch) override { emit(batch); }
  void finish() override {
    reader_.scan([&](const Table& table) {
      push({broken_cells_.to_nulls(table), std::exchange(rows_, rows_ + table.rows)});
    });
  }
  void add_to(Report& report) const override {
    report.rows_in = rows_;
    if (!sheet_.empty())
      report.notes.push_back(fmt::format("Read the sheet {}, one of several.", quote(sheet_)));
    broken_cells_.add_to(report);
    if (reader_.title_rows() == 0) return;
    report.notes.push_back(fmt::format("Skipped {} row(s) above the header that starts with {}.",
                                       reader_.title_rows(), quote(reader_.names().front())));
  }

 private:
  const SourceReader& reader_;
  std::string sheet_;
  BrokenCells broken_cells_;
  size_t rows_ = 0;
};

// Chains of steps, which share whatever they have in common from the start.
class StepForest {
 public:
  using Chain = std::vector<Step*>;

  template <class Make>
  Chain add(std::span<const PlannedStep> plan, StepPtr last, const Make& make) {
    Chain chain;
    for (const PlannedStep& planned : plan) {
      Step*& step = known_[{chain.empty() ? nullptr : chain.back(), planned.spelling}];
      if (!step) step = adopt(make(planned), chain);
      chain.push_back(step);
    }
    chain.push_back(adopt(std::move(last), chain));
    return chain;
  }

  // A step is made after the one that it follows, so it has all its batches when its turn comes.
  void run() const {
    for (const StepPtr& step : steps_) step->finish();
  }

  static Report report_of(const Chain& chain) {
    Report report;
    for (const Step* step : chain) step->add_to(report);
    return report;
  }

 private:
  Step* adopt(StepPtr step, const Chain& before) {
    if (!before.empty()) before.back()->followers.push_back(step.get());
    return steps_.emplace_back(std::move(step)).get();
  }

  std::vector<StepPtr> steps_;
  std::map<std::pair<const Step*, std::string>, Step*> known_;
};

class Run {
 public:
  Run(const Job& job, Storage& storage) : job_(job), storage_(storage), sources_(storage, job) {}

  std::vector<Report> sections(std::span<const size_t> numbers) {
    std::vector<const Selection*> needed;
    for (const size_t number : numbers) {
      const Section& section = job_.sections.at(number);
      add_lists(section.source, needed);
      for (const JoinSpec& join : section.joins) needed.push_back(&join.with);
      sources_.check_types(section);
    }
    load(needed);
    for (const size_t number : numbers) refuse_broken_keys(job_.sections[number]);
    StepForest forest;
    std::vector<StepForest::Chain> chains;
    for (const size_t number : numbers) {
      const Section& section = job_.sections[number];
      std::vector<PlannedStep> plan = plan_section(section, path_of);
      plan.pop_back();  // a write is never shared
      chains.push_back(add_chain(forest, plan, make_write_step(sources_, storage_, section, number)));
    }
    forest.run();
    std::vector<Report> reports(chains.size());
    std::ranges::transform(chains, reports.begin(), StepForest::report_of);
    return reports;
  }

  std::shared_ptr<const KeySet> list(const Reindex& reindex) {
    load(std::array{reindex.list.get()});
    return keys_of(reindex);
  }

 private:
  static void add_lists(const Selection& selection, std::vector<const Selection*>& lists) {
    for (const Reindex& reindex : selection.reindex) {
      if (reindex.list) lists.push_back(reindex.list.get());
    }
  }

  StepForest::Chain add_chain(StepForest& forest, std::span<const PlannedStep> plan, StepPtr last) {
    return forest.add(plan, std::move(last), [&](const PlannedStep& planned) { return make_step(planned); });
  }

  void load(std::span<const Selection* const> selections) {
    if (selections.empty()) return;
    std::vector<const Selection*> lists;
    for (const Selection* selection : selections) add_lists(*selection, lists);
    load(lists);
    StepForest forest;
    std::vector<std::pair<Loaded*, StepForest::Chain>> chains;
    for (const Selection* selection : selections) {
      const auto [place, is_new] = loaded_.try_emplace(identity_of(*selection));
      Loaded& loaded = place->second;
      if (!is_new) continue;
      if (selection->source.kind == SourceKind::lines) {
        loaded.table.columns = {read_lines(selection->source)};
      } else {
        chains.emplace_back(&loaded, add_chain(forest, plan_selection(*selection, path_of),
                                               make_collect_step(*selection, loaded.table)));
      }
    }
    forest.run();
    for (const auto& [loaded, chain] : chains) loaded->report = StepForest::report_of(chain);
  }

  void refuse_broken_keys(const Section& section) {
    for (size_t i = 0; i < section.joins.size(); ++i) {
      const JoinSpec& join = section.joins[i];
      refuse_broken_cells(join.with, join.key_columns(Side::right));
      // A join's left side has the columns of the section's source, and then those of the joins before it.
      for (const std::string& name : join.key_columns(Side::left)) {
        const Selection* owner = &section.source;
        for (size_t before = 0; before < i && !find_loosely(sources_.open(owner->source).names(), name);
             ++before)
          owner = &section.joins[before].with;
        refuse_broken_cells(*owner, {name});
      }
    }
  }

  void refuse_broken_cells(const Selection& selection, const std::vector<std::string>& names) {
    if (selection.source.kind != SourceKind::excel) return;
    const SourceReader& reader = sources_.open(selection.source);
    const std::vector<size_t> columns = columns_with_broken_cells(reader, names);
    if (columns.empty()) return;
    StepForest forest;
    forest.add(plan_selection(selection, path_of), make_broken_cell_check(selection.source),
               [&](const PlannedStep& planned) -> StepPtr {
                 if (planned.op == Operator::read)
                   return std::make_unique<ReadStep>(reader, storage_, columns);
                 return make_step(planned);
               });
    forest.run();
  }

  Column read_lines(const Source& source) const {
    const ReadBytes read = storage_.open_text(source);
    Buffer<char> bytes;
    size_t size = 0;
    while (size == bytes.size() && size <= kMaxListBytes) {
      bytes.grow(size + kFirstListBytes, size);
      size += read_fully(read, {bytes.data() + size, bytes.end()});
    }
    if (size > kMaxListBytes) {
      fail(ErrorKind::value, "limit-exceeded",
           "The list {} is over {}. Use it as the right side of a semi join.", source.label(),
           byte_size(kMaxListBytes));
    }
    const std::string_view text(bytes.data(), size);
    try {
      check_utf8(text);
    } catch (const MalformedText& malformed) {
      fail_malformed(malformed.cause, source.label(),
                     std::ranges::count(text.substr(0, malformed.at), '\n') + 1);
    }
    return list_lines(text);
  }

  std::shared_ptr<const KeySet> keys_of(const Reindex& reindex) {
    const Loaded& loaded = loaded_.at(identity_of(*reindex.list));
    const Source& source = reindex.list->source;
    if (!reindex.list_column && loaded.table.columns.size() != 1) {
      fail(ErrorKind::value, "config-key-missing",
           "The list {} has {} columns. Say which has the identifiers, with column or name (--list-column).",
           source.label(), loaded.table.columns.size());
    }
    const Column& column =
        loaded.table
            .columns[reindex.list_column ? find_column_of(*reindex.list_column, loaded.table, source) : 0];
    auto& keys = key_sets_[&column];
    if (!keys) {
      require_text_form(column);
      refuse_broken_cells(*reindex.list, {column.name});
      keys = std::make_shared<KeySet>(to_text(column));
    }
    return keys;
  }

  LoadedList list_of(const Reindex& reindex) {
    if (!reindex.list) return {};
    const std::shared_ptr<const KeySet> keys = keys_of(reindex);
    if (keys->values().size() == 0) {
      fail(ErrorKind::value, "comparison-membership-empty",
           "The list {} has no identifiers. Add one, or remove the entry.", reindex.list->source.label());
    }
    return {keys, loaded_.at(identity_of(*reindex.list)).report};
  }

  StepPtr make_step(const PlannedStep& planned) {
    switch (planned.op) {
      case Operator::read:
        return std::make_unique<ReadStep>(sources_.open(planned.selection->source), storage_);
      case Operator::slice:
        return make_slice_step(*planned.selection);
      case Operator::rows:
        return make_rows_step(*planned.selection);
      case Operator::reindex: {
        std::vector<LoadedList> lists;
        for (const Reindex& reindex : planned.selection->reindex) lists.push_back(list_of(reindex));
        return make_reindex_step(sources_, *planned.selection, std::move(lists));
      }
      case Operator::join:
        return make_join_step(sources_, *planned.section, *planned.join,
                              loaded_.at(identity_of(planned.join->with)));
      default:
        return make_select_step(*planned.section);
    }
  }

  const Job& job_;
  Storage& storage_;
  Sources sources_;
  std::map<std::string, Loaded> loaded_;
  std::map<const Column*, std::shared_ptr<const KeySet>> key_sets_;
};

}  // namespace

void Report::include(const Report& other) {
  lists.insert(lists.end(), other.lists.begin(), other.lists.end());
  warnings.insert(warnings.end(), other.warnings.begin(), other.warnings.end());
  notes.insert(notes.end(), other.notes.begin(), other.notes.end());
}

std::vector<Report> run_sections(const Job& job, std::span<const size_t> numbers, Storage& storage) {
  try {
    return Run(job, storage).sections(numbers);
  } catch (const Error& error) {
    for (const size_t number : numbers) {
      const Error advised = with_sheet_advice(error, job.sections.at(number), storage);
      if (advised.detail() != error.detail()) throw Error(advised);
    }
    throw;
  }
}

std::shared_ptr<const KeySet> read_first_list(const Job& job, Storage& storage) {
  return Run(job, storage).list(job.sections.at(0).source.reindex.at(0));
}

}  // namespace condjoin
