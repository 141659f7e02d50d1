// Filtering units, chips, recorded signals and wide patterns.

#include <Eigen/Dense>

#include "host/bank/levels.hpp"
#include "host/memory/calibration.hpp"
#include "host/memory/lattice.hpp"
#include "tests/support.hpp"

namespace weightscape {
namespace {

constexpr std::string_view tent_network = R"(
[network]
activation = "tent"
weights = [[0, 0.19, -0.99], ["p", 0.12, "q"], [-0.33, -0.16, 0]]
bias = [0.30, 0.42, 0.03]
drive = [0]
[memory]
inputs = ["p", "q"]
low = [-1, 0]
high = [0, 1]
presentation = 20
settle = 2
noise_std = 0.02
)";

Study tent_bank(const Names& settings) { return parse_study(tent_network, "study", settings); }

Eigen::Matrix3d weights_at(std::span<const double> point) {
  return Eigen::Matrix3d{{0, 0.19, -0.99}, {point[0], 0.12, point[1]}, {-0.33, -0.16, 0}};
}

Eigen::Array3d tents(const Eigen::Array3d& u) {
  return 1 - 2 * (u + Eigen::Array3d(0.30, 0.42, 0.03)).abs().min(1);
}

std::vector<double> noisy_signal(std::span<const double> pattern, std::mt19937_64& random) {
  std::normal_distribution<double> normal;
  Eigen::Vector3d x(0.2 * normal(random), 0.2 * normal(random), 0.2 * normal(random));
  std::vector<double> signal;
  for (; signal.size() <= 20; x = tents(weights_at(pattern) * x))
    signal.push_back(x[0] + 0.02 * normal(random));
  return signal;
}

// The manual's definition, in matrices.
double plain_filter_error(std::span<const double> prototype, const std::vector<double>& signal) {
  constexpr double noise = 0.02 * 0.02;
  const Eigen::Matrix3d w = weights_at(prototype);
  const double power = std::inner_product(signal.begin(), signal.end(), signal.begin(), 0.0) / 21;
  Eigen::Vector3d mean(signal[0], 0, 0);
  Eigen::Matrix3d covariance = Eigen::Vector3d(noise, power, power).asDiagonal();
  double sum = 0;
  for (int t = 1; t <= 20; ++t) {
    const Eigen::Matrix3d spread = w * covariance * w.transpose();
    const Eigen::Array3d u = w * mean;
    const Eigen::Array3d reach = (2 * spread.diagonal()).array().sqrt();
    const Eigen::Array3d curve = tents(u + reach) + tents(u - reach) - 2 * tents(u);
    const Eigen::Vector3d slope = (tents(u + reach) - tents(u - reach)) / (2 * reach);
    mean = tents(u) + curve / 4;
    covariance = slope.asDiagonal() * spread * slope.asDiagonal();
    covariance.diagonal() += (curve.square() / 16).matrix();
    const double miss = signal[t] - mean[0];
    const double variance = covariance(0, 0) + noise;
    const Eigen::Vector3d gain = covariance.col(0) / variance;
    mean += gain * miss;
    covariance -= gain * gain.transpose() * variance;
    if (miss * miss > 30 * variance) covariance.diagonal().array() += miss * miss;
    if (t > 2) sum += 9 * std::log(1 + miss * miss / variance / 8) + std::log(variance / noise);
  }
  return std::sqrt(noise) * std::exp((sum / 18 - 1) / 2);
}

PointSet random_patterns(int count, int width, std::mt19937_64& random) {
  PointSet points{count, {}};
  for (int e = 0; e < count * width; ++e)
    points.values.push_back(std::uniform_real_distribution(0.0, 1.0)(random) - (e % width % 2 == 0 ? 1 : 0));
  return points;
}

Units units_with(const PointSet& prototypes, double tolerance) {
  return {prototypes, std::vector(prototypes.count, tolerance), {}};
}

class ShortFilters : public BackEndTest {
 protected:
  std::vector<double> errors_of(const Resonator& resonator, const PointSet& prototypes,
                                const Signals& signals, int chip = 0) {
    std::vector<double> errors(prototypes.count * signals.count);
    resonator.recall(device(), units_with(prototypes, 0), signals, {.errors = errors, .chip = chip}, control);
    return errors;
  }
  Signals sent(const Resonator& resonator, const PointSet& patterns) {
    return resonator.transmit(device(), patterns, numbers_from(0, patterns.count));
  }

