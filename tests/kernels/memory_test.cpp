#include <set>

#include "host/map/cells.hpp"
#include "host/memory/bank.hpp"
#include "host/memory/calibration.hpp"
#include "host/memory/storable.hpp"
#include "tests/reference.hpp"
#include "tests/support.hpp"

namespace weightscape {
namespace {

Study memory_study(const NetworkShape& shape, std::mt19937_64& random) {
  Study study = random_study(shape, random);
  MemorySpec& memory = study.memory.emplace();
  memory.inputs = {"p"};
  memory.low = {-1};
  memory.high = {1};
  memory.presentation = 9 + shape.size;
  return study;
}

Study tent_memory(int size, std::mt19937_64& random) {
  Study study = memory_study({size, false, false, {Activation::tent}, 0.4, {0}}, random);
  study.network.gain = study.network.amplitude = Affines(size, {1, {}});
  study.network.start.clear();
  study.memory->snr_db = 30;
  return study;
}

// The definition, step by step. It moves the unit's state.
double plain_error(Study study, double prototype, const std::vector<double>& signal, std::vector<double>& x) {
  study.parameters["p"] = prototype;
  const int drive = study.network.drive[0];
  const int period = study.memory->presentation;
  double sum = 0;
  int count = 0;
  for (int t = 1; t <= period; ++t) {
    x[drive] = signal[t - 1];
    x = reference::step(study, x);
    if (2 * t <= period) continue;
    sum += std::pow(x[drive] - signal[t], 2);
    ++count;
  }
  return std::sqrt(sum / count);
}

std::vector<double> plain_signal(Study study, double pattern, std::vector<double>& x) {
  study.parameters["p"] = pattern;
  std::vector<double> signal{x[study.network.drive[0]]};
  for (int t = 0; t < study.memory->presentation; ++t)
    signal.push_back((x = reference::step(study, x))[study.network.drive[0]]);
  return signal;
}

std::vector<double> start_values(const Study& study) {
  std::vector<double> x;
  for (const Affine& value : study.network.start) x.push_back(value.constant);
  return x;
}

Units units_at(const std::vector<double>& prototypes, double tolerance) {
  return {{std::ssize(prototypes), prototypes}, std::vector(prototypes.size(), tolerance), {}};
}

class Memory : public BackEndTest {
 protected:
  std::vector<Match> present(const Resonator& resonator, const Units& units,
                             const std::vector<double>& patterns, const RecallExtras& extras = {}) {
    const Signals signals =
        resonator.transmit(device(), {std::ssize(patterns), patterns}, numbers_from(0, std::ssize(patterns)));
    return resonator.recall(device(), units, signals, extras, control);
  }

  bool storable(std::string_view toml) {
    const Study study = parse_study(toml);
    const PointSet point{1, {}};
    spectra = CellEngine(study).compute(device(), point, control);
    return StorageTest(study, {}).judge(device(), spectra, point, control)[0] != 0;
  }

