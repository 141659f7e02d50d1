#include "kernels/tangent/elimination.hpp"

#include <gtest/gtest.h>

#include <Eigen/Dense>
#include <random>

#include "kernels/team.hpp"

namespace weightscape {
namespace {

constexpr int size = 7;
using Matrix = Eigen::Matrix<double, size, size>;
using Vector = Eigen::Array<double, size, 1>;

struct Factors {
  Matrix lower;
  Vector pivots;
};

template <int N, bool Deep>
Factors eliminated(Matrix frame) {
  const Vector depth = Vector::Zero();
  Matrix scratch;
  Vector growth = Vector::Ones();
  Vector doublings = Vector::Zero();
  eliminate_with<N, Deep>(Elimination<double>{{frame.data(), size, size},
                                              size,
                                              true,
                                              depth.data(),
                                              false,
                                              scratch.data(),
                                              growth.data(),
                                              doublings.data()},
                          Alone{});
  return {frame, growth * Eigen::pow(2.0, doublings)};
}

// The other lanes decide which code path runs, so all paths must break ties alike. Small whole numbers give
// many.
TEST(Elimination, EveryFormTakesTheSamePivots) {
  std::mt19937_64 random(10);
  std::uniform_int_distribution entry(-2, 2);
  for (int trial = 0; trial < 500; ++trial) {
    const Matrix frame = Matrix::NullaryExpr([&] { return static_cast<double>(entry(random)); });
    const Factors looped = eliminated<0, false>(frame);
    for (const Factors& other : {eliminated<size, false>(frame), eliminated<0, true>(frame)}) {
      ASSERT_EQ(other.lower, looped.lower) << frame;
      ASSERT_EQ(other.pivots.matrix(), looped.pivots.matrix()) << frame;
    }
    EXPECT_NEAR(looped.pivots.prod(), std::abs(frame.determinant()), 1e-9);
    EXPECT_LE(looped.lower.cwiseAbs().maxCoeff(), 1);
  }
}

}  // namespace
}  // namespace weightscape
