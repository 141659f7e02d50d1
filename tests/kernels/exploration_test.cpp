// Orbits, runs to a target, coexisting attractors, ensembles and receivers, against exact values.

#include "host/job/runner.hpp"
#include "host/map/map.hpp"
#include "host/map/pick.hpp"
#include "tests/support.hpp"

namespace weightscape {
namespace {

constexpr std::string_view logistic = R"(
  network = {form = 'activity', activation = 'square', weights = [['-r']], linear = 'r', start = [0.3]}
  parameters.r = 4)";
constexpr std::string_view bistable = R"(
  network = {activation = 'tanh', weights = [[2]], bias = 'b', start = ['x']}
  parameters = {b = 0.2, x = 0}
  run.steps = 1000)";
constexpr std::string_view henon = R"(
  [network]
  form = 'activity'
  activation = ['square', 'identity']
  weights = [['-a', 0.3], [0, 0]]
  linear = [[0, 0], [1, 0]]
  bias = [1, 0]
  start = ['x', 0]
  [parameters]
  a = 1.4
  x = 0)";
// The response follows the logistic map at r = 4 with a conditional exponent of ln 2 + ln(1 - c).
constexpr std::string_view coupled = R"(
  [network]
  form = 'activity'
  activation = 'square'
  weights = [[-4, 0], ['-4*c', '4*c - 4']]
  linear = [[4, 0], ['4*c', '4 - 4*c']]
  start = [0.3, 0.6]
  drive = [0]
  [parameters]
  c = 0.7)";

std::string axis(const std::string& name, double from, double to, int count) {
  return text("axis=[{{name='{}', from={}, to={}, count={}}}]", name, from, to, count);
}

double mean(std::span<const double> values) {
  return std::reduce(values.begin(), values.end()) / static_cast<double>(values.size());
}

class Exploration : public BackEndTest {
 protected:
  Tile map(std::string_view toml, const Names& settings) { return map(parse_study(toml, "study", settings)); }
  Tile map(const Study& study) { return run_in_memory(map_job(study, control), devices, control); }
  Tile orbit(const Study& study) { return run_in_memory(orbit_job(study, control), devices, control); }
  static const std::vector<double>& reals(const Tile& tile, const char* name) {
    return values_of<double>(tile, name);
  }
  static const std::vector<std::int16_t>& counts(const Tile& tile, const char* name) {
    return values_of<std::int16_t>(tile, name);
  }
};

TEST_P(Exploration, ThePeriodOfTheLogisticMapDoublesWhereItShould) {
  for (std::size_t period = 1; const double r : {3.0, 3.44949, 3.54409}) {
    const Tile found = orbit(parse_study(
        logistic, "study", {axis("r", r - 2e-5, r + 2e-5, 2), "run.transient=1000000", "run.steps=32"}));
    for (std::size_t cell = 0; cell < 2; ++cell) {
      const double* x = &reals(found, "state")[32 * cell];
      const std::size_t wanted = period << cell;
      EXPECT_NEAR(x[0], x[wanted], 1e-8) << r;
      EXPECT_TRUE(wanted == 1 || std::abs(x[0] - x[wanted / 2]) > 1e-4) << r;
    }
    period *= 2;
  }
}

TEST_P(Exploration, EachStateIsTheImageOfTheOneBeforeInTheStudysOrder) {
  std::mt19937_64 random(5);
  for (const int size : {2, 4, 7}) {
    Study study = random_study({.size = size, .spread = 2, .drive = {size - 1}}, random);
    study.run.transient = 0;
    study.run.steps = 1100;
    const NetworkSpec& network = study.network;
    const Tile found = orbit(study);
    const std::vector<double>& x = reals(found, "state");
    const auto value = [&](const Affine& number) {
      return number.constant + (number.terms.empty() ? 0 : study.parameters["p"]);
    };
    for (int t = 0; t < study.run.steps; ++t) {
      for (int i = 0; i < size; ++i) {
        double u = value(network.bias[i]);
        for (int j = 0; t > 0 && j < size; ++j)
          u += value(network.weights[i * size + j]) * x[(t - 1) * size + j];
        const double image = value(network.amplitude[i]) * std::tanh(value(network.gain[i]) * u);
        ASSERT_NEAR(x[t * size + i], t == 0 ? value(start_of(study)[i]) : image, 1e-13) << size << " " << t;
      }
    }
  }
}