  Tile spectra;
};

class ShortMemory : public Memory {};

TEST_P(ShortMemory, ErrorsEqualAPlainImplementation) {
  std::mt19937_64 random(1);
  const std::vector<double> prototypes = evenly_spaced(-1, 1, 5);
  const std::vector<double> patterns{0.5, -0.3};
  for (const int size : {2, 3, 4, 5, 11}) {
    for (int variant = 0; variant < 12; ++variant) {
      SCOPED_TRACE(text("size {}, variant {}", size, variant));
      const Activation kind =
          std::array{Activation::tent, Activation::tanh, Activation::clip}.at(variant / 4);
      Study study =
          memory_study({size, variant % 2 == 1, variant % 4 >= 2, {kind}, 0.6, {variant % size}}, random);
      if (variant % 4 == 0) study.network.gain = study.network.amplitude = Affines(size, {1, {}});
      study.run.single = size == 3 && variant >= 8;
      const double tolerance = study.run.single ? 1e-4 : 1e-10;
      const Resonator resonator(study);
      std::vector<double> errors(10);
      present(resonator, units_at(prototypes, 0), patterns, {.errors = errors});
      const std::vector<Match> quick = present(resonator, units_at(prototypes, 0), patterns);
      for (std::size_t p = 0; p < patterns.size(); ++p) {
        std::vector<double> x = start_values(study);
        const std::vector<double> signal = plain_signal(study, patterns[p], x);
        for (std::size_t unit = 0; unit < prototypes.size(); ++unit) {
          x.assign(size, 0);
          EXPECT_NEAR(errors[p * 5 + unit], plain_error(study, prototypes[unit], signal, x), tolerance);
        }
        EXPECT_EQ(quick[p].best_error, std::ranges::min(std::span(errors).subspan(p * 5, 5)));
      }
      resonator.compare(device(), {1, {prototypes[1]}}, numbers_from(1, 1), {1, {patterns[0]}},
                        resonator.make_trials(Purpose::clusters, 9), control,
                        [&](std::int64_t /*pair*/, std::span<double> found) {
                          EXPECT_EQ(std::ranges::count(found, errors[1]), 9);
                        });
    }
  }
}

TEST_P(ShortMemory, ContinuousPresentationsCarryEveryState) {
  std::mt19937_64 random(2);
  for (const int size : {3, 6}) {
    const Study study = memory_study({size, false, true, {Activation::tanh}, 1.2, {1}}, random);
    const Resonator resonator(study);
    const std::vector<double> patterns{0.5, -0.3, 0.9};
    std::vector<double> sent(size, NAN);
    std::vector<double> carried(2 * size, 0);
    std::vector<double> errors(6);
    const Signals signals = resonator.transmit(device(), {3, patterns}, numbers_from(0, 3), sent);
    resonator.recall(device(), units_at({0.1, 0.9}, 0), signals, {.errors = errors, .carried = carried},
                     control);
    std::vector<double> x = start_values(study);
    std::vector<double> y(size, 0);
    for (int p = 0; p < 3; ++p)
      EXPECT_NEAR(errors[2 * p + 1], plain_error(study, 0.9, plain_signal(study, patterns[p], x), y), 1e-10);
  }
}

TEST_P(Memory, EarlyExitAndArrangementChangeNothing) {
  std::mt19937_64 random(3);
  for (const int size : {2, 3, 4, 5}) {
    for (const bool single : {false, true}) {
      Study study = tent_memory(size, random);
      study.run.single = single;
      study.memory->mismatch = single ? 0.002 : 0;
      const Resonator resonator(study);
      Units units;
      for (int unit = 0; unit < 333; ++unit) {
        units.prototypes.add(std::array{std::round(std::uniform_real_distribution(-100.0, 100.0)(random)) /
                                        100});  // with ties
        units.tolerances.push_back(std::uniform_real_distribution(0.0, 0.08)(random));
      }
      const std::vector<double> patterns = evenly_spaced(-1.5, 1.5, 30);
      std::vector<double> errors(333 * 30);
      present(resonator, units, patterns, {.errors = errors});
      arrange(units, 1000);
      const std::vector<Match> quick = present(resonator, units, patterns);
      for (int p = 0; p < 30; ++p) {
        std::vector<double> row(errors.begin() + 333 * p, errors.begin() + 333 * (p + 1));
        EXPECT_EQ(quick[p].best_unit, std::ranges::min_element(row) - row.begin());
        EXPECT_EQ(quick[p].best_error, std::ranges::min(row));
        for (int unit = 0; unit < 333; ++unit)
          row[unit] = row[unit] <= units.tolerances[unit] ? row[unit] : inf;
        EXPECT_EQ(quick[p].fired, 333 - std::ranges::count(row, inf));
        EXPECT_EQ(quick[p].winner, quick[p].fired == 0 ? -1 : std::ranges::min_element(row) - row.begin());
      }
    }
  }
}

TEST_P(ShortMemory, TheOrderOfUnitsDoesNotChangeTheWinningPrototype) {
  std::mt19937_64 random(4);
  const Resonator resonator(tent_memory(3, random));
  const std::vector<double> prototypes = evenly_spaced(-1, 1, 150);
  std::vector<double> shuffled = prototypes;
  std::ranges::shuffle(shuffled, random);
  const std::vector<double> patterns = evenly_spaced(-0.9, 0.9, 20);
  const std::vector<Match> one = present(resonator, units_at(prototypes, 0.2), patterns);
  const std::vector<Match> other = present(resonator, units_at(shuffled, 0.2), patterns);
  for (int p = 0; p < 20; ++p) EXPECT_EQ(prototypes.at(one[p].winner), shuffled.at(other[p].winner));
}

TEST_P(ShortMemory, NothingWinsForAFarPatternOrInAnEmptyBank) {
  std::mt19937_64 random(5);
  Study study = tent_memory(3, random);
  study.network.activation.assign(3, Activation::identity);
  const Resonator resonator(study);
  const std::vector<Match> far = present(resonator, units_at({0, 0.1}, 0.025), {2, 1e6});
  EXPECT_EQ(far[0].winner, -1);
  EXPECT_EQ(far[0].best_unit, 1);
  EXPECT_EQ(far[1].best_unit, -1);  // the transmitter diverged
  EXPECT_EQ(present(resonator, {}, {0.1})[0].winner, -1);
}

TEST_P(Memory, NoiseHasTheStatedPower) {
  // x_0 is a constant 2, which a unit rebuilds exactly, so its error is the noise.
  const std::string study =
      "network = {activation = 'identity', weights = [[0, 0], ['p', 0]], bias = 2, start = 2}\n"
      "memory = {inputs = ['p'], low = 0, high = 1}";
  for (const auto& [setting, size] : {std::pair("memory.snr_db=20", 0.2), {"memory.noise_std=0.03", 0.03}}) {
    double power = 0;
    for (const Match& match :
         present(Resonator(parse_study(study, "s", {setting})), units_at({0}, 0), std::vector(1000, 0.0))) {
      power += match.best_error * match.best_error / 1000;
    }
    EXPECT_NEAR(std::sqrt(power), size, 0.015 * size);
  }
}

TEST_P(Memory, FlawsHaveTheStatedSizeAndSpareAbsentWeights) {
  // x_0 stays at 1, so a unit's error is how far its first weight is from 0.4.
  const std::string study =
      "network = {activation = 'identity', weights = [['p', 0], [0, 0]], bias = [0.6, 9], start = 1}\n"
      "memory = {inputs = ['p'], low = 0, high = 0.9}";
  std::vector<double> errors(2000);
  present(Resonator(parse_study(study, "s", {"memory.mismatch=0.01"})), units_at(std::vector(2000, 0.4), 0),
          {0.4}, {.errors = errors});
  EXPECT_NEAR(std::sqrt(std::inner_product(errors.begin(), errors.end(), errors.begin(), 0.0) / 2000), 0.01,
              5e-4);
  EXPECT_NEAR(
      present(Resonator(parse_study(study, "s", {"memory.bits=3"})), units_at({0.4}, 0), {0.4})[0].best_error,
      0.1, 1e-12);
}

TEST_P(Memory, ACalibratedUnitFiresForItsPrototype999TimesInAThousand) {
  std::mt19937_64 random(6);
  const Resonator resonator(tent_memory(3, random));
  Units units = units_at({0.3}, NAN);
  calibrate(resonator, units, devices, control);
  const auto silent =
      std::ranges::count(present(resonator, units, std::vector(40000, 0.3)), -1, &Match::winner);
  EXPECT_GT(silent, 4);
  EXPECT_LT(silent, 110);
}

TEST_P(Memory, OnlyChaosThatAReceiverFollowsIsStorable) {
  const auto coupled = [](double c) {
    return text(
        "network = {{form = 'activity', activation = 'square', weights = [[-4, 0], [{}, {}]], linear = [[4, "
        "0], [{}, {}]], start = 0.3, drive = [0]}}",
        -4 * c, 4 * c - 4, 4 * c, 4 - 4 * c);
  };
  EXPECT_TRUE(storable(coupled(0.875)));
  EXPECT_FALSE(storable(coupled(0.25)));
  EXPECT_FALSE(
      storable("network = {activation = 'tent', weights = [[0.95, 0], [0.105, 0.9]], drive = [0]}\nrun.steps "
               "= 300000"));
  EXPECT_EQ(std::get<std::vector<double>>(spectra["conditional"])[0], -inf);
  EXPECT_TRUE(storable(
      "network = {activation = 'tent', weights = [[0.95, 0], [0.3, 0.2]], start = 0.3, drive = [0]}"));
  EXPECT_FALSE(storable(
      "network = {activation = 'tent', weights = [[1, 0], [0.3, 0.2]], start = 0.3, drive = [0]}"));  // collapsed
  // The response contracts, but has two attractors, and the receiver finds the other.
  EXPECT_FALSE(
      storable("network = {activation = ['tent', 'tanh'], weights = [[0.95, 0], [0.01, 3]], bias = [0, 0.3], "
               "start = [0.3, -1], drive = [0]}"));
}

TEST_P(ShortMemory, APairsErrorsDoNotDependOnHowItsTrialsAreDealtOut) {
  struct Narrow : DeviceWrapper {
    using DeviceWrapper::DeviceWrapper;
    [[nodiscard]] LaunchBudget launch_budget() const override { return {1e9, 1 << 20, networks}; }
    std::int64_t networks = 1;
  } narrow(device());
  std::mt19937_64 random(7);
  for (const int size : {3, 6}) {
    Study study = tent_memory(size, random);
    study.memory->mismatch = 0.01;
    const Resonator resonator(study);
    const PointSet points{19, evenly_spaced(-1, 1, 19)};
    const auto errors_with = [&](std::int64_t networks) {
      narrow.networks = networks;
      std::vector<double> found;
      resonator.compare(narrow, points, numbers_from(0, 19), points,
                        resonator.make_trials(Purpose::clusters, 21), control,
                        [&](std::int64_t /*pair*/, std::span<double> errors) {
                          found.insert(found.end(), errors.begin(), errors.end());
                        });
      return found;
    };
    const std::vector<double> together = errors_with(1);
    EXPECT_EQ(std::set(together.begin(), together.end()).size(), 19 * 21);
    for (const int networks : {40, 100, 1000}) EXPECT_EQ(errors_with(networks), together);
  }
}

ON_EVERY_BACK_END(Memory);
ON_EVERY_BACK_END_AND_INTERPRETER(ShortMemory);

}  // namespace
}  // namespace weightscape
