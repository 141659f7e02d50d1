// Published and exact values, and inputs on which tools of this kind go wrong.
// "Sprott" is Chaos and Time-Series Analysis (2003), appendix A.

#include "tests/support.hpp"

namespace weightscape {
namespace {

using std::log;

constexpr double chaotic = 2e-3;
constexpr double exact = 1e-9;
const std::string long_run = "run.steps=1000000";
const std::string single = "run.precision=single";

constexpr std::string_view henon = R"(
  [network]
  form = "activity"
  activation = ["square", "identity"]
  weights = [["-a", "b"], [0, 0]]
  linear = [[0, 0], [1, 0]]
  bias = [1, 0]
  start = [0.1, 0.1]
  [parameters]
  a = 1.4
  b = 0.3
)";

constexpr std::string_view logistic = R"(
  network = {form = "activity", activation = "square", weights = [["-r"]], linear = "r", start = 0.3}
  parameters.r = 4
)";

std::string rate_network(std::string_view activation, std::string_view weights, std::string_view start) {
  return text("network = {{activation = '{}', weights = {}, start = {}}}", activation, weights, start);
}

// Each case runs as it is, and beside idle neurons, which take it to the kernels for five neurons and for
// large networks.
class KnownSpectra : public BackEndTest {
 protected:
  void for_each_kernel(std::string_view toml, const Names& settings,
                       const std::function<void(const Cell&)>& check) {
    Study study = parse_study(toml, "study", settings);
    check(spectrum(study));

    NetworkSpec& network = study.network;
    for (const int size : {std::max(network.size, wide_size), network.size + wide_size}) {
      SCOPED_TRACE(text("padded to {} neurons", size));
      const int n = std::exchange(network.size, size);
      for (Affines* matrix : {&network.weights, &network.linear}) {
        for (int row = n; row > 0; --row)
          matrix->insert(matrix->begin() + std::ptrdiff_t{row} * n, size - n, Affine{});
        matrix->resize(static_cast<std::size_t>(size) * size);
      }
      for (Affines* vector : {&network.bias, &network.gain, &network.amplitude, &network.start})
        vector->resize(size);
      network.activation.resize(size, Activation::identity);
      check(spectrum(study));
    }
  }
};

TEST_P(KnownSpectra, Henon) {
  for_each_kernel(henon, {long_run}, [](const Cell& cell) {
    EXPECT_NEAR(cell.lyapunov[0], 0.41922, chaotic);  // Sprott
    EXPECT_NEAR(cell.lyapunov[1], -1.62319, chaotic);
    EXPECT_NEAR(cell.lyapunov[0] + cell.lyapunov[1], log(0.3), exact);
    EXPECT_NEAR(cell.dimension, 1.258, chaotic);
    EXPECT_EQ(cell.entropy, cell.lyapunov[0]);
    EXPECT_EQ(cell.positive_count, 1);
    EXPECT_EQ(cell.period, 0);
    EXPECT_EQ(cell.status, Status::ok);
  });
}

TEST_P(KnownSpectra, Lozi) {
  for_each_kernel(
      henon, {long_run, "network.activation=['abs', 'identity']", "parameters.a=1.7", "parameters.b=0.5"},
      [](const Cell& cell) {
        EXPECT_NEAR(cell.lyapunov[0], 0.47023, chaotic);  // Sprott
        EXPECT_NEAR(cell.lyapunov[0] + cell.lyapunov[1], log(0.5), exact);
      });
}

TEST_P(KnownSpectra, SineMap) {
  EXPECT_NEAR(spectrum(rate_network("sin", "[[3.141592653589793]]", "0.1"), {long_run}).lyapunov[0], 0.689067,
              chaotic);  // Sprott
}

TEST_P(KnownSpectra, LogisticMapAtFour) {
  EXPECT_NEAR(spectrum(logistic, {long_run}).lyapunov[0], log(2), chaotic);
}

TEST_P(KnownSpectra, LogisticCycles) {
  // The values in the manual of pynamicalsys.
  for (const auto& known :
       {std::tuple(2.6, -0.5108256238, 1), {3.1, -0.2638163710, 2}, {3.5, -0.8725073458, 4}}) {
    for_each_kernel(logistic, {text("parameters.r={}", std::get<0>(known))}, [&](const Cell& cell) {
      EXPECT_NEAR(cell.lyapunov[0], std::get<1>(known), exact);
      EXPECT_EQ(cell.period, std::get<2>(known));
      EXPECT_EQ(cell.status, Status::ok);
      EXPECT_EQ(cell.dimension, 0);
    });
  }
}

