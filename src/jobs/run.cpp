#include "jobs/run.hpp"

#include <functional>

#include "base/error.hpp"
#include "io/list_lines.hpp"
#include "jobs/broken_cells.hpp"
#include "jobs/default_sheet.hpp"
#include "jobs/read_step.hpp"
#include "jobs/sieve.hpp"
#include "jobs/step_forest.hpp"
#include "jobs/step_plan.hpp"
#include "kernels/text_form.hpp"

namespace condjoin {
namespace {

using Operator = PlannedStep::Operator;

constexpr size_t kMaxListBytes = size_t{1} << 30;
// Just over a power of two, so that doubling it passes the limit by little.
constexpr size_t kFirstListBytes = (size_t{1} << 16) + 1;

// No path has a zero byte.
std::string path_of(const Source& source) {
  std::string paths = source.path;
  for (const std::string& path : source.more_paths) paths += '\0' + path;
  return paths;
}

std::string identity_of(const Selection& selection) { return digest_of(plan_selection(selection, path_of)); }

// First loads the lists and right sides, and then streams each source through its sections.
class Run {
 public:
  Run(const Job& job, Storage& storage, Context context)
      : job_(job), storage_(storage), context_(std::move(context)), sources_(storage, job) {}

  std::vector<Report> sections(std::span<const size_t> numbers) {
    load_right_sides(numbers);
    for (const size_t number : numbers) broken_cells_.refuse_in_joins(job_.sections[number]);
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
    for (size_t i = 0; i < numbers.size(); ++i)
      broken_cells_.warn_of_output(job_.sections[numbers[i]], reports[i]);
    return reports;
  }

  StagedJoin stage(bool stages_left, bool stages_right) {
    const Section& section = job_.sections.at(0);
    sources_.check_types(section);
    const Staging staging(sources_, job_, section);
    broken_cells_.refuse_in_joins(section);
    for (const auto& [side, is_asked] : {std::pair(Side::left, stages_left), {Side::right, stages_right}}) {
      if (is_asked || staging.adds_columns(side))
        run_chain(plan_selection(staging.selection(side), path_of), staging.make_step(side, storage_));
    }
    return staging.join();
  }

  const Sources& sources() const { return sources_; }

  std::shared_ptr<const KeySet> list(const Reindex& reindex) {
    load(std::array{reindex.list.get()});
    return keys_of(reindex);
  }

 private:
  struct ToSieve {
    const Section* section;
    const JoinSpec* join;
    size_t most_left_bytes;
  };

  struct Sieved {
    Sieve sieve;
    NumberedRows right{};
  };

  static void add_lists(const Selection& selection, std::vector<const Selection*>& lists) {
    for (const Reindex& reindex : selection.reindex) {
      if (reindex.list) lists.push_back(reindex.list.get());
    }
  }

  StepForest::Chain add_chain(StepForest& forest, std::span<const PlannedStep> plan, StepPtr last) {
    return forest.add(plan, std::move(last), [&](const PlannedStep& planned) { return make_step(planned); });
  }

  void run_chain(std::span<const PlannedStep> plan, StepPtr last) {
    StepForest forest;
    add_chain(forest, plan, std::move(last));
    forest.run();
  }

  // Whole or through a sieve, and with all lists.
  void load_right_sides(std::span<const size_t> numbers) {
    std::vector<const Selection*> needed;
    std::vector<ToSieve> first_joins, later_joins;
    for (const size_t number : numbers) {
      const Section& section = job_.sections.at(number);
      add_lists(section.source, needed);
      sources_.check_types(section);
      for (const JoinSpec& join : section.joins) {
        const std::optional<size_t> most_left_bytes = bytes_for_sieve(section, join, storage_);
        if (!most_left_bytes) {
          needed.push_back(&join.with);
          continue;
        }
        const bool is_first = &join == section.joins.data();
        (is_first ? first_joins : later_joins).push_back({&section, &join, *most_left_bytes});
        if (is_first) needed.push_back(&section.source);
        add_lists(join.with, needed);
      }
    }
    load(needed);
    sieve(first_joins,
          [&](const ToSieve& each) { return loaded_.at(identity_of(each.section->source)).table; });
    for (const ToSieve& later : later_joins) {
      try {
        sieve({&later, 1}, std::bind_front(&Run::compute_left_side, this));
      } catch (const LeftTooLarge&) {
        load(std::array{&later.join->with});
      }
    }
  }