TEST_P(Exploration, AnOrbitThatEscapesIsNotANumber) {
  const Tile found = orbit(parse_study(henon, "study", {axis("a", 1.4, 1.75, 2), "run.steps=5"}));
  EXPECT_LT(std::abs(reals(found, "state")[9]), 2);
  EXPECT_TRUE(std::isnan(reals(found, "state")[10]));
}

TEST_P(Exploration, TheBasinsOfABistableNeuronMeetAtItsUnstableFixedPoint) {
  double boundary = 0;
  for (int i = 0; i < 200; ++i) boundary = (std::atanh(boundary) - 0.2) / 2;
  const Tile found = map(bistable, {axis("x", boundary - 9e-9, boundary + 9e-9, 10)});
  EXPECT_EQ(counts(found, "attractor"), (std::vector<std::int16_t>{0, 0, 0, 0, 0, 1, 1, 1, 1, 1}));
  for (const double x : reals(found, "mean_state")) EXPECT_NEAR(x, std::tanh(2 * x + 0.2), 1e-12);
}

TEST_P(Exploration, ABistableNeuronJumpsAtItsFoldsAndHasTwoAttractorsBetweenThem) {
  const double fold = std::sqrt(2) - std::atanh(std::sqrt(0.5));
  const std::vector<double> biases{-1, -fold - 1e-4, -fold + 1e-4, 0.1, fold - 1e-4, fold + 1e-4, 1};
  const std::string values = text("axis=[{{name='b', values=[{}]}}]", joined(biases));
  const Tile both_ways = map(bistable, {values, "run.continuation=b"});
  for (std::size_t cell = 0; cell < biases.size(); ++cell) {
    EXPECT_EQ(reals(both_ways, "mean_state")[2 * cell] > 0, biases[cell] > fold) << cell;
    EXPECT_EQ(reals(both_ways, "mean_state")[2 * cell + 1] > 0, biases[cell] > -fold) << cell;
  }
  for (const char* precision : {"run.precision=double", "run.precision=single"}) {
    EXPECT_EQ(counts(map(bistable, {values, "run.starts=32", precision}), "attractor_count"),
              (std::vector<std::int16_t>{1, 1, 2, 2, 2, 1, 1}));
  }
}

TEST_P(Exploration, ContinuationLeavesACycleThatTurnsUnstable) {
  const Tile found =
      map(logistic, {"axis=[{name='r', values=[2.5, 3.2, 3.5]}]", "run.continuation=r", "run.steps=500"});
  EXPECT_EQ(counts(found, "period"), (std::vector<std::int16_t>{1, 1, 2, 2, 4, 4}));
}

TEST_P(Exploration, OneChaoticAttractorIsCountedOnceAndMirrorImagesTwice) {
  const Tile one = map(henon, {"run.starts=100", "run.start_spread=0.1", "run.steps=2000"});
  EXPECT_EQ(counts(one, "attractor_count")[0], 1);
  EXPECT_EQ(reals(one, "chaotic_share")[0], 1);
  // x' = 2.5 x - x^3 keeps its sign, and is chaotic on either side.
  const Tile two = map("network = {activation = 'cube', weights = [[1]], amplitude = -1, linear = 2.5}",
                       {"run.starts=40", "run.steps=2000"});
  EXPECT_EQ(counts(two, "attractor_count")[0], 2);
  // Two neurons that each alternate do so in step or out of step, with the same means and exponents.
  EXPECT_EQ(counts(map("network = {activation = 'tanh', weights = [[-2, 0], [0, -2]]}",
                       {"run.starts=20", "run.steps=1001"}),
                   "attractor_count")[0],
            2);
}