TEST_P(KnownSpectra, ASlowAlternatingApproachIsNotPeriodTwo) {
  for (const Cell& cell : sweep(logistic, {}, evenly_spaced(2.99, 2.9999, 100))) EXPECT_LE(cell.period, 1);
}

TEST_P(KnownSpectra, HyperchaoticHenon) {
  constexpr std::string_view study = R"(
    [network]
    form = "activity"
    activation = "square"
    weights = [[0, -1, 0], [0, 0, 0], [0, 0, 0]]
    linear = [[0, 0, -0.1], [1, 0, 0], [0, 1, 0]]
    bias = [1.76, 0, 0]
    start = 0.1
  )";
  for_each_kernel(study, {long_run}, [](const Cell& cell) {
    EXPECT_NEAR(cell.lyapunov[0], 0.225, chaotic);
    EXPECT_NEAR(cell.lyapunov[1], 0.188, chaotic);
    EXPECT_NEAR(cell.lyapunov[2], -2.715, chaotic);
    EXPECT_NEAR(cell.lyapunov[0] + cell.lyapunov[1] + cell.lyapunov[2], log(0.1), exact);
    EXPECT_EQ(cell.positive_count, 2);
  });
}

TEST_P(KnownSpectra, DrivenHenon) {
  for_each_kernel(henon, {"network.drive=[0]"}, [](const Cell& cell) {
    EXPECT_EQ(cell.conditional[0], -inf);
    EXPECT_EQ(cell.conditional_error[0], 0);
  });
  for_each_kernel(henon, {long_run, "network.drive=[1]"},
                  [](const Cell& cell) { EXPECT_NEAR(cell.conditional[0], 0.406, chaotic); });
}

TEST_P(KnownSpectra, CoupledLogisticMaps) {
  constexpr std::string_view study = R"(
    [network]
    form = "activity"
    activation = "square"
    weights = [[-4, 0], ["-4*c", "4*c - 4"]]
    linear = [[4, 0], ["4*c", "4 - 4*c"]]
    start = [0.3, 0.6]
    drive = [0]
    [parameters]
    c = 0.7
  )";
  for_each_kernel(study, {long_run},
                  [](const Cell& cell) { EXPECT_NEAR(cell.conditional[0], log(2) + log(0.3), chaotic); });
}

TEST_P(KnownSpectra, DivergedCellsLeaveTheirNeighboursAlone) {
  const std::vector<double> rates = evenly_spaced(3.9, 4.1, 40);
  const std::vector<Cell> cells = sweep(logistic, {}, rates);
  for (std::size_t i = 0; i < rates.size(); ++i) {
    EXPECT_EQ(cells[i].status, rates[i] > 4 ? Status::diverged : Status::ok);
    EXPECT_TRUE(same_bits(cells[i], sweep(logistic, {}, {rates[i]})[0]));
  }
}

TEST_P(KnownSpectra, AnEscapingOrbitGivesNoNumber) {
  for_each_kernel(henon, {"parameters.a=1.75", "network.start=0"}, [](const Cell& cell) {
    EXPECT_EQ(cell.status, Status::diverged);
    EXPECT_TRUE(std::isnan(cell.lyapunov[0]) && std::isnan(cell.error[1]) && std::isnan(cell.dimension));
    EXPECT_EQ(cell.positive_count, missing_count);
  });
}

TEST_P(KnownSpectra, LinearMapsAreExactAtAnyLength) {
  for_each_kernel(rate_network("identity", "[[0.9]]", "1"), {"run.steps=7"},
                  [](const Cell& cell) { EXPECT_NEAR(cell.lyapunov[0], log(0.9), exact); });
  for_each_kernel(rate_network("identity", "[[0.5]]", "1"), {"run.steps=100000"},
                  [](const Cell& cell) { EXPECT_NEAR(cell.lyapunov[0], log(0.5), exact); });
  for_each_kernel(rate_network("identity", "[[0.5, 100], [0, 0.25]]", "1"),
                  {"run.transient=100", "run.steps=10"}, [](const Cell& cell) {
                    EXPECT_NEAR(cell.lyapunov[0], log(0.5), exact);
                    EXPECT_NEAR(cell.lyapunov[1], log(0.25), exact);
                  });
  for_each_kernel(rate_network("identity", "[[0.54, -0.72], [0.72, 0.54]]", "1"), {"run.steps=11"},
                  [](const Cell& cell) {
                    EXPECT_NEAR(cell.lyapunov[0], log(0.9), exact);
                    EXPECT_NEAR(cell.lyapunov[1], log(0.9), exact);
                  });
}

