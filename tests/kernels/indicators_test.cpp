// GALI and covariant Lyapunov vectors.

#include <Eigen/Dense>
#include <numbers>

#include "host/job/runner.hpp"
#include "host/map/map.hpp"
#include "tests/reference.hpp"
#include "tests/support.hpp"

namespace weightscape {
namespace {

constexpr std::string_view standard_map = "p' = mod(p + k*sin(q), 2*pi); q' = mod(q + p', 2*pi)";

Study system_of(std::string_view equations, std::string_view start, const Names& settings,
                std::string_view time = "discrete") {
  return parse_study(text("parameters.k = 0.5\n[network]\ntime = '{}'\nequations = \"{}\"\nstart = [{}]",
                          time, equations, start),
                     "study", settings);
}

class ShortIndicators : public BackEndTest {
 protected:
  const std::vector<double>& operator[](std::string_view name) const { return values_of<double>(tile, name); }
  void follow(const Study& study) { tile = run_in_memory(orbit_job(study, control), devices, control); }
  void survey(const Study& study) { tile = run_in_memory(map_job(study, control), devices, control); }

  Tile tile;
};

class LongIndicators : public ShortIndicators {};

TEST_P(ShortIndicators, GaliIsTheVolumeOfFreelyEvolvingUnitVectors) {
  // Its two directions part by a factor of 3 at every step, from any two vectors.
  std::vector<double> levels;
  for (const int steps : {20, 50}) {
    survey(system_of("x' = 0.9*x; y' = 0.3*y", "1, 1",
                     {"run.gali=[2]", "run.transient=10", text("run.steps={}", steps)}));
    levels.push_back((*this)["log_gali"][0]);
    const double crossing = std::ceil(steps + (levels.back() - std::log(1e-12)) / std::log(3.0));
    EXPECT_EQ((*this)["gali_time"][0], steps == 20 ? inf : crossing);
  }
  EXPECT_NEAR(levels[1] - levels[0], -30 * std::log(3.0), 1e-9);
  EXPECT_NEAR(levels[0], -20 * std::log(3.0), 4);
}

TEST_P(ShortIndicators, TheCovariantVectorsOfALinearMapAreItsEigenvectors) {
  const Eigen::Matrix3d matrix{{1.5, 1, 0.3}, {0, -0.7, 0.6}, {0.1, 0, 0.2}};
  const std::string_view equations = "x' = 1.5*x + y + 0.3*z; y' = -0.7*y + 0.6*z; z' = 0.1*x + 0.2*z";
  follow(system_of(equations, "0, 0, 0",
                   {"run.covariant=true", "run.transient=60", "run.steps=3", "network.drive=z"}));
  const Eigen::Map<const Eigen::Matrix<double, 3, 3, Eigen::RowMajor>> vectors(&(*this)["covariant"][9]);
  const Eigen::Matrix3d diagonal = vectors.inverse() * matrix * vectors;
  EXPECT_TRUE(diagonal.isDiagonal(1e-10)) << diagonal;
  for (int k = 0; k < 3; ++k) EXPECT_NEAR(std::log(std::abs(diagonal(k, k))), (*this)["lyapunov"][k], 1e-6);
}

TEST_P(LongIndicators, GaliDecaysAtTheRatesThatTheSpectrumPredicts) {
  const std::string_view towel =
      "x' = 3.8*x*(1 - x) - 0.05*(y + 0.35)*(1 - 2*z); y' = 0.1*((y + 0.35)*(1 - 2*z) - 1)*(1 - 1.9*x); z' = "
      "3.78*z*(1 - z) + 0.2*y";
  const std::string_view lorenz = "x' = 10*(y - x); y' = 28*x - y - x*z; z' = x*y - 8*z/3";
  for (const Study& study :
       {system_of(towel, "0.085, -0.121, 0.075", {"run.gali=[2, 3]", "run.steps=100000"}),
        system_of(lorenz, "1, 1, 20", {"run.gali=[3, 2]", "run.duration=10000"}, "continuous")}) {
    survey(study);
    const std::vector<double>& exponents = (*this)["lyapunov"];
    const double time = study.run.flow ? 1e4 : 1e5;
    EXPECT_NEAR(-(*this)["log_gali"][0] / time, exponents[0] - exponents[1], 0.012);
    EXPECT_NEAR(-(*this)["log_gali"][1] / time, 2 * exponents[0] - exponents[1] - exponents[2], 0.03);
    EXPECT_LT((*this)["gali_time"][1], (*this)["gali_time"][0]);
  }
}

// On a torus of two dimensions, order 2 keeps its size. On the closed curve of a plane map it falls as 1 /
// t^2.
TEST_P(LongIndicators, GaliLevelsOffOnATorus) {
  const std::string_view two_maps =
      "p' = mod(p + k*sin(q) + 0.01*sin(s - q), 2*pi); q' = mod(q + p', 2*pi); "
      "r' = mod(r + 0.7*sin(s) + 0.01*sin(q - s), 2*pi); s' = mod(s + r', 2*pi)";
  for (const int steps : {1000, 100000}) {
    survey(system_of(two_maps, "0.1, 2.5, 0, 2.2", {"run.gali=[2]", text("run.steps={}", steps)}));
    EXPECT_GT((*this)["log_gali"][0], -6);
    EXPECT_EQ((*this)["gali_time"][0], inf);
    survey(system_of(standard_map, "0.1, 2", {"run.gali=[2]", text("run.steps={}", steps)}));
    EXPECT_NEAR((*this)["log_gali"][0], -2 * std::log(steps), 10);
  }
}

TEST_P(LongIndicators, TheJacobianCarriesCovariantVectorsIntoEachOther) {
  std::mt19937_64 random(17);
  for (const int n : {2, 3, 6}) {
    for (const Activation kind : {Activation::tanh, Activation::sin, Activation::tent}) {
      Study study =
          random_study({n, n == 3, n == 6, {kind}, kind == Activation::tent ? 0.7 : 2, {n - 1}}, random);
      study.run.covariant = true;
      study.run.transient = 200;
      study.run.steps = 30;
      follow(study);
      using Rows = Eigen::Matrix<double, Eigen::Dynamic, Eigen::Dynamic, Eigen::RowMajor>;
      for (std::int64_t t = 0; t < 29; ++t) {
        const Eigen::Map<const Rows> now(&(*this)["covariant"][t * n * n], n, n);
        const Eigen::Map<const Rows> next(&(*this)["covariant"][(t + 1) * n * n], n, n);
        const auto image = [&](int j, double length) {
          std::vector<double> x(&(*this)["state"][t * n], &(*this)["state"][t * n + n]);
          for (int i = 0; i < n; ++i) x[i] += length * now(i, j);
          return Eigen::VectorXd(Eigen::Map<const Eigen::VectorXd>(reference::step(study, x).data(), n));
        };
        for (int j = 0; j < n; ++j) {
          const Eigen::VectorXd carried = (image(j, 1e-7) - image(j, -1e-7)) / 2e-7;
          EXPECT_NEAR(next.col(j).norm(), 1, 1e-9);
          EXPECT_LT((carried - carried.norm() * next.col(j)).norm(), 1e-6) << n << " " << t << " " << j;
        }
      }
    }
  }
}

TEST_P(LongIndicators, TheLeastAngleTellsHyperbolicChaosFromTangencies) {
  survey(system_of("x' = mod(x + y, 1); y' = mod(x + 2*y, 1)", "0.1234, 0.7071", {"run.covariant=true"}));
  EXPECT_NEAR((*this)["least_angle"][0], std::numbers::pi / 2, 1e-7);
  survey(system_of("x' = 1 - 1.4*x^2 + y; y' = 0.3*x", "0, 0", {"run.covariant=true"}));
  EXPECT_LT((*this)["least_angle"][0], 0.01);
  survey(system_of("x' = 1 - 0.2*x^2 + y; y' = 0.3*x", "0, 0", {"run.covariant=true"}));
  EXPECT_TRUE(std::isnan((*this)["least_angle"][0]));
  // Two directions of each kind. The nearest are (1, 0, 0, 0) and (1, 0, -1.5, 0).
  survey(system_of("a' = mod(2.1*a + c, 1); b' = mod(3.1*b, 1); c' = 0.6*c; d' = 0.2*d", "0.1, 0.2, 0, 0",
                   {"run.covariant=true"}));
  EXPECT_NEAR((*this)["least_angle"][0], std::atan(1.5), 1e-7);
}

TEST_P(LongIndicators, AFlowsNeutralVectorIsItsOwnDirection) {
  follow(system_of("x' = 10*(y - x); y' = 28*x - y - x*z; z' = x*y - 8*z/3", "1, 1, 20",
                   {"run.covariant=true", "run.duration=200"}, "continuous"));
  for (std::size_t t = 0; t < 2000; t += 50) {
    const double* x = &(*this)["state"][3 * t];
    const double* vectors = &(*this)["covariant"][9 * t];
    const Eigen::Vector3d field(10 * (x[1] - x[0]), 28 * x[0] - x[1] - x[0] * x[2],
                                x[0] * x[1] - 8 * x[2] / 3);
    EXPECT_GT(std::abs(field.normalized().dot(Eigen::Vector3d(vectors[1], vectors[4], vectors[7]))), 0.999);
  }
}

ON_EVERY_BACK_END(LongIndicators);
ON_EVERY_BACK_END_AND_INTERPRETER(ShortIndicators);

}  // namespace
}  // namespace weightscape