TEST_P(Exploration, LargeRandomNetworksFollowTheMeanField) {
  const Tile found =
      map("network = {activation = 'tanh', size = 128}\nensemble = {samples = 12, spread = 'g'}",
          {axis("g", 0.8, 2, 2), "run.exponents=1", "run.transient=100", "run.steps=300"});
  const std::span<const double> largest = reals(found, "lyapunov");
  EXPECT_LT(std::ranges::max(largest.first(12)), 0);
  EXPECT_NEAR(mean(largest.first(12)), std::log(0.8), 0.07);
  EXPECT_NEAR(mean(largest.last(12)), 0.155, 0.025);
  EXPECT_EQ(mean(std::span(reals(found, "chaotic_share")).first(12)), 0);
  EXPECT_GT(mean(std::span(reals(found, "chaotic_share")).last(12)), 0.9);
}

TEST_P(Exploration, ANoiselessReceiverLocksAtTheRateOfTheConditionalExponent) {
  const auto locking_within = [&](double threshold) {
    return map(coupled, {"axis=[{name='c', values=[0.3, 0.7, 0.8, 0.9]}]", "receiver.trials=200",
                         text("receiver.threshold={}", threshold), "run.steps=80000"});
  };
  const Tile found = locking_within(1e-13);
  const Tile sooner = locking_within(1e-4);
  EXPECT_EQ(reals(found, "sync_time")[0], inf);
  EXPECT_EQ(reals(found, "predicted_sync_time")[0], inf);
  EXPECT_GT(reals(found, "sync_error")[0], 0.05);
  for (int cell = 1; cell < 4; ++cell) {
    const double rate = -std::log(2 * (0.4 - 0.1 * cell));
    EXPECT_EQ(reals(found, "sync_share")[cell], 1);
    EXPECT_LT(reals(found, "sync_error")[cell], 1e-14);
    EXPECT_NEAR(std::log(1e9) / (reals(found, "sync_time")[cell] - reals(sooner, "sync_time")[cell]), rate,
                0.02 * rate);
    EXPECT_NEAR(reals(found, "sync_time")[cell] / reals(found, "predicted_sync_time")[cell], 1, 0.07);
  }
}

TEST_P(Exploration, NoiseAndMismatchReachALinearReceiverAsTheyShould) {
  // The drive is held at 1, so y' = 0.5 y + x filters white noise, and settles at 2.
  const std::string_view filter =
      "network = {activation = 'identity', weights = [[0, 0], [1, 0.5]], bias = [1, 0], drive = [0]}";
  EXPECT_NEAR(reals(map(filter, {"receiver.noise_std=0.01"}), "sync_error")[0], 0.01 / std::sqrt(0.75), 5e-4);
  const double small = reals(map(filter, {"receiver.mismatch=1e-6"}), "sync_error")[0];
  EXPECT_GT(small, 1e-8);
  EXPECT_NEAR(reals(map(filter, {"receiver.mismatch=1e-5"}), "sync_error")[0] / small, 10, 0.01);
}

TEST_P(Exploration, AReceiverFollowsEachStartAndSampleAsItWouldAlone) {
  const Study study = parse_study(R"(
    network = {activation = 'sin', size = 3, drive = [0]}
    ensemble = {samples = 2, spread = 2}
    receiver = {noise_std = 0.01, mismatch = 0.01}
    run = {transient = 0, steps = 64, starts = 2})");
  const Tile alone = map(pick(study, {{"sample", 1}, {"start", 1}}, {}, control));
  EXPECT_EQ(reals(map(study), "sync_error")[3], reals(alone, "sync_error")[0]);
}

TEST_P(Exploration, ARunToATargetMeetsItAndItsErrorsStillCoverTheTruth) {
  const Tile found =
      map(henon, {axis("x", -0.3, 0.3, 400), "run.steps=512", "run.transient=100", "run.target_error=0.004"});
  int covered = 0;
  for (std::size_t cell = 0; cell < 400; ++cell) {
    const double error = reals(found, "lyapunov_error")[2 * cell];
    EXPECT_LE(error, 0.004);
    EXPECT_EQ(values_of<std::uint8_t>(found, "converged")[cell], 1);
    covered += std::abs(reals(found, "lyapunov")[2 * cell] - 0.41922) < 2 * error ? 1 : 0;
  }
  EXPECT_GE(covered, 368);
}