  Table compute_left_side(const ToSieve& later) {
    const std::vector<PlannedStep> plan = plan_section(*later.section, path_of);
    Table left;
    run_chain({plan.begin(), std::ranges::find(plan, later.join, &PlannedStep::join)},
              make_hold_left_step(later.most_left_bytes, left));
    return left;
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
        std::vector<Table> files;
        for (const SourceFile& file : storage_.list_files(selection->source)) {
          const Column lines = read_lines(selection->source.for_file(file.path));
          files.push_back({{lines}, lines.size()});
        }
        loaded.table = concatenate(files);
      } else {
        chains.emplace_back(&loaded, add_chain(forest, plan_selection(*selection, path_of),
                                               make_collect_step(*selection, loaded.table)));
      }
    }
    forest.run();
    for (const auto& [loaded, chain] : chains) loaded->report = StepForest::report_of(chain);
  }

  // Loads what each join can use of its right side.
  void sieve(std::span<const ToSieve> joins, const std::function<Table(const ToSieve&)>& left_side_of) {
    StepForest forest;
    std::vector<std::pair<Loaded*, StepForest::Chain>> chains;
    for (const ToSieve& each : joins) {
      Sieve made(sources_, *each.section, *each.join, left_side_of(each), context_);
      Sieved& sieved = sieved_.emplace(each.join, Sieved{std::move(made)}).first->second;
      chains.emplace_back(&sieved.right.rows, add_chain(forest, plan_selection(each.join->with, path_of),
                                                        make_sieve_step(sieved.sieve, sieved.right)));
    }
    forest.run();
    for (const auto& [loaded, chain] : chains) loaded->report = StepForest::report_of(chain);
  }

  StepPtr make_join(const Section& section, const JoinSpec& join) {
    const auto found = sieved_.find(&join);
    if (found == sieved_.end())
      return make_join_step(sources_, section, join, loaded_.at(identity_of(join.with)), context_);
    const auto run_right_side = [this, &join](StepPtr last) {
      run_chain(plan_selection(join.with, path_of), std::move(last));
    };
    return make_sieved_join_step(sources_, section, join, found->second.sieve, found->second.right,
                                 run_right_side);
  }

  // Runs a selection once more, for BrokenCellChecks.
  void run_marked(const Selection& selection, const std::vector<size_t>& marked_columns, StepPtr last) {
    StepForest forest;
    forest.add(plan_selection(selection, path_of), std::move(last),
               [&](const PlannedStep& planned) -> StepPtr {
                 if (planned.op != Operator::read) return make_step(planned);
                 return make_read_step(sources_.open(selection.source), storage_, marked_columns);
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
      broken_cells_.refuse(*reindex.list, {column.name});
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
        return make_read_step(sources_.open(planned.selection->source), storage_);
      case Operator::slice:
        return make_slice_step(*planned.selection);
      case Operator::rows:
        return make_rows_step(*planned.selection);
      case Operator::where:
        return make_where_step(sources_, *planned.selection);
      case Operator::reindex: {
        std::vector<LoadedList> lists;
        for (const Reindex& reindex : planned.selection->reindex) lists.push_back(list_of(reindex));
        return make_reindex_step(sources_, *planned.selection, std::move(lists));
      }
      case Operator::join:
        return make_join(*planned.section, *planned.join);
      default:
        return make_select_step(*planned.section);
    }
  }

  const Job& job_;
  Storage& storage_;
  Context context_;
  Sources sources_;
  BrokenCellChecks broken_cells_{sources_, std::bind_front(&Run::run_marked, this)};
  std::map<std::string, Loaded> loaded_;
  std::map<const JoinSpec*, Sieved> sieved_;
  std::map<const Column*, std::shared_ptr<const KeySet>> key_sets_;
};

}  // namespace

void Report::include(const Report& other) {
  lists.insert(lists.end(), other.lists.begin(), other.lists.end());
  warnings.insert(warnings.end(), other.warnings.begin(), other.warnings.end());
  notes.insert(notes.end(), other.notes.begin(), other.notes.end());
}

std::vector<Report> run_sections(const Job& job, std::span<const size_t> numbers, Storage& storage,
                                 const Context& context) {
  Run run(job, storage, context);
  try {
    return run.sections(numbers);
  } catch (const Error& error) {
    const Error header_advised = run.sources().with_header_advice(error);
    if (header_advised.detail() != error.detail()) throw Error(header_advised);
    for (const size_t number : numbers) {
      if (const auto advised = with_sheet_advice(error, job.sections.at(number), storage))
        throw Error(*advised);
    }
    throw;
  }
}

StagedJoin stage_join(const Job& job, Storage& storage, bool stages_left, bool stages_right) {
  return Run(job, storage, {}).stage(stages_left, stages_right);
}

std::shared_ptr<const KeySet> read_first_list(const Job& job, Storage& storage) {
  return Run(job, storage, {}).list(job.sections.at(0).source.reindex.at(0));
}

}  // namespace condjoin
