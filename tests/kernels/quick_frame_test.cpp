// A frame that is eliminated only now and then, against QR in double along the very same orbit.

#include <Eigen/Dense>

#include "host/orbit/orbits.hpp"
#include "kernels/general_position.hpp"
#include "tests/support.hpp"

namespace weightscape {
namespace {

constexpr int warm_up = 300;
constexpr int steps = 700;

// x' = phi(W x + b) with nothing else, which for tanh has a loop of its own.
Study bare_study(int size, Activation kind, double spread, bool single, std::mt19937_64& random) {
  Study study = random_study({.size = size, .activations = {kind}, .spread = spread}, random);
  study.network.gain = study.network.amplitude = Affines(size, {1, {}});
  study.parameters["p"] = 0;
  study.run.single = single;
  study.run.transient = warm_up;
  study.run.steps = steps;
  return study;
}

std::vector<double> by_qr(const Study& study, const std::vector<double>& states) {
  const int n = study.network.size;
  const auto stored = [&](const Affine& number) {
    return study.run.single ? static_cast<float>(number.constant) : number.constant;
  };
  Eigen::MatrixXd weights(n, n);
  Eigen::MatrixXd frame(n, n);
  Eigen::VectorXd bias(n);
  for (int i = 0; i < n; ++i) {
    bias[i] = stored(study.network.bias[i]);
    for (int j = 0; j < n; ++j) {
      weights(i, j) = stored(study.network.weights[i * n + j]);
      frame(i, j) = general_position(i, j);
    }
  }
  std::vector<double> exponents(n);
  for (int t = 0; t < warm_up + steps; ++t) {
    const Eigen::ArrayXd u = weights * Eigen::Map<const Eigen::VectorXd>(&states[t * n], n) + bias;
    // Householder keeps the small rows' digits if they come last.
    std::vector<int> order(n);
    std::iota(order.begin(), order.end(), 0);
    std::ranges::sort(order, {}, [&](int i) { return std::abs(u[i]); });
    const Eigen::MatrixXd image = u.cosh().pow(-2).matrix().asDiagonal() * weights * frame;
    const Eigen::HouseholderQR<Eigen::MatrixXd> qr(image(order, Eigen::all));
    frame(order, Eigen::all) = Eigen::MatrixXd(qr.householderQ());
    for (int k = 0; k < n && t >= warm_up; ++k)
      exponents[k] += std::log(std::abs(qr.matrixQR()(k, k))) / steps;
  }
  std::ranges::sort(exponents, std::greater());
  return exponents;
}

class QuickFrame : public BackEndTest {
 protected:
  std::vector<double> along_the_same_orbit(const Study& study) {
    Study whole_orbit = study;
    whole_orbit.run.transient = 0;
    whole_orbit.run.steps = warm_up + steps;
    return by_qr(study, OrbitEngine(whole_orbit).states(device(), {1, {0}}, control));
  }

  // An input of size 0 leaves the orbit as it is, and keeps a run that settles late from starting again.
  Cell spectrum_from_the_start(Study study) {
    if (const Cell cell = spectrum(study); cell.period == 0) return cell;
    study.input = InputSpec{1, std::vector<double>(study.network.size), InputSpec::Signal::uniform, {}, {}};
    return spectrum(study);
  }
};

TEST_P(QuickFrame, TheKernelsForSmallTanhNetworksEqualQrOnChaoticOrbits) {
  std::mt19937_64 random(11);
  for (const int size : {2, 3, 4, 5}) {
    for (const bool single : {false, true}) {
      for (int chaotic = 0; chaotic < 2;) {
        Study study = bare_study(size, Activation::tanh, 3, single, random);
        for (Affine& bias : study.network.bias) bias.constant *= 2.5;
        const Cell cell = spectrum(study);
        if (cell.status != Status::ok || cell.lyapunov[0] < 0.05) continue;
        ++chaotic;
        const std::vector<double> expected = along_the_same_orbit(study);
        for (int k = 0; k < size; ++k)
          EXPECT_NEAR(cell.lyapunov[k], expected[k], single ? 2e-3 : 1e-7) << size << " " << k;
      }
    }
  }
}

TEST_P(QuickFrame, RoundingStaysWithinTheReportedErrors) {
  std::mt19937_64 random(8);
  for (const int size : {5, 6, 7, 8, 9, 10, 11, 12, 13, 20}) {
    for (const double spread : {1.0, 3.0, 6.0}) {
      for (const bool single : {false, true}) {
        SCOPED_TRACE(text("size {}, spread {}, single {}", size, spread, single));
        const Study study = bare_study(size, Activation::tanh, spread, single, random);
        const Cell cell = spectrum_from_the_start(study);
        const std::vector<double> expected = along_the_same_orbit(study);
        for (int k = 0; k < size; ++k)
          EXPECT_NEAR(
              cell.lyapunov[k], expected[k],
              single ? 1e-4 + std::min(2 * cell.error[k], 0.05) : 1e-8 + std::min(0.01 * cell.error[k], 1e-4))
              << k;
        EXPECT_NEAR(cell.lyapunov[0], expected[0], single ? 1e-5 : 1e-10);
      }
    }
  }
}

TEST_P(QuickFrame, ACellIsTheSameAmongOthersThatNeedAnotherInterval) {
  std::mt19937_64 random(9);
  for (const int size : {5, 8, 14, 19}) {
    for (const Activation kind : {Activation::tanh, Activation::relu, Activation::sin}) {
      for (const bool single : {false, true}) {
        Study study = bare_study(size, kind, 1, single, random);
        study.network.weights[0].terms.clear();
        study.network.weight_scale = {0, {{"p", 1}}};
        study.network.drive = {1};
        const PointSet scales{9, {0.3, 40, 1, 12, 2, 0, 3, 300, 5}};
        const SpectrumEngine engine(study);
        const Spectra together = engine.compute(device(), scales, control);
        for (std::int64_t cell = 0; cell < scales.count; ++cell) {
          EXPECT_TRUE(same_bits(cell_of(together, cell),
                                cell_of(engine.compute(device(), scales.part(cell, 1), control), 0)))
              << size << " " << static_cast<int>(kind) << " " << single << " " << cell;
        }
      }
    }
  }
}

TEST_P(QuickFrame, ARankThatDropsOnlyLateStillGivesMinusInfinity) {
  // Neuron 0 creeps up until it saturates, 100 steps into the run. The others turn without loss.
  Study study = parse_study(
      "network = {activation = 'clip', size = 7, start = 0.01}\nrun = {transient = 0, steps = 500}");
  study.network.weights[0] = {1, {}};
  study.network.bias[0] = {0.01, {}};
  for (int i = 1; i < 7; ++i) study.network.weights[i * 7 + i % 6 + 1] = {0.9, {}};
  const Cell cell = spectrum(study);
  for (int k = 0; k < 6; ++k) EXPECT_NEAR(cell.lyapunov[k], std::log(0.9), 0.01);
  EXPECT_EQ(cell.lyapunov[6], -inf);
}

ON_EVERY_BACK_END(QuickFrame);

}  // namespace
}  // namespace weightscape