TEST_P(Exploration, ARunToATargetGivesEachCellWhatItNeedsWithinTheLimit) {
  const Tile found =
      map(henon, {axis("a", 0.2, 2.6, 3), "run.steps=256", "run.target_error=1e-3", "run.max_steps=5000"});
  EXPECT_LT(values_of<std::int64_t>(found, "steps")[0], 5000);
  EXPECT_EQ(values_of<std::int64_t>(found, "steps")[1], 5000);
  EXPECT_EQ(values_of<std::uint8_t>(found, "converged"), (std::vector<std::uint8_t>{1, 0, 0}));
  EXPECT_EQ(values_of<std::uint8_t>(found, "status"), (std::vector<std::uint8_t>{0, 0, 1}));
}

TEST_P(Exploration, FiniteTimeExponentsAreEuclideanAtAnySize) {
  // 0.9 times a rotation has no fluctuations in that norm, and has them in any other.
  for (const int size : {2, 6}) {
    Study study =
        parse_study(text("network = {{activation = 'identity', size = {}}}\nrun = {{steps = 300}}", size));
    for (int i = 0; i < size; i += 2) {
      study.network.weights[i * size + i] =
          study.network.weights[(i + 1) * size + i + 1] = {0.9 * std::cos(1 + i), {}};
      study.network.weights[i * size + i + 1] = {0.9 * std::sin(1 + i), {}};
      study.network.weights[(i + 1) * size + i] = {-0.9 * std::sin(1 + i), {}};
    }
    const Tile found = run_in_memory(spectrum_job(study, control, 3), devices, control);
    ASSERT_EQ(reals(found, "lyapunov_finite_time").size(), 100U * size);
    for (const double exponent : reals(found, "lyapunov_finite_time"))
      ASSERT_NEAR(exponent, std::log(0.9), 1e-10) << size;
  }
  const Tile found = run_in_memory(spectrum_job(parse_study(henon), control, 0), devices, control);
  EXPECT_NEAR(reals(found, "lyapunov_history").back(), reals(found, "lyapunov")[1], 1e-10);
}

TEST_P(Exploration, APickedStudyGivesTheBitsOfItsPlaceInTheMap) {
  const std::string_view base = R"(
    network = {activation = 'sin', weights = [['p', 1, 0], [-2, 0.5, 'q'], [0, 1.5, -1]], start = ['q/3', 0.1, 0.2], drive = [1]}
    axis = [{name = 'p', from = 1, to = 3, count = 3}, {name = 'q', from = 2, to = 0.5, count = 4}]
    run = {steps = 300, transient = 20})";
  struct Case {
    Names settings;
    api::Picks at;
    std::size_t run;
  };
  for (const Case& one :
       std::vector<Case>{{{"ensemble={samples=5, spread='0.1 + p/7'}", "run.starts=3"},
                          {{"p", 2}, {"q", 1}, {"sample", 3}, {"start", 2}},
                          (6 * 5 + 3) * 3 + 2},
                         {{"run.sobol=50", "run.target_error=0.02"}, {{"point", 37}}, 37},
                         {{"run.continuation=q"}, {{"p", 2.1}, {"q", 0.9}, {"direction", -1}}, 6 * 2 + 1},
                         {{"input.weights=0.3", "run.target_error=0.02", "receiver.noise_std=0.01"},
                          {{"p", 3}, {"q", 2}},
                          8}}) {
    const Study study = parse_study(base, "study", one.settings);
    // A continuation's start is worked out on a device of the pick's own.
    const std::string name = devices[0]->name();
    if (!study.run.continuation.empty() && !name.starts_with("cpu")) continue;
    const Tile alone =
        map(to_toml(pick(study, one.at, {name.starts_with("cpu") ? name : "cpu", 1}, control)), {});
    const Tile whole = map(study);
    const auto first = reals(whole, "lyapunov").begin() + static_cast<std::ptrdiff_t>(3 * one.run);
    EXPECT_TRUE(same_bits(reals(alone, "lyapunov"), {first, first + 3})) << one.settings[0];
  }
}

ON_EVERY_BACK_END(Exploration);

}  // namespace
}  // namespace weightscape
