#include "host/engine/structure.hpp"

#include "tests/support.hpp"

namespace weightscape {
namespace {

TEST(StructuralRank, EqualsTheBestCoverByBruteForce) {
  std::mt19937_64 random(1);
  for (int trial = 0; trial < 500; ++trial) {
    const int n = 1 + trial % 6;
    std::vector pattern(n, std::vector<bool>(n));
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

}  // namespace
}  // namespace weightscape
