#include "jobs/key_typing.hpp"

#include <algorithm>
#include <map>

#include "arrow/metadata.hpp"
#include "io/cell_edits.hpp"
#include "io/cell_spelling.hpp"
#include "io/written_form.hpp"
#include "jobs/key_group.hpp"
#include "kernels/text_form.hpp"

namespace condjoin {
namespace {

Use use_of(ArgumentUse use) {
  if (use == ArgumentUse::computed) return Use::summed;
  if (use == ArgumentUse::verbatim) return Use::tested;
  return use == ArgumentUse::ordered ? Use::ordered : Use::carried;
}

ColumnUses uses_of(const JoinSpec& join) {
  ColumnUses uses;
  for (const Expr& condition : join.conditions.all()) uses.add_condition(condition);
  const Keep& keep = join.keep;
  if (keep.rule == Keep::Rule::nearest) {
    const Expr &value = keep.nearest_value(Side::left), &target = keep.nearest_value(Side::right);
    uses.add_value(Expr::call(syntax::kSubtract, {value, target}), Use::computed);
  } else {
    for (const RankedBy& each : keep.ranking) uses.add_value(each.value, Use::ordered);
  }
  for (const AddedColumn& column : join.added) uses.add_value(column.value, Use::carried);
  for (const Aggregate& aggregate : join.aggregates) {
    for (const auto& [values, use] : aggregate.uses())
      use == ArgumentUse::condition ? uses.add_condition(values) : uses.add_value(values, use_of(use));
  }
  return uses;
}

// A quoted address as the number that stands for it in a key of this format.
std::optional<Expr> address_constant(const Expr& node, const CellFormat& format) {
  const Literal* literal = node.as_literal();
  if (!literal || literal->form != Literal::Form::text) return std::nullopt;
  const std::optional<Address> address = Address::read(literal->text);
  if (!address) return std::nullopt;
  const bool is_narrow = format.type->kind != Kind::decimal && address->is_ipv4();
  return Expr::literal(
      {Literal::Form::integer, fmt::format("{}", is_narrow ? address->ipv4() : address->bits)});
}

}  // namespace

KeyTyping::KeyTyping(const Sources& sources, const Section& section, const JoinSpec& join, const Table& left,
                     const Table& right)
    : sources_(sources) {
  const AskedType asked = [&](const Column& column) { return sources.asked_type(column, section); };
  choose_types(asked, uses_of(join), join.conditions.nulls_equal, left, right);
  for (const Expr& condition : join.conditions.all())
    condition.walk([&](const Expr& node) { start_watching(node, right); });
}

KeyTyping::KeyTyping(const Sources& sources, const AskedType& asked, const ColumnUses& uses,
                     const Table& table)
    : sources_(sources) {
  choose_types(asked, uses, false, table, Table{});
}

void KeyTyping::choose_types(const AskedType& asked, const ColumnUses& uses, bool nulls_equal,
                             const Table& left, const Table& right) {
  std::map<size_t, std::vector<Key>> members;
  for (const auto& [ref, use, group] : uses.columns) {
    const Column& column = (ref.side == Side::left ? left : right).column(ref.name, table_name(ref.side));
    members[group].push_back(
        {.side = ref.side, .column = column.slice(0, 0), .use = use, .asked = asked(column)});
  }
  std::vector<KeyGroup> groups;
  std::vector<Column> to_survey;
  for (auto& [number, keys] : members) {
    groups.emplace_back(sources_, std::move(keys), uses.company[number], nulls_equal, right);
    std::ranges::move(groups.back().columns_to_survey(), std::back_inserter(to_survey));
  }
  sources_.survey_cells(to_survey);
  for (KeyGroup& group : groups) {
    group.decide();
    std::ranges::copy(group.keys(), std::back_inserter(keys_));
    if (const std::optional<Warning>& warning = group.warning()) warnings_.push_back(*warning);
  }
  written_ = uses.written;
}

const Key* KeyTyping::find_key(Side side, const std::string& name) const {
  const auto found = std::ranges::find_if(
      keys_, [&](const Key& key) { return key.side == side && key.column.name == name; });
  return found == keys_.end() ? nullptr : &*found;
}

std::string KeyTyping::name_as_written(const ColumnRef& column) const {
  return find_key(column.side, column.name) ? column.name + " as written" : column.name;
}

Table KeyTyping::keys(Side side, const Table& table, OnUnparsable on_unparsable) const {
  Table typed{.rows = table.rows};
  for (const Key& key : keys_) {
    if (key.side != side) continue;
    Column column = table.column(key.column.name, table_name(side));
    if (!key.keeps_own_words) column = sources_.without_own_missing_words(column);
    if (key.format && key.format->type->kind == Kind::null) {
      column = column.with_data(key.format->type, {Chunk{.length = table.rows}});
    } else if (key.format && on_unparsable == OnUnparsable::give_null) {
      column = parse_cells(column, *key.format, on_unparsable);
    } else if (key.format) {
      column = sources_.parse(column, *key.format);
    } else if (key.drops_missing_words) {
      column = without_missing_words(column);
    } else if (key.asked == CellType::text) {
      column = is_uuid(column.type()) ? written_text(column) : to_text(column);
    }
    typed.columns.push_back(std::move(column));
  }
  for (const ColumnRef& written : written_) {
    const std::string name = name_as_written(written);
    if (written.side != side || std::ranges::count(typed.columns, name, &Column::name) > 0) continue;
    typed.columns.emplace_back(table.column(written.name, table_name(side))).name = name;
  }
  return typed;
}

Expr KeyTyping::for_keys(const Expr& expression) const {
  return expression.rewritten([&](const Expr& node) -> std::optional<Expr> {
    if (is_text_function(node))
      return node.with_columns([&](const ColumnRef& column) {
        return ColumnRef{column.side, name_as_written(column)};
      });
    if (!node.comparison() && !node.is_call(syntax::kIn)) return std::nullopt;
    const CellFormat* addresses = nullptr;
    for (const Expr& operand : node.arguments()) {
      const ColumnRef* column = operand.is_call("coalesce") && !operand.arguments().empty()
                                    ? operand[0].as_column()
                                    : operand.as_column();
      const Key* key = column ? find_key(column->side, column->name) : nullptr;
      if (key && key->format && key->format->is_address) addresses = &*key->format;
    }
    if (!addresses) return std::nullopt;
    return node.rewritten([&](const Expr& part) { return address_constant(part, *addresses); });
  });
}

bool KeyTyping::respells(Side side, const std::string& name) const {
  const Key& key = *find_key(side, name);
  if (key.drops_missing_words || sources_.has_own_missing_words(key.column)) return true;
  if (!key.format) return key.asked == CellType::text && !is_string(key.column);
  const bool has_only_plain_integers = key.profile.count(CellKind::number) == key.profile.present() &&
                                       !key.profile.numbers.has_others &&
                                       key.profile.count(CellKind::none) == 0;
  return !has_only_plain_integers || key.format->type->kind != Kind::signed_integer;
}

void KeyTyping::start_watching(const Expr& comparison, const Table& right) {
  if (comparison.comparison() != Op::eq && comparison.comparison() != Op::ne) return;
  const ColumnRef *a = comparison[0].as_column(), *b = comparison[1].as_column();
  if (!a || !b || a->side == b->side) return;
  const Key* on_left = find_key(Side::left, (a->side == Side::left ? a : b)->name);
  const Key* on_right = find_key(Side::right, (a->side == Side::left ? b : a)->name);
  const auto is_unparsed_text = [&](const Key* key) {
    return key && !key->format && sources_.is_text(key->column);
  };
  if (!is_unparsed_text(on_left) || !is_unparsed_text(on_right)) return;
  if (!sources_.is_loose_text(on_left->column) && !sources_.is_loose_text(on_right->column)) return;

  const Column& right_cells = right.column(on_right->column.name, table_name(Side::right));
  Watch& watch = watches_.emplace_back(Watch{on_left->column.name});
  watch.near_matches.emplace(right_cells);
  // The right side goes first: if it has only words, the left needs no survey.
  bool has_other_spellings = false;
  for (const Key* key : {on_right, on_left}) {
    if (key->asked) return;
    sources_.survey_cells({&key->column, 1});
    const ColumnProfile profile = sources_.profile(key->column);
    if (profile.count(CellKind::text) + profile.count(CellKind::boolean) == profile.present()) return;
    has_other_spellings |= profile.numbers.has_others || profile.moments.has_others || profile.has_ipv6 ||
                           profile.count(CellKind::clock) > 0;
  }
  if (has_other_spellings) watch.spellings.emplace(right_cells);
}

void KeyTyping::watch(const Table& left) {
  for (Watch& watch : watches_) {
    const Column& cells = left.column(watch.left_name, table_name(Side::left));
    const auto check_once = [&](auto& watcher) {
      const std::optional<Warning> warning = watcher ? watcher->check(cells) : std::nullopt;
      if (!warning) return;
      warnings_.push_back(*warning);
      watcher.reset();
    };
    check_once(watch.near_matches);
    check_once(watch.spellings);
  }
}

}  // namespace condjoin
