// Networks on which a Lyapunov code can give a confident wrong answer, each with the right one.

#include <set>

#include "host/job/runner.hpp"
#include "host/map/map.hpp"
#include "host/map/survey.hpp"
#include "tests/support.hpp"

namespace weightscape {
namespace {

using std::log;

const std::string single = "run.precision=single";

// Two uncoupled modules. The first contracts for long stretches, though it is the chaotic one.
constexpr std::string_view two_modules = R"(
  [network]
  activation = "sin"
  weights = [
    [-2.559909101836908, 0.7939582509342497, 1.6551172628758193, 0, 0, 0],
    [-0.3245079060029212, 0.2700463707834438, -1.5863151224833614, 0, 0, 0],
    [-3.6087029451102874, 0.6515926412568382, -0.5149424395978771, 0, 0, 0],
    [0, 0, 0, -1.0042922358731134, 1.0533328458556364, 1.8676751514599217],
    [0, 0, 0, -0.4058145289720518, 2.492154056698111, 0.2285901513537557],
    [0, 0, 0, -1.1310359514902109, -1.2866292055428192, 2.7982345608931096],
  ]
  bias = [-0.3, -0.18, -0.06, 0.06, 0.18, 0.3])";

// In exact arithmetic, some stretches of six Jacobians on its orbit multiply to rank 3 or less.
constexpr std::string_view sparse_tents = R"(
  [network]
  form = "activity"
  activation = "tent"
  weights = [
    [-0.0082, -0.3185, 0.7414, 0, 0, -0.0249, -0.811, 0.4812, 0.796, 0, -0.7612, 0],
    [0.3522, 0, -0.6708, 0, 0.1289, 0, 0, 0, 0, -0.0667, 0, 0.5862],
    [0.3091, -0.0489, 0, 0, -0.0166, 0, 0.6722, 0, 0, 0.4957, 0, 0],
    [0, 0, 0, 0, 0.0954, 0, 0.3027, 0, 0, 0, 0, -0.3985],
    [-0.1935, -0.3996, 0, 0, 0, -0.1153, 0, 0, 0, 0, 0, 0],
    [0, 0, 0, 0, 0, -0.094, 0, 0, 0, 0, 0, 0.3907],
    [0, 0, -0.1795, 0, 0.4781, -0.1662, 0, 0, 0, 0, -1.1556, -0.6386],
    [-0.6648, 0, 0, 0, 0, 0, 0, 0, 0.3483, 0.5732, 0, 0],
    [0, -0.4745, 0.28, 0, 0, 0.005, -0.2282, 0, 0, 0, 0, -0.5437],
    [0.255, 0, -0.4479, 0, 0, 0, 0, 1.0761, 0, 0, 0, -1.1806],
    [-0.1704, -0.8333, 0.011, 0, 0, -0.2693, 0, 0.5167, 0, 0.0036, 0, 0],
    [0.2063, -0.0247, 0, 0, 0, 0, 0, 0.972, 0, 0, 0, 0],
  ]
  bias = [0.1269, 0.3024, 0.2378, -0.0821, -0.4244, 0.2687, -0.0097, -0.0079, 0.9226, -0.2597, 0.3251, 0.0482])";

constexpr std::string_view henon = R"(
  [network]
  form = 'activity'
  activation = ['square', 'identity']
  weights = [['-a', 'b'], [0, 0]]
  linear = [[0, 0], [1, 0]]
  bias = [1, 0]
  start = 0
  [parameters]
  a = 1.4
  b = 0.3)";

constexpr std::string_view logistic = R"(
  network = {form = 'activity', activation = 'square', weights = [['-r']], linear = 'r', start = 0.3}
  parameters.r = 4)";

// Each tanh neuron is fed by the one before, and the first by the last if it is a ring.
Study chain(int size, double own, double from_before, bool ring, const Names& settings) {
  Study study = parse_study(text("network = {{activation = 'tanh', size = {}}}", size), "study", settings);
  for (int i = 0; i < size; ++i) {
    study.network.weights[i * size + i].constant = own;
    if (i > 0 || ring) study.network.weights[i * size + (i + size - 1) % size].constant = from_before;
  }
  return study;
}

class HardCases : public BackEndTest {
 protected:
  Tile map(const Study& study) { return run_in_memory(map_job(study, control), devices, control); }
  Regime regime(std::string_view toml, const Names& settings) {
    return Regime{values_of<std::uint8_t>(map(parse_study(toml, "study", settings)), "regime")[0]};
  }
};