TEST_P(KnownSpectra, TheLargestExponentAloneIsTheLargest) {
  for_each_kernel(rate_network("identity", "[[0.5, 0], [0, 0.9]]", "1"), {"run.exponents=1"},
                  [](const Cell& cell) {
                    ASSERT_EQ(cell.lyapunov.size(), 1);
                    EXPECT_NEAR(cell.lyapunov[0], log(0.9), exact);
                    EXPECT_EQ(cell.positive_count, 0);
                  });
}

TEST_P(KnownSpectra, WhatTheLargestExponentsDoNotSettleIsMissing) {
  for_each_kernel(henon, {"run.exponents=1"}, [](const Cell& cell) {
    EXPECT_EQ(cell.positive_count, missing_count);
    EXPECT_TRUE(std::isnan(cell.dimension) && std::isnan(cell.entropy));
  });
}

TEST_P(KnownSpectra, ASingularJacobianGivesMinusInfinity) {
  for_each_kernel(henon, {"parameters.b=0"}, [](const Cell& cell) {
    EXPECT_NEAR(cell.lyapunov[0], 0, 0.05);
    EXPECT_EQ(cell.lyapunov[1], -inf);
    EXPECT_EQ(cell.error[1], 0);
  });
  // Two neurons with the same single input: singular by structure, though no row or column is zero.
  for_each_kernel(rate_network("tanh", "[[0, 0.3, 0.7], [0.37, 0, 0], [0.91, 0, 0]]", "0.1"), {},
                  [](const Cell& cell) {
                    EXPECT_NEAR(cell.lyapunov[0] + cell.lyapunov[1], log(0.3 * 0.37 + 0.7 * 0.91), exact);
                    EXPECT_EQ(cell.lyapunov[2], -inf);
                  });
}

TEST_P(KnownSpectra, SaturationKeepsItsTinySlope) {
  for (const std::string& precision : {single, std::string("run.precision=double")}) {
    for (const double gain : {30.0, 100.0, 1000.0}) {
      for_each_kernel(rate_network("tanh", text("[[{}]]", gain), "0.5"), {precision}, [&](const Cell& cell) {
        EXPECT_NEAR(cell.lyapunov[0], log(4 * gain) - 2 * gain, gain * (precision == single ? 1e-6 : 1e-12));
      });
    }
    // Only one neuron saturates, and its slope is shared by both exponents.
    for_each_kernel(rate_network("tanh", "[[0, 600], [1, 0]]", "0.5"), {precision}, [](const Cell& cell) {
      const double y = std::tanh(1);
      EXPECT_NEAR(cell.lyapunov[0] + cell.lyapunov[1], log(2400 * (1 - y * y)) - 1200 * y, 1e-3);
      EXPECT_NEAR(cell.lyapunov[0], cell.lyapunov[1], 1e-3);
    });
  }
}

TEST_P(KnownSpectra, AZeroSlopeInTheTransientIsForgotten) {
  for_each_kernel(rate_network("tent", "[[0.9]]", "5"), {},
                  [](const Cell& cell) { EXPECT_NEAR(cell.lyapunov[0], log(1.8), exact); });
  for (const char* exponents : {"run.exponents=1", "run.exponents=2"}) {
    for_each_kernel(rate_network("tent", "[[0.9, 0], [0, 0.8]]", "[7, 0.1]"), {exponents},
                    [](const Cell& cell) {
                      for (std::size_t k = 0; k < cell.lyapunov.size(); ++k)
                        EXPECT_NEAR(cell.lyapunov[k], log(k == 0 ? 1.8 : 1.6), exact);
                    });
  }
  for_each_kernel(logistic, {"parameters.r=3.7", "network.start=0.5"},
                  [](const Cell& cell) { EXPECT_NEAR(cell.lyapunov[0], 0.354, 0.02); });
}

TEST_P(KnownSpectra, ASlowSubsystemOutlivesAFastOneThatSaturates) {
  // The second neuron is stable and feeds the first, which leads for thousands of steps and then saturates.
  constexpr std::string_view study = R"(
    network = {activation = ["tent", "identity"], weights = [[0.9, 1], [0, 0.999]], bias = [0, 0.0002], start = [0.1, 0]}
  )";
  for (const char* exponents : {"run.exponents=1", "run.exponents=2"}) {
    for_each_kernel(study, {exponents, single, "run.transient=100"},
                    [](const Cell& cell) { EXPECT_NEAR(cell.lyapunov[0], log(0.999), 2e-3); });
  }
}