  std::mt19937_64 random{16};
};

class Filters : public ShortFilters {};

TEST_P(ShortFilters, ErrorsOnARecordedSignalEqualAPlainImplementation) {
  const PointSet prototypes = random_patterns(7, 2, random);
  std::vector<double> samples;
  for (const int own : {0, 3}) samples.append_range(noisy_signal(prototypes.row(own), random));
  for (const bool single : {false, true}) {
    const Resonator resonator(
        tent_bank({"memory.unit=filter", single ? "run.precision=single" : "run.precision=double"}));
    const std::vector<double> errors = errors_of(resonator, prototypes, resonator.play(device(), samples, 2));
    for (std::int64_t e = 0; e < 14; ++e) {
      const std::vector signal(samples.begin() + e / 7 * 21, samples.begin() + e / 7 * 21 + 21);
      EXPECT_NEAR(errors[e] / plain_filter_error(prototypes.row(e % 7), signal), 1, single ? 2e-3 : 1e-9)
          << e;
    }
  }
}

TEST_P(ShortFilters, DroppingUnitsEarlyChangesNothingWhateverTheUnitAndTheWidth) {
  for (const std::string unit : {"memory.unit=paper", "memory.unit=filter"}) {
    for (const int width : {2, 5}) {
      const Resonator resonator(tent_bank({unit, "memory.relative_mismatch=0.01",
                                           width == 2 ? "run.precision=double" : "run.precision=single"}));
      const PointSet prototypes = random_patterns(37, width, random);
      const Signals signals = sent(resonator, prototypes.part(30, 3));
      const std::vector<double> errors = errors_of(resonator, prototypes, signals);
      const std::vector<Match> matches =
          resonator.recall(device(), units_with(prototypes, 0.12), signals, {}, control);
      for (std::int64_t p = 0; p < 3; ++p) {
        const auto own = std::span(errors).subspan(p * 37, 37);
        EXPECT_EQ(matches[p].best_error, std::ranges::min(own));
        EXPECT_EQ(matches[p].best_unit, std::ranges::min_element(own) - own.begin());
        EXPECT_EQ(matches[p].fired, std::ranges::count_if(own, [](double error) { return error <= 0.12; }));
      }
    }
  }
}

TEST_P(ShortFilters, PairsGiveTheErrorsOfARecall) {
  for (const std::string unit : {"memory.unit=paper", "memory.unit=filter"}) {
    const Resonator resonator(tent_bank({unit, "memory.mismatch=0.01"}));
    const PointSet units = random_patterns(1, 5, random);
    const PointSet patterns = random_patterns(1, 5, random);
    const double recalled = errors_of(resonator, units, sent(resonator, patterns), 3)[0];
    double paired = NAN;
    resonator.compare(
        device(), units, numbers_from(0, 1), patterns, resonator.make_trials(Purpose::recall, 1, 3), control,
        [&](std::int64_t /*unit*/, std::span<double> errors) { paired = errors[0]; }, 3);
    EXPECT_NEAR(paired, recalled, 1e-9);
    EXPECT_NE(errors_of(resonator, units, sent(resonator, patterns), 2)[0], recalled);
  }
}

TEST_P(ShortFilters, APatternsOwnRivalsAnswerAsTheyDoInTheWholeBank) {
  const Study study = tent_bank({"memory.relative_mismatch=0.02"});
  const Resonator resonator(study);
  const PointSet bank = LatticeBox(study).points({12, 12});
  const std::vector<std::int64_t> own{0, 77};
  const Signals signals = sent(resonator, bank.select(own));
  std::vector<std::int64_t> rivals;
  for (const std::int64_t unit : own) Neighbours({12, 12}, block_size).append(unit, rivals);
  const std::vector<double> errors = errors_of(resonator, bank, signals);
  const std::vector<Match> matches = resonator.recall(device(), units_with(bank.select(rivals), 0), signals,
                                                      {.unit_numbers = rivals}, control);
  for (std::int64_t p = 0; p < 2; ++p) {
    const auto error = [&](std::int64_t unit) { return errors[p * 144 + unit]; };
    EXPECT_EQ(rivals[p * block_size], own[p]);
    EXPECT_EQ(matches[p].best_unit,
              std::ranges::min(std::span(rivals).subspan(p * block_size, block_size), {}, error));
    EXPECT_EQ(matches[p].best_error, error(matches[p].best_unit));
  }
}

TEST_P(Filters, TellPrototypesApartBetterThanThePapersUnitsInAnyKindOfSystem) {
  const std::string memory =
      "\ndrive = [0]\n[memory]\ninputs = ['a']\nsnr_db = 30\nsettle = 8\ntrials = 100\n";
  const std::vector<std::pair<std::string, std::int64_t>> systems{
      {"time = 'discrete'\nequations = \"x' = 1 - a*x^2 + y; y' = 0.3*x\"\nstart = [0, 0]" + memory +
           "low = 1.35\nhigh = 1.4",
       6},
      {"time = 'discrete'\nequations = \"x' = mod(x + y, 1); y' = 0.4*y + a*sin(2*pi*x)\"\nstart = [0.1, "
       "0.3]" +
           memory + "low = 0.3\nhigh = 0.35",
       5},
      {"activation = ['sin', 'tanh', 'gauss', 'sin', 'abs']\nweights = [['a', 1, 0, 0, 0], [1, 0, 0.5, 0, "
       "0], [0.5, 0, 0, 0.4, 0], "
       "[0.7, 0, 0, 0, 0.3], [0.4, 0.2, 0, 0, 0]]\nbias = 0.1" +
           memory + "low = 2.6\nhigh = 2.8",
       5},
      {"time = 'continuous'\nequations = \"x' = 10*(y - x); y' = a*x - y - x*z; z' = x*y - 8*z/3\"\nstart = "
       "[1, 1, 20]" +
           memory + "low = 28\nhigh = 30",
       8}};
  for (const auto& [toml, count] : systems) {
    std::vector<double> misses;
    for (const std::string unit : {"memory.unit=paper", "memory.unit=filter"}) {
      const Study study = parse_study("[network]\n" + toml, "study", {unit});
      const Resonator resonator(study);
      const PointSet bank = LatticeBox(study).points({count});
      std::vector<std::int64_t> own = numbers_from(0, 200);
      for (std::int64_t& row : own) row %= count;
      const std::vector<Match> matches =
          resonator.recall(device(), units_with(bank, 0), sent(resonator, bank.select(own)), {}, control);
      misses.push_back(std::inner_product(
          matches.begin(), matches.end(), own.begin(), 0.0, std::plus(),
          [](const Match& match, std::int64_t row) { return match.best_unit != row ? 1 : 0; }));
    }
    EXPECT_LT(misses[1], 0.7 * misses[0]) << toml;
  }
}

TEST_P(Filters, AMatchingOnesErrorIsAboutTheNoiseAndItsAutomaticToleranceLetsItFire) {
  const Resonator resonator(tent_bank({"memory.unit=filter", "memory.presentation=64"}));
  Units unit = units_with({1, {-0.45, 0.5}}, NAN);
  calibrate(resonator, unit, devices, control);
  const std::vector<Match> matches = resonator.recall(
      device(), unit, sent(resonator, unit.prototypes.select(std::vector<std::int64_t>(3000))), {}, control);
  EXPECT_GE(std::ranges::count(matches, 0, &Match::winner), 2988);
  EXPECT_GT(matches[0].best_error, 0.015);
  EXPECT_LT(unit.tolerances[0], 0.05);
}

TEST(Chips, RelativeMismatchIsAShareOfEachWeight) {
  // From x = (1, 0) and the same signal, a unit's first prediction is its own first weight.
  const Study study = parse_study(
      "[network]\nactivation = 'identity'\nweights = [['w', 0], [0, 0]]\ndrive = [0]\n[memory]\ninputs = "
      "['w']\n"
      "low = 0\nhigh = 9\npresentation = 2\nsettle = 1\nrelative_mismatch = 0.05");
  const Resonator resonator(study);
  const std::unique_ptr<Device> device = open_back_end("portable");
  Control control;
  for (const double weight : {0.1, 8.0}) {
    std::vector<double> errors(4000);
    resonator.recall(*device, units_with({4000, std::vector(4000, weight)}, 0),
                     resonator.play(*device, std::array{0.0, 1.0, weight}, 1), {.errors = errors}, control);
    EXPECT_NEAR(
        std::sqrt(std::inner_product(errors.begin(), errors.end(), errors.begin(), 0.0) / 4000) / weight,
        0.05, 0.002);
  }
}

TEST(Chips, WithConvertersAtBothEndsALatticeOnTheLevelsMatchesExactly) {
  const Study study =
      tent_bank({"memory.bits=4", "memory.noise_std=0", "memory.presentation=200", "memory.settle=150"});
  EXPECT_DOUBLE_EQ(weight_quantum(study), 1 / 7.0);
  const LatticeBox box(study);
  EXPECT_TRUE(box.fits({8, 8}));
  EXPECT_FALSE(box.fits({9, 2}));
  const PointSet bank = box.points({4, 3});
  for (const double value : bank.values) EXPECT_NEAR(7 * value, std::round(7 * value), 1e-12);
  const Resonator resonator(study);
  const std::unique_ptr<Device> device = open_back_end("portable");
  Control control;
  const Signals signals = resonator.transmit(*device, bank, numbers_from(0, 12));
  for (const Match& match : resonator.recall(*device, units_with(bank, 0), signals, {}, control))
    EXPECT_LT(match.best_error, 1e-9);
}

ON_EVERY_BACK_END(Filters);
ON_EVERY_BACK_END_AND_INTERPRETER(ShortFilters);

}  // namespace
}  // namespace weightscape
