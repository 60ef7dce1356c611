#include "jobs/key_typing.hpp"

#include "base/error.hpp"
#include "base/quote.hpp"
#include "io/text_blocks.hpp"
#include "kernels/text_form.hpp"

namespace condjoin {
namespace {

std::optional<CellType> type_of_cells(CellKind kind) {
  constexpr std::array<std::optional<CellType>, 6> kTypes{std::nullopt,   CellType::number,  CellType::moment,
                                                          CellType::time, CellType::boolean, std::nullopt};
  return kTypes[static_cast<size_t>(kind)];
}

std::optional<CellType> type_of_values(Kind kind) {
  if (kind == Kind::boolean) return CellType::boolean;
  if (kind == Kind::time) return CellType::time;
  if (kind == Kind::date || kind == Kind::timestamp) return CellType::moment;
  return kind > Kind::boolean && kind <= Kind::decimal ? std::optional(CellType::number) : std::nullopt;
}

// The same for all spellings of a number or a moment. It only serves a warning, so it settles doubt by
// guessing.
std::optional<std::string> value_identity(std::string_view cell) {
  for (const DayOrder order : {DayOrder::day_first, DayOrder::month_first}) {
    if (const auto moment = read_moment(cell, order))
      return fmt::format("{}s{}", moment->seconds, moment->nanoseconds);
  }
  auto number = Number::read(cell, DecimalMark::point);
  if (!number) number = Number::read(cell, DecimalMark::comma);
  if (!number) return {};
  const auto exact = number->whole_digits > 15 ? number->scaled(0) : std::nullopt;
  return exact ? fmt::format("{}", *exact) : fmt::format("{}", number->to_double() + 0.0);
}

}  // namespace

KeyTyping::KeyTyping(const Sources& sources, const Section& section, const JoinSpec& join, const Table& left,
                     const Table& right)
    : sources_(sources), section_(section) {
  const std::vector<Expr> conditions = join.conditions.all();
  for (const Expr& condition : conditions) read_condition(condition, left, right);
  const Keep& keep = join.keep;
  if (keep.rule == Keep::Rule::nearest) {
    const Expr value = Expr::column(Side::left, keep.left_column),
               target = Expr::column(Side::right, keep.right_column);
    read_condition(Expr::call(syntax::kSubtract, {value, target}), left, right);
  } else if (keep.rule > Keep::Rule::last) {
    use(Side::right, keep.right_column, Use::ordered, right);
  }
  for (const Aggregate& aggregate : join.aggregates) {
    for (const auto& [side, name, how] : aggregate.uses()) {
      const Use own = how == ArgumentUse::computed  ? Use::computed
                      : how == ArgumentUse::ordered ? Use::ordered
                                                    : Use::carried;
      use(side, name, own, side == Side::left ? left : right);
    }
  }
  choose_formats();
  for (const Expr& condition : conditions) start_watching(condition, right);
}

const KeyTyping::Key& KeyTyping::key(Side side, const std::string& name) const {
  return *std::ranges::find_if(keys_,
                               [&](const Key& key) { return key.side == side && key.column.name == name; });
}

size_t KeyTyping::use(Side side, const std::string& name, Use use, const Table& table) {
  auto known = std::ranges::find_if(
      keys_, [&](const Key& key) { return key.side == side && key.column.name == name; });
  if (known == keys_.end()) {
    const Column& column = table.column(name, table_name(side));
    known = keys_.insert(known, {.side = side,
                                 .column = column.slice(0, 0),
                                 .group = keys_.size(),
                                 .asked = sources_.asked_type(column, section_)});
  }
  known->use = std::max(known->use, use);
  return known - keys_.begin();
}

void KeyTyping::read_condition(const Expr& condition, const Table& left, const Table& right) {
  Use how = condition.comparison() && is_ordering(*condition.comparison()) ? Use::ordered : Use::matched;
  bool meets_string = false, meets_date = false;
  std::vector<const ColumnRef*> columns;
  condition.walk([&](const Expr& node) {
    if (node.as_column()) columns.push_back(node.as_column());
    if (node.is_call(syntax::kAdd) || node.is_call(syntax::kSubtract)) how = Use::computed;
    const Literal* literal = node.as_literal();
    if (!literal || literal->form == Literal::Form::infinity) return;
    if (literal->form != Literal::Form::text) {
      how = Use::computed;
    } else {
      (read_moment(literal->text, DayOrder::day_first) || read_clock(literal->text) ? meets_date
                                                                                    : meets_string) = true;
    }
  });
  std::optional<size_t> group;
  for (const ColumnRef* column : columns) {
    Key& used = keys_[use(column->side, column->name, how, column->side == Side::left ? left : right)];
    used.meets_string |= meets_string;
    used.meets_date |= meets_date;
    const size_t joined = used.group;
    if (!group) group = joined;
    for (Key& other : keys_) other.group = other.group == joined ? *group : other.group;
  }
}

bool KeyTyping::wants_parsing(size_t group) const {
  bool is_text = false, must = false, is_ordered = false, is_loose = false;
  for (const Key& key : keys_) {
    if (key.group != group) continue;
    is_text |= key.meets_string || key.asked == CellType::text;
    must |= key.use == Use::computed || key.asked || type_of_values(key.column.type().values().kind);
    is_ordered |= key.use != Use::matched || key.meets_date;
    is_loose |= sources_.is_loose_text(key.column);
  }
  // Strings of Parquet and Arrow files are meant as strings, and are ordered by their bytes.
  return !is_text && (must || (is_ordered && is_loose));
}

std::optional<CellType> KeyTyping::type_of_group(size_t group) const {
  bool is_computed = false;
  for (const Key& key : keys_) {
    if (key.group != group) continue;
    const auto type = !sources_.is_text(key.column) ? type_of_values(key.column.type().values().kind)
                      : key.asked                   ? key.asked
                                                    : type_of_cells(sources_.profile(key.column).kind());
    if (type)
      return *type < CellType::moment       ? CellType::number
             : *type <= CellType::timestamp ? CellType::moment
                                            : *type;
    is_computed |= key.use == Use::computed;
  }
  return is_computed ? std::optional(CellType::number) : std::nullopt;
}

void KeyTyping::choose_formats() {
  std::vector<Key*> candidates;
  std::vector<Column> columns;
  for (Key& key : keys_) {
    if (!sources_.is_text(key.column) || key.asked == CellType::text) continue;
    if (!key.asked && !wants_parsing(key.group)) continue;
    candidates.push_back(&key);
    columns.push_back(key.column);
  }
  sources_.survey_cells(columns);
  for (Key* key : candidates) {
    const ColumnProfile profile = sources_.profile(key->column);
    std::optional<CellType> type = key->asked ? key->asked : type_of_cells(profile.kind());
    // Parsing a column that is only counted or carried just finds its missing values.
    if (key->use == Use::carried && !key->asked && (type != CellType::number || !profile.first_text.empty()))
      continue;
    if (!type) type = type_of_group(key->group);
    if (!key->asked && profile.kind() == CellKind::none && (type || key->meets_date)) {
      key->format = {make_type("n")};
    } else if (type) {
      key->format = sources_.format(key->column, *type, columns);
    } else if (key->use == Use::ordered &&
               (profile.count(CellKind::number) + profile.count(CellKind::moment) > 0 ||
                profile.first_text.find_first_of("0123456789") != std::string::npos)) {
      warnings_.push_back(
          {"ordered-as-text",
           fmt::format(
               "Column {} is ordered as text, where 10 comes before 9, because cells such as {} "
               "are neither numbers nor dates. If that is meant, say so with `types` (--type {}=text).",
               quote(key->column.name), quote(profile.first_text), key->column.name)});
    }
  }
}

Table KeyTyping::keys(Side side, const Table& table) const {
  Table typed{.rows = table.rows};
  for (const Key& key : keys_) {
    if (key.side != side) continue;
    Column column = table.column(key.column.name, table_name(side));
    if (key.format && key.format->type->kind == Kind::null) {
      column = column.with_data(key.format->type, {Chunk{.length = table.rows}});
    } else if (key.format) {
      column = sources_.parse(column, *key.format);
    } else if (key.asked == CellType::text) {
      column = to_text(column);
    }
    typed.columns.push_back(std::move(column));
  }
  return typed;
}

bool KeyTyping::respells(Side side, const std::string& name) const {
  const Key& found = key(side, name);
  if (!found.format) return found.asked == CellType::text && !is_string(found.column);
  const ColumnProfile profile = sources_.profile(found.column);
  return profile.kind() != CellKind::number || profile.has_other_numbers || profile.count(CellKind::none) > 0;
}

void KeyTyping::start_watching(const Expr& condition, const Table& right) {
  if (condition.comparison() != Op::eq) return;
  const ColumnRef *a = condition[0].as_column(), *b = condition[1].as_column();
  if (!a || !b || a->side == b->side) return;
  const Key& on_left = key(Side::left, (a->side == Side::left ? a : b)->name);
  const Key& on_right = key(Side::right, (a->side == Side::left ? b : a)->name);
  if (!sources_.is_loose_text(on_left.column) && !sources_.is_loose_text(on_right.column)) return;
  bool has_other_spellings = false;
  for (const Key* side : {&on_right, &on_left}) {
    if (side->format || side->asked || !sources_.is_text(side->column)) return;
    sources_.survey_cells({&side->column, 1});
    const ColumnProfile profile = sources_.profile(side->column);
    if (profile.count(CellKind::number) + profile.count(CellKind::moment) == 0) return;
    has_other_spellings |= profile.has_other_numbers || profile.has_other_moments;
  }
  if (!has_other_spellings) return;
  Watch& watch = watches_.emplace_back(Watch{on_left.column.name});
  for_each_text_block(right.column(on_right.column.name, table_name(Side::right)), 0, right.rows,
                      [&](size_t, auto cells) {
                        check_interrupt();
                        for (const std::string_view cell : cells) {
                          const auto number = value_identity(cell);
                          if (!number) continue;
                          std::string& spelling = watch.spellings.try_emplace(*number, cell).first->second;
                          if (spelling != cell) spelling.clear();
                        }
                      });
}

void KeyTyping::watch(const Table& left) {
  struct Miss {
    const Watch* watch;
    std::string cell;
    void add_cell(std::string_view text) {
      const auto number = cell.empty() ? value_identity(text) : std::nullopt;
      const auto found = number ? watch->spellings.find(*number) : watch->spellings.end();
      if (found != watch->spellings.end() && found->second != text) cell = text;
    }
    void merge(const Miss& later) { cell = cell.empty() ? later.cell : cell; }
  };
  std::erase_if(watches_, [&](const Watch& watch) {
    Miss miss{&watch};
    summarize_text(left.column(watch.left_name, table_name(Side::left)), miss, miss);
    if (miss.cell.empty()) return false;
    warnings_.push_back(
        {"keys-matched-as-text",
         fmt::format(
             "Column {} was matched as text. As numbers or dates, more rows would match: the right side "
             "spells {} in another way. Choose with `types` (--type {}=number, =date or =text).",
             quote(watch.left_name), quote(miss.cell), watch.left_name)});
    return true;
  });
}

}  // namespace condjoin
