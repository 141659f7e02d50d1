// Orders a function's blocks so that each comes after all that lead to it, and a loop before what follows it.
// Running the earliest lanes first then joins a warp about where the hardware does.

#include <algorithm>

#include "tests/ptxsim/program.hpp"

namespace ptxsim {
namespace {

// NOLINTBEGIN(misc-no-recursion): no deeper than a function has blocks.
class Ranker {
 public:
  Ranker(Program& program, int first) : code_(program.code), next_rank_(first) {
    const int end = static_cast<int>(code_.size());
    const auto targets = [&](const Op& op) {
      if (op.kind == Kind::branch) return std::vector{op.target};
      if (op.kind != Kind::table_branch) return std::vector<int>{};
      return std::vector(&program.tables[op.target], &program.tables[op.target] + op.count);
    };
    const auto leaves = [](const Op& op) {
      return op.kind >= Kind::branch && op.kind <= Kind::trap && op.kind != Kind::call;
    };
    starts_ = {first, end};
    for (int i = first; i < end; ++i) {
      for (const int target : targets(code_[i])) starts_.push_back(target);
      if (leaves(code_[i])) starts_.push_back(i + 1);
    }
    std::ranges::sort(starts_);
    starts_.erase(std::unique(starts_.begin(), starts_.end()), starts_.end());
    blocks_.resize(starts_.size() - 1);
    for (std::size_t b = 0; b < blocks_.size(); ++b) {
      const Op& last = code_[starts_[b + 1] - 1];
      std::vector<int> after = targets(last);
      if ((!leaves(last) || last.guard >= 0) && starts_[b + 1] < end) after.push_back(starts_[b + 1]);
      for (const int op : after)
        blocks_[b].next.push_back(std::ranges::lower_bound(starts_, op) - starts_.begin());
    }
    rank_from({0});
  }

 private:
  struct Block {
    std::vector<int> next;
    int number = 0;  // 0 if it is yet to be searched
    bool stacked = false;
  };
  using Components = std::vector<std::vector<int>>;

  // Tarjan's strongly connected components. They come last first, and each ends with the block that it was
  // entered by.
  int search(int b, Components& found) {
    int lowest = blocks_[b].number = ++numbers_;
    blocks_[b].stacked = true;
    stack_.push_back(b);
    for (const int next : blocks_[b].next) {
      if (blocks_[next].number == 0) lowest = std::min(lowest, search(next, found));
      if (blocks_[next].stacked) lowest = std::min(lowest, blocks_[next].number);
    }
    if (lowest != blocks_[b].number) return lowest;
    for (found.emplace_back(); blocks_[b].stacked; stack_.pop_back()) {
      blocks_[stack_.back()].stacked = false;
      found.back().push_back(stack_.back());
    }
    return lowest;
  }

  void rank_from(const std::vector<int>& roots) {
    Components found;
    for (const int root : roots) {
      if (blocks_[root].number == 0) search(root, found);
    }
    for (auto loop = found.rbegin(); loop != found.rend(); ++loop) {
      const int head = loop->back();
      loop->pop_back();
      // A loop's head comes last, so that its lanes wait for each other before they go round again.
      for (const int b : *loop) blocks_[b].number = 0;
      if (!loop->empty()) rank_from(blocks_[head].next);
      for (int i = starts_[head]; i < starts_[head + 1]; ++i) code_[i].rank = next_rank_++;
    }
  }

  std::vector<Op>& code_;
  int next_rank_, numbers_ = 0;
  std::vector<int> starts_, stack_;
  std::vector<Block> blocks_;
};
// NOLINTEND(misc-no-recursion)

}  // namespace

void rank_operations(Program& program, int first) { Ranker(program, first); }

}  // namespace ptxsim
