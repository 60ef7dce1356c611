#include "exec/residual_prober.hpp"

#include "exec/word_writer.hpp"
#include "expr/binder.hpp"
#include "expr/cell_test.hpp"
#include "expr/pair_values.hpp"
#include "index/pair_test.hpp"

namespace condjoin {
namespace {

// A block of left rows should have about this many pairs, so that threads share the work evenly.
constexpr double kPairsInBlock = 1 << 17;
// Where one match is enough, a row tests this many candidates at first, and then twice as many each round.
constexpr size_t kFirstRound = 2;

// The candidates of one left row that are still to be tested.
struct Cursor {
  Piece current;
  std::span<const Piece> later;

  bool is_done() const { return current.content == 0; }
  // The next candidate's position. Call it only until is_done.
  uint32_t take() {
    uint32_t position = current.begin;
    if (current.is_run()) {
      ++current.begin;
      --current.content;
    } else {
      position += std::countr_zero(current.content);
      current.content &= current.content - 1;  // clears the lowest set bit
    }
    if (current.content == 0 && !later.empty()) {
      current = later.front();
      later = later.subspan(1);
    }
    return position;
  }
};

// One for each left row that has pieces.
std::vector<Cursor> cursors_of(std::span<const Piece> pieces) {
  std::vector<Cursor> cursors;
  for (size_t first = 0, end = 0; first < pieces.size(); first = end) {
    while (end < pieces.size() && pieces[end].row() == pieces[first].row()) ++end;
    cursors.push_back({pieces[first], pieces.subspan(first + 1, end - first - 1)});
  }
  return cursors;
}

class ResidualProber final : public Prober {
 public:
  ResidualProber(std::shared_ptr<const Prober> candidates, PairValues residual, double candidates_per_row)
      : candidates_(std::move(candidates)), residual_(std::move(residual)) {
    left_rows = candidates_->left_rows;
    order = candidates_->order;
    block_rows = block_rows_for(*candidates_, candidates_per_row);
  }

 private:
  void find(size_t begin, size_t count, Goal goal, Workspace& workspace) const override {
    candidates_->probe(begin, begin + count, Goal::all, workspace.inner(),
                       [&](std::span<const Piece> pieces, size_t first, size_t end) {
                         if (goal == Goal::all) return keep_all(pieces, workspace.pieces);
                         keep_one(pieces, first, end, workspace.pieces);
                       });
  }

  void keep_all(std::span<const Piece> pieces, Pieces& out) const {
    PairTest batch(residual_.values(), *order);
    WordWriter writer(out);
    const auto pass = [&](Row row, uint32_t position) { writer.add(row, position); };
    for (const Piece& piece : pieces)
      piece.for_each_position([&](uint32_t position) { batch.add(piece.row(), position, pass); });
    batch.flush(pass);
    writer.flush();
  }

  // All rows advance together in rounds, so that tests stay in blocks, and no row tests more than about twice
  // the candidates that it needs.
  void keep_one(std::span<const Piece> pieces, size_t first_row, size_t end_row, Pieces& out) const {
    PairTest batch(residual_.values(), *order);
    std::vector<uint32_t> found(end_row - first_row, kNoRow);
    const auto pass = [&](Row row, uint32_t position) { found[row - first_row] = position; };
    std::vector<Cursor> open = cursors_of(pieces);
    for (size_t tests = kFirstRound; !open.empty(); tests *= 2) {
      for (Cursor& cursor : open) {
        for (size_t i = 0; i < tests && !cursor.is_done(); ++i)
          batch.add(cursor.current.row(), cursor.take(), pass);
      }
      batch.flush(pass);
      std::erase_if(open, [&](const Cursor& cursor) {
        return cursor.is_done() || found[cursor.current.row() - first_row] != kNoRow;
      });
    }
    for (size_t row = first_row; row < end_row; ++row) {
      if (found[row - first_row] != kNoRow) append(Piece::run(row, found[row - first_row], 1), out);
    }
  }

  std::shared_ptr<const Prober> candidates_;
  PairValues residual_;
};

}  // namespace

size_t block_rows_for(const Prober& inner, double pairs_per_row) {
  return std::clamp<size_t>(static_cast<size_t>(kPairsInBlock / (1 + pairs_per_row)), 1, inner.block_rows);
}

std::shared_ptr<const Prober> open_residual(const JoinPlan& plan, std::shared_ptr<const Prober> candidates) {
  const JoinInputs& inputs = plan.inputs;
  const Binder binder(inputs.left, inputs.right, inputs.conditions.nulls_equal);
  const Values residual = binder.bind_condition(Expr::all_of(std::get<ResidualPlan>(plan.method).residual));
  // A search that stops at the first match seldom visits its candidates.
  const double visited =
      plan.need.purpose == Need::Purpose::any ? 0 : plan.estimates.matches_per_row.value_or(0);
  return std::make_shared<ResidualProber>(std::move(candidates),
                                          PairValues(residual, &inputs.prepared->stored_parts), visited);
}

}  // namespace condjoin
