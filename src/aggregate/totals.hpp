// The state of one monoid for each left row.
#pragma once

#include "aggregate/cache.hpp"
#include "aggregate/run_folder.hpp"

namespace condjoin {

// The value of each right row for one monoid, and the summaries of them for each index that has been used.
template <class Monoid>
struct FoldInput {
  using Value = typename Monoid::Value;

  // They lie in a column, in a Ranking or in `own`. A Tally without values counts matches.
  const Value* values = nullptr;
  Buffer<Value> own;
  PerOwner<RowOrder, RunFolder<Monoid>> folders;

  void adopt(Buffer<Value> made) {
    own = std::move(made);
    values = own.data();
  }
};

// Totals of any monoid. Usually only those of the blocks in hand exist, and go straight into the result. A
// sweep and a cluster need those of all rows at once.
class AnyTotals : public RoundSink {
 public:
  virtual bool reads_values() const = 0;

  virtual void use_index(const std::shared_ptr<const RowOrder>& order) = 0;
  // See RunFolder::fold for the budget.
  virtual void fold(const MatchBlock& block, uint64_t budget) = 0;

  // From now on there is a state for each of `rows` left rows, at first empty.
  virtual void keep_all(size_t rows) = 0;

  // For a cluster, after keep_all: a state as bytes, and how such bytes from another process are merged in.
  virtual size_t state_bytes() const = 0;
  virtual void save(Row row, uint8_t* bytes) const = 0;
  virtual void merge(Row row, const uint8_t* bytes) = 0;
};

template <class Monoid>
class Totals final : public AnyTotals {
 public:
  using State = typename Monoid::State;

  explicit Totals(std::shared_ptr<const FoldInput<Monoid>> input) : input_(std::move(input)) {}

  const FoldInput<Monoid>* input() const { return input_.get(); }
  // The states of the block's rows, from 0, once it is folded.
  const State* of(const MatchBlock& block) const { return const_cast<Totals*>(this)->place_of(block); }

  bool reads_values() const override { return input_->values != nullptr; }

  void use_index(const std::shared_ptr<const RowOrder>& order) override {
    in_hand_.resize(thread_count());
    if (!reads_values()) return;
    folder_ = input_->folders.get(order, [&] { return kernels().make_folder(input_->values, *order); });
  }

  void fold(const MatchBlock& block, uint64_t budget) override {
    if (!keeps_all_) in_hand_[block.worker].grow(kBlockRows);
    State* states = place_of(block);
    if (folder_) return folder_->fold(block, budget, states);
    if constexpr (std::is_same_v<Monoid, Tally>) block.count_matches(states);
  }

  void keep_all(size_t rows) override {
    keeps_all_ = true;
    all_ = Buffer<State>(rows);
    parallel_blocks(
        rows, [&](size_t begin, size_t count) { std::fill_n(&all_[begin], count, empty_state<Monoid>()); });
  }

  void add_round(const Round& round) override { kernels().add_round(round, input_->values, all_.data()); }

  void add_listed(std::span<const Piece> pieces, const Row* rows) override {
    if constexpr (std::is_same_v<Monoid, Tally>) {
      if (!reads_values()) {
        for (const Piece& piece : pieces) all_[piece.row()] += piece.count();
        return;
      }
    }
    for (const Piece& piece : pieces) {
      State state = all_[piece.row()];
      piece.for_each_position([&](uint32_t position) {
        state = Monoid::combine(state, Monoid::lift(input_->values[rows[position]]));
      });
      all_[piece.row()] = state;
    }
  }

  size_t state_bytes() const override { return sizeof(State); }
  void save(Row row, uint8_t* bytes) const override { std::memcpy(bytes, &all_[row], sizeof(State)); }
  void merge(Row row, const uint8_t* bytes) override {
    const auto other = load_at<State>(bytes, 0);
    if constexpr (requires { Monoid::merge(other, other); }) {
      all_[row] = Monoid::merge(all_[row], other);
    } else {
      all_[row] = Monoid::combine(all_[row], other);
    }
  }

 private:
  static const FoldKernels<Monoid>& kernels() { return fold_kernels(); }

  State* place_of(const MatchBlock& block) {
    return keeps_all_ ? &all_[block.begin] : in_hand_[block.worker].data();
  }

  std::shared_ptr<const FoldInput<Monoid>> input_;
  std::shared_ptr<const RunFolder<Monoid>> folder_;
  bool keeps_all_ = false;
  Buffer<State> all_;
  std::vector<Buffer<State>> in_hand_;  // for each worker
};

}  // namespace condjoin
