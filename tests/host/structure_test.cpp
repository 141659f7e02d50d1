#include "host/engine/structure.hpp"

#include "tests/support.hpp"

namespace weightscape {
namespace {

TEST(StructuralRank, EqualsTheBestCoverByBruteForce) {
  std::mt19937_64 random(1);
  for (int trial = 0; trial < 500; ++trial) {
    const int n = 1 + trial % 6;
    std::vector<std::vector<bool>> pattern(n);
    for (std::vector<bool>& row : pattern) row.resize(n);
    for (int e = 0; e < n * n; ++e) pattern[e / n][e % n] = random() % 4 == 0;
    std::vector<int> order(n);
    std::iota(order.begin(), order.end(), 0);
    int best = 0;
    do {
      int covered = 0;
      for (int i = 0; i < n; ++i) {
        if (pattern[i][order[i]]) {
          ++covered;
        } else if (order[i] != i) {
          covered -= n;
        }
      }
      best = std::max(best, covered);
    } while (std::ranges::next_permutation(order).found);
    ASSERT_EQ(structural_rank(pattern), best);
  }
}

TEST(StrongComponents, AreTheSetsThatFeedEachOther) {
  // Loops 0 - 3 and 1 - 2 - 4, the first feeding the second, and neuron 5 on its own.
  Pattern pattern(6, std::vector<bool>(6));
  for (const auto& [from, to] : {std::pair(0, 3), {3, 0}, {1, 2}, {2, 4}, {4, 1}, {3, 2}, {4, 5}})
    pattern[to][from] = true;
  EXPECT_EQ(strong_components(pattern), (std::vector<std::vector<int>>{{0, 3}, {1, 2, 4}, {5}}));
}

TEST(NumericalRank, CountsWhatCancelsButNotWhatIsOnlySmall) {
  const auto rank_of = [](const std::vector<double>& columns) {
    return numerical_rank(2, 2, [&] { return columns; });
  };
  EXPECT_EQ(rank_of({0.1, 0.3, 0.7, 2.1}), 1);
  EXPECT_EQ(rank_of({0.3, 0.1, -0.9, -0.3}), 0);
  EXPECT_EQ(rank_of({0.1, 0.3, 0.7, 2.1 + 1e-9}), 2);
  EXPECT_EQ(rank_of({0, 1e-30, 1, 0}), 2);
}

}  // namespace
}  // namespace weightscape