TEST_P(HardCases, TheLargestExponentIsFoundInAnyModule) {
  const Cell all = spectrum(two_modules, {single});
  EXPECT_NEAR(all.lyapunov[0], 0.49, 0.03);
  EXPECT_NEAR(spectrum(two_modules, {single, "run.exponents=1"}).lyapunov[0], all.lyapunov[0], 1e-3);
}

// The first neuron lingers near a fold with a slope of about 1, and then saturates.
TEST_P(HardCases, AModuleThatLedInTheTransientDoesNotHideAnother) {
  const std::string_view study = R"(
    network = {activation = 'tanh', weights = [[2, 0], [0, 0.2]], bias = [0.532855, 0], start = [-0.9, 0.1]}
    run.exponents = 1)";
  EXPECT_NEAR(spectrum(study).lyapunov[0], log(0.2), 1e-9);
  // The same where a parameter of 0 is what parts them.
  EXPECT_NEAR(
      sweep(study, {"network.weights=[[2, 'c'], ['c', 0.2]]", "parameters.c=1"}, {0.3, 0})[1].lyapunov[0],
      log(0.2), 1e-9);
}

// The same two neurons, with a loop between them through neurons that stay saturated. An input leaves no
// cycle.
TEST_P(HardCases, NorDoesItWhereOnlySaturationPartsThem) {
  for (const int size : {3, 7}) {
    Study study =
        parse_study(text("network = {{activation = 'clip', size = {}, bias = 9, start = 1}}\n"
                         "input = {{weights = 1, scale = 0}}\nrun.exponents = 1",
                         size));
    NetworkSpec& network = study.network;
    for (const auto& [i, weight, bias, start] : {std::tuple(0, 2.0, -0.467145, -0.9), {1, 0.2, -1.0, 0.1}}) {
      network.activation[i] = Activation::tanh;
      network.weights[i * size + i].constant = weight;
      network.weights[i * size + 2].constant = 1;
      network.bias[i].constant = bias;
      network.start[i].constant = start;
    }
    for (int e = 2 * size; e < size * size; ++e) network.weights[e].constant = 0.5;
    EXPECT_NEAR(spectrum(study).lyapunov[0], log(0.2), 1e-9) << size;
  }
}

TEST_P(HardCases, NoMoreExponentsAreFiniteThanTheRankOfTheJacobians) {
  for (const char* precision : {"run.precision=double", "run.precision=single"}) {
    const Cell cell = spectrum(sparse_tents, {precision});
    EXPECT_GT(cell.lyapunov[0], 0);
    EXPECT_EQ(cell.lyapunov[3], -inf);
    EXPECT_LE(cell.positive_count, 3);
  }
}

TEST_P(HardCases, ATinyDeterminantIsNotTakenForZero) {
  for (const char* precision : {"run.precision=double", "run.precision=single"}) {
    const Cell cell = spectrum(henon, {"parameters.b=1e-15", "parameters.a=0.5", precision});
    EXPECT_NEAR(cell.lyapunov[0] + cell.lyapunov[1], log(1e-15), 1e-9);
    // x' = x / 2 + tanh(10 y) and y' = x rest at 2, where the slope is 40 exp(-40).
    const Cell delayed = spectrum(
        "network = {activation = 'tanh', weights = [[0, 10], [0, 0]], linear = [[0.5, 0], [1, 0]], start = "
        "1}",
        {precision});
    EXPECT_NEAR(delayed.lyapunov[0] + delayed.lyapunov[1], log(40) - 40, 1e-9);
  }
}

TEST_P(HardCases, AChainHasTheExponentsOfItsNeurons) {
  Study study = chain(40, 0, 1, false, {"network.linear=0.99", "network.amplitude=0.01", "input.weights=0"});
  study.input->weights[0] = 1;
  for (const double exponent : spectrum(study).lyapunov) EXPECT_NEAR(exponent, log(0.99), 1e-12);
  EXPECT_EQ(spectrum(chain(40, 0.99, 1, false, {"network.start=0"})).dimension, 0);
  const Cell neutral = spectrum(chain(16, 1, 1, false, {"network.start=0"}));
  EXPECT_EQ(neutral.positive_count, 0);
  EXPECT_EQ(neutral.lyapunov[0], 0);
  EXPECT_EQ(neutral.status, Status::ok);
}