TEST_P(KnownSpectra, RoundingOnToAnUnstablePointIsACollapse) {
  for_each_kernel(rate_network("tent", "[[1]]", "0.3"), {}, [](const Cell& cell) {
    EXPECT_EQ(cell.status, Status::collapsed);
    EXPECT_NEAR(cell.lyapunov[0], log(2), exact);
  });
}

TEST_P(KnownSpectra, SinglePrecisionCyclesAreFlaggedAndNotTrusted) {
  const std::vector<double> rates = evenly_spaced(3.7, 3.99, 24);
  const std::vector<Cell> truth = sweep(logistic, {"run.steps=100000"}, rates);
  const std::vector<Cell> cells = sweep(logistic, {long_run, single}, rates);
  EXPECT_GT(std::ranges::count(cells, Status::collapsed, &Cell::status), 18);
  for (std::size_t i = 0; i < rates.size(); ++i) {
    if (cells[i].status == Status::collapsed) continue;
    EXPECT_NEAR(cells[i].lyapunov[0], truth[i].lyapunov[0], 0.01) << rates[i];
  }
}

TEST_P(KnownSpectra, AZeroExponentIsNeverCounted) {
  for (const int steps : {1, 2, 3, 10, 33, 100, 1000, 100000}) {
    for (const char* weights :
         {"[[1, 1], [0, 1]]", "[[1, 1, 0], [0, 1, 1], [0, 0, 1]]", "[[0.6, -8], [0.08, 0.6]]"}) {
      for (const char* transient : {"run.transient=0", "run.transient=1000"}) {
        for_each_kernel(rate_network("identity", weights, "0.1"), {text("run.steps={}", steps), transient},
                        [&](const Cell& cell) {
                          EXPECT_EQ(cell.positive_count, 0) << weights << " " << steps;
                          EXPECT_EQ(cell.status, Status::ok);
                        });
      }
    }
  }
}

TEST_P(KnownSpectra, WeakChaosIsCounted) {
  for_each_kernel(logistic, {"parameters.r=3.58", "run.steps=2000"},
                  [](const Cell& cell) { EXPECT_EQ(cell.positive_count, 1); });
}

TEST_P(KnownSpectra, TwoErrorsCoverTheTruthNineteenTimesInTwenty) {
  const Names settings{"network.weights=[[-1.4, 0.3], [0, 0]]", "parameters={x = 0}",
                       "network.start=['x', 0]"};
  int covered = 0;
  for (const Cell& cell : sweep(henon, settings, evenly_spaced(-0.5, 0.5, 200))) {
    covered += std::abs(cell.lyapunov[0] - 0.41922) <= 2 * cell.error[0] ? 1 : 0;
  }
  EXPECT_GE(covered, 180);
  EXPECT_LE(covered, 198);
}

TEST_P(KnownSpectra, AFrozenDriveLeavesAnAutonomousResponse) {
  // With x held at s, the response is y' = tanh(0.5 y + s), and only s = 0 leaves its slope at 0.5.
  const SpectrumEngine engine(
      parse_study(rate_network("tanh", "[[2, -3], [1, 0.5]]", "0.1"), "study", {"network.drive=[0]"}));
  EXPECT_NEAR(engine.compute_frozen(device(), {1, {}}, 0, control).exponents[0], log(0.5), exact);
  double y = 0;
  for (int t = 0; t < 100; ++t) y = std::tanh(0.5 * y + 1);
  EXPECT_NEAR(engine.compute_frozen(device(), {1, {}}, 1, control).exponents[0], log(0.5 * (1 - y * y)),
              exact);
}

TEST_P(KnownSpectra, InputGivesTheEchoStateProperty) {
  // E[ln sech^2(3u)] for uniform u is -3 + ln 4 - pi^2 / 36, but for terms in exp(-6).
  const std::string study =
      rate_network("tanh", "[[0.001]]", "0") + "\ninput = {weights = [1], signal = 'uniform', scale = 3}";
  const Cell cell = spectrum(study, {long_run});
  EXPECT_NEAR(cell.lyapunov[0], log(0.001) - 3 + log(4) - M_PI * M_PI / 36, 0.01);
  EXPECT_EQ(cell.period, 0);
}

ON_EVERY_BACK_END(KnownSpectra);

}  // namespace
}  // namespace weightscape
