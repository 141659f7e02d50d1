// Weights whose minors cancel. A cofactor expansion of those is all rounding, and the ratio of two such
// volumes would read as an ordinary exponent.

#include <Eigen/Dense>

#include "tests/support.hpp"

namespace weightscape {
namespace {

using LowRank = BackEndTest;
using Eigen::MatrixXd;

// Symmetric, with these eigenvalues.
MatrixXd matrix_with(const std::vector<double>& eigenvalues, std::mt19937_64& random) {
  const auto n = std::ssize(eigenvalues);
  const MatrixXd turn = MatrixXd::NullaryExpr(n, n, [&] { return std::normal_distribution()(random); })
                            .householderQr()
                            .householderQ();
  return turn * Eigen::Map<const Eigen::VectorXd>(eigenvalues.data(), n).asDiagonal() * turn.transpose();
}

// It rests at 0, where its Jacobian is the sum of the two matrices.
Study resting_study(const MatrixXd& weights, const MatrixXd& linear, bool single) {
  const auto n = static_cast<int>(weights.rows());
  Study study = parse_study(text("network = {{activation = 'tanh', size = {}, start = 0}}", n));
  for (int i = 0; i < n * n; ++i) {
    study.network.weights[i] = {weights(i / n, i % n), {}};
    study.network.linear[i] = {linear(i / n, i % n), {}};
  }
  study.run.single = single;
  study.run.transient = 300;
  study.run.steps = 1000;
  return study;
}

void expect_rank(const std::vector<double>& exponents, int rank) {
  for (int k = 0; k < std::ssize(exponents); ++k) {
    if (k < rank) {
      EXPECT_NEAR(exponents[k], std::log(0.9 / (k + 1)), 1e-4) << k;
    } else {
      EXPECT_EQ(exponents[k], -inf) << k;
    }
  }
}

std::vector<double> eigenvalues_of_rank(int rank, int size) {
  std::vector<double> eigenvalues(size);
  for (int k = 0; k < rank; ++k) eigenvalues[k] = 0.9 / (k + 1);
  return eigenvalues;
}

TEST_P(LowRank, ExponentsBeyondTheRankAreMinusInfinity) {
  std::mt19937_64 random(1);
  for (int size = 2; size <= 7; ++size) {
    for (int rank = 1; rank < size; ++rank) {
      for (int variant = 0; variant < 16; ++variant) {
        SCOPED_TRACE(text("size {}, rank {}, variant {}", size, rank, variant));
        const bool single = variant % 2 == 1;
        const MatrixXd jacobian = matrix_with(eigenvalues_of_rank(rank, size), random);
        const double in_linear_part = variant % 4 < 2 ? 0 : 0.5;
        Study study = resting_study(jacobian * (1 - in_linear_part), jacobian * in_linear_part, single);
        study.network.activity = variant >= 8;
        expect_rank(spectrum(study).lyapunov, rank);
      }
    }
  }
}

TEST_P(LowRank, SoAreThoseOfABlockInWeightsOfFullRank) {
  std::mt19937_64 random(2);
  for (int size = 4; size <= 6; ++size) {
    for (int variant = 0; variant < 24; ++variant) {
      SCOPED_TRACE(text("size {}, variant {}", size, variant));
      const bool single = variant % 2 == 1;
      MatrixXd weights = matrix_with(eigenvalues_of_rank(size, size), random);
      weights.bottomRightCorner(3, 3) = matrix_with(eigenvalues_of_rank(1, 3), random);
      Study study = resting_study(weights, 0 * weights, single);
      // The other neurons are the drive, and are switched off. Only among linear pieces may a volume then die
      // without its cell being computed again.
      std::ranges::fill(study.network.activation, Activation::identity);
      for (int i = 0; i < size - 3; ++i) {
        study.network.drive.push_back(i);
        study.network.activation[i] = Activation::relu;
        study.network.bias[i] = {-1, {}};
      }
      const Cell cell = spectrum(study);
      expect_rank(cell.lyapunov, 1);
      expect_rank(cell.conditional, 1);
    }
  }
}

TEST_P(LowRank, AChaoticNetworkHasNoMoreDimensionsThanItsRank) {
  std::mt19937_64 random(4);
  for (const int size : {3, 4, 5, 9}) {
    for (const bool single : {false, true}) {
      std::vector<double> eigenvalues(size);
      eigenvalues[0] = eigenvalues[1] = 40;
      Study study = resting_study(matrix_with(eigenvalues, random), MatrixXd::Zero(size, size), single);
      std::ranges::fill(study.network.activation, Activation::sin);
      study.network.start[0].constant = 0.1;
      // The rank drops only where the parameter is 1.
      for (int e = 0; e < size * size; ++e) {
        const double deviation = std::normal_distribution()(random);
        study.network.weights[e] = {study.network.weights[e].constant - deviation, {{"p", deviation}}};
      }
      const Spectra spectra = SpectrumEngine(study).compute(device(), {2, {1, 2}}, control);
      EXPECT_EQ(cell_of(spectra, 0).positive_count, 2);
      EXPECT_EQ(cell_of(spectra, 0).lyapunov[2], -inf);
      EXPECT_EQ(cell_of(spectra, 0).dimension, 2);
      EXPECT_GT(cell_of(spectra, 1).lyapunov.back(), -inf);
    }
  }
}

TEST_P(LowRank, SmallEigenvaluesKeepTheirDigits) {
  std::mt19937_64 random(3);
  const std::pair<double, bool> cases[] = {{0.1, true},   {0.03, true},  {0.01, true},
                                           {3e-3, true},  {1e-3, true},  {1e-2, false},
                                           {1e-4, false}, {1e-6, false}, {1e-8, false}};
  for (const int size : {3, 4, 5, 6, 9}) {
    for (const auto& [small, single] : cases) {
      for (int draw = 0; draw < 6; ++draw) {
        SCOPED_TRACE(text("size {}, {} in {}, draw {}", size, small, single ? "single" : "double", draw));
        std::vector<double> eigenvalues{0.9};
        for (int k = 1; k < size; ++k) eigenvalues.push_back(small / k);
        const MatrixXd jacobian = matrix_with(eigenvalues, random);
        const double in_linear_part = draw % 3 == 1 ? 0.5 : 0;
        Study study = resting_study(jacobian * (1 - in_linear_part), jacobian * in_linear_part, single);
        if (draw % 3 == 2) study.run.exponents = 3;
        const Cell cell = spectrum(study);
        for (int k = 0; k < study.run.exponents; ++k)
          EXPECT_NEAR(cell.lyapunov[k], std::log(eigenvalues[k]),
                      (single ? 1e-3 : 1e-6) + std::min(2 * cell.error[k], single ? 0.02 : 1e-5))
              << k;
      }
    }
  }
}

ON_EVERY_BACK_END(LowRank);

}  // namespace
}  // namespace weightscape