// How long the chaos lasts depends on the start, and on the back end's rounding.
TEST_P(HardCases, ChaosThatDiesDuringTheRunGivesTheExponentsOfItsCycle) {
  const Names at{"network.weights=[[-1.5746835443037974, 0.11898734177215181], [0, 0]]", "parameters={x = 0}",
                 "network.start=['x', 0]"};
  const double exponent = spectrum(henon, {at[0], at[1], at[2], "run.transient=1000000"}).lyapunov[0];
  ASSERT_LT(exponent, 0);
  int settled = 0;
  for (const Cell& cell : sweep(henon, at, evenly_spaced(0, 0.1, 1000))) {
    if (cell.period == 0) continue;
    ++settled;
    EXPECT_EQ(cell.period, 11);
    EXPECT_NEAR(cell.lyapunov[0], exponent, 1e-3);
    EXPECT_EQ(cell.dimension, 0);
  }
  EXPECT_GT(settled, 200);
}

TEST_P(HardCases, RoundingDoesNotDoubleAPeriod) {
  for (const Cell& cell : sweep(logistic, {single}, evenly_spaced(2.99, 2.9999, 100)))
    EXPECT_LE(cell.period, 1);
  EXPECT_LE(spectrum(logistic, {single, "parameters.r=2.999"}).period, 1);
  EXPECT_EQ(spectrum(logistic, {single, "parameters.r=3.005"}).period, 2);
}

// In the chaotic sea of this area-preserving map, an orbit sticks to islands for long times.
TEST_P(HardCases, CellsThatHaveConvergedAgreeThoughOrbitsStick) {
  const Tile found = map(parse_study(R"(
    network = {form = 'activity', activation = 'sin', weights = [[-1, 0], [0, 0]], linear = [[0, -1], [1, 0]], start = ['x', 3]}
    axis = [{name = 'x', from = -1e-9, to = 1e-9, count = 128}]
    run.target_error = 0.005)"));
  std::vector<double> values;
  double errors = 0;
  for (std::size_t cell = 0; cell < 128; ++cell) {
    if (values_of<std::uint8_t>(found, "converged")[cell] == 0) continue;
    values.push_back(values_of<double>(found, "lyapunov")[2 * cell]);
    errors += std::pow(values_of<double>(found, "lyapunov_error")[2 * cell], 2);
  }
  ASSERT_GT(values.size(), 10);
  const double mean = std::reduce(values.begin(), values.end()) / static_cast<double>(values.size());
  double squares = 0;
  for (const double value : values) squares += (value - mean) * (value - mean);
  EXPECT_LE(std::sqrt(squares / errors), 2);
}

// The signs of the start go round the ring for ever, so the attractors are the necklaces of two colours.
TEST_P(HardCases, CyclesThatAreMirrorImagesAreToldApart) {
  for (const int size : {6, 8, 10}) {
    for (const char* precision : {"run.precision=double", "run.precision=single"}) {
      const Study study =
          chain(size, 0, 2, true, {"run.starts=600", "run.transient=100", "run.steps=100", precision});
      std::set<std::vector<bool>> necklaces;
      for (int number = 0; number < study.run.starts; ++number) {
        std::vector<bool> signs;
        for (const Affine& entry : start_number(study, number)) signs.push_back(entry.constant > 0);
        std::vector<bool> least = signs;
        for (int turn = 0; turn < size; ++turn) {
          std::rotate(signs.begin(), signs.begin() + 1, signs.end());
          least = std::min(least, signs);
        }
        necklaces.insert(least);
      }
      EXPECT_EQ(values_of<std::int16_t>(map(study), "attractor_count")[0], necklaces.size()) << size;
    }
  }
}

TEST_P(HardCases, RegimesAreStableMarginalOrChaotic) {
  const std::string_view turning = "network = {activation = 'tanh', weights = [[0.9, -0.7], [0.7, 0.9]]}";
  for (const char* exponents : {"run.exponents=1", "run.exponents=2"}) {
    EXPECT_EQ(regime(henon, {exponents}), Regime::chaotic);
    EXPECT_EQ(regime(henon, {exponents, "parameters.a=0.9"}), Regime::stable);
    EXPECT_EQ(regime(henon, {exponents, "run.steps=10"}), Regime::marginal);
    EXPECT_EQ(regime(henon, {exponents, "parameters.a=3"}), Regime::missing);
    EXPECT_EQ(regime(turning, {exponents}), Regime::marginal);
  }
  EXPECT_EQ(regime(logistic, {"parameters.r=3"}), Regime::marginal);
  EXPECT_EQ(regime("network = {activation = 'tent', weights = [[1]], start = 0.3}", {}), Regime::missing);
}

ON_EVERY_BACK_END(HardCases);

}  // namespace
}  // namespace weightscape
