#include "host/memory/largest_box.hpp"

#include "host/memory/lattice_search.hpp"
#include "tests/support.hpp"

namespace weightscape {
namespace {

double brute_force(const Mask& mask) {
  const auto rows = std::ssize(mask.axes[0]);
  const auto columns = std::ssize(mask.axes[1]);
  double best = 0;
  for (std::int64_t first = 0; first < rows * columns; ++first) {
    for (std::int64_t last = first; last < rows * columns; ++last) {
      bool full = true;
      for (std::int64_t i = first; i <= last; ++i)
        full = full && (i % columns < first % columns || i % columns > last % columns || mask.passes[i] != 0);
      const double volume = (mask.axes[0][last / columns] - mask.axes[0][first / columns]) *
                            (mask.axes[1][last % columns] - mask.axes[1][first % columns]);
      if (full) best = std::max(best, volume);
    }
  }
  return best;
}

TEST(LargestBox, IsExactInTwoDimensionsOnUnevenAxes) {
  std::mt19937_64 random(1);
  for (int trial = 0; trial < 300; ++trial) {
    Mask mask{{{0}, {0}}, {}};
    for (std::vector<double>& axis : mask.axes) {
      for (auto more = 1 + random() % 8; more > 0; --more)
        axis.push_back(axis.back() + 1 + static_cast<double>(random() % 5));
    }
    for (std::size_t i = 0; i < mask.axes[0].size() * mask.axes[1].size(); ++i)
      mask.passes.push_back(random() % 6 != 0 ? 1 : 0);
    ASSERT_EQ(largest_box(mask, 1).volume, brute_force(mask));
  }
}

TEST(LargestBox, FindsAPlantedBoxInThreeDimensionsWithOrWithoutHoles) {
  std::mt19937_64 random(2);
  for (const int holes_in_1000 : {0, 5}) {
    Mask mask{std::vector(3, evenly_spaced(0, 39, 40)), {}};
    for (int i = 0; i < 64000; ++i) {
      const bool inside = i / 1600 >= 5 && i / 1600 <= 30 && i / 40 % 40 >= 12 && i % 40 <= 20;
      mask.passes.push_back(static_cast<int>(random() % 1000) >= (inside ? holes_in_1000 : 500) ? 1 : 0);
    }
    const Box box = largest_box(mask, holes_in_1000 == 0 ? 1 : 0.98);
    EXPECT_EQ(box.low, (std::vector<std::int64_t>{5, 12, 0}));
    EXPECT_EQ(box.high, (std::vector<std::int64_t>{30, 39, 20}));
  }
}

TEST(LargestBox, AFullGridHasItsWholeVolumeAndAnEmptyOneNone) {
  const Mask full{{{0, 1, 4}}, {1, 1, 1}};
  EXPECT_EQ(volume_of(full), 4);
  EXPECT_EQ(largest_box(full, 1).volume, 4);
  EXPECT_EQ(largest_box({{{0, 1, 4}}, {0, 0, 0}}, 0.5).volume, 0);
}

TEST(LatticeChain, PassesThroughItsShapeAndFindsTheLastThatPasses) {
  const LatticeChain chain = chain_through({7, 2, 19}, 5000);
  EXPECT_EQ(chain.at(chain.index_for(7 * 2 * 19)), (Lattice{7, 2, 19}));
  for (const std::int64_t limit : {0, 1, 40, 700, 9999}) {
    for (const std::int64_t guess : {std::int64_t{0}, chain.size() / 2, chain.size() - 1}) {
      const auto passes = [&](const Lattice& lattice) { return product(lattice) <= limit; };
      EXPECT_EQ(chain.last_passing(guess, passes), limit == 0 ? -1 : chain.index_for(limit));
    }
  }
}

}  // namespace
}  // namespace weightscape
