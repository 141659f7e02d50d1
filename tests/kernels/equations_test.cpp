// Maps that are given by equations. "Sprott" is Chaos and Time-Series Analysis (2003), appendix A.

#include "host/bank/resonator.hpp"
#include "host/engine/grid.hpp"
#include "host/formula/parser.hpp"
#include "host/orbit/orbits.hpp"
#include "host/orbit/receiver.hpp"
#include "tests/structured_networks.hpp"
#include "tests/support.hpp"

namespace weightscape {
namespace {

Study map_of(std::string_view equations, std::string_view rest = "", const Names& settings = {}) {
  return parse_study(text("[run]\ntransient = 200\nsteps = 6000\n[network]\ntime = 'discrete'\nequations = "
                          "\"\"\"{}\"\"\"\n{}",
                          equations, rest),
                     "study", settings);
}

PointSet fixed_point_of(const Study& study) {
  return Grid(study, study.used_parameters(), {}).points(std::array{0});
}

using OwnEquations = BackEndTest;

TEST_P(OwnEquations, GiveThePublishedExponents) {
  const std::vector<std::tuple<const char*, const char*, std::vector<double>>> maps{
      {"x' = 20*x*exp(-x)", "0.1", {0.384846}},
      {"x' = 1 - 2*sqrt(abs(x))", "0.5", {0.5}},
      {"p = 0.4 - 6/(1 + x^2 + y^2); x' = 1 + 0.9*(x*cos(p) - y*sin(p)); y' = 0.9*(x*sin(p) + y*cos(p))",
       "0",
       {0.5076, 2 * std::log(0.9) - 0.5076}},
      {"x' = x^2*exp(y - x) + 0.025; y' = 0.89*y - 0.18*x + 0.28", "1", {0.0434, -0.203}},
      {"y' = mod(0.1*y + 8.8*sin(x), 2*pi); x' = mod(x + y', 2*pi)",
       "0.1",
       {1.46995, std::log(0.1) - 1.46995}},
      {"x' = mod(x + y, 1); y' = mod(x + 2*y, 1)", "[0, 0.7071067811865476]", {0.9624236501, -0.9624236501}}};
  for (const auto& [equations, start, expected] : maps) {
    SCOPED_TRACE(equations);
    const Cell cell = spectrum(map_of(equations, text("start = {}", start)));
    ASSERT_EQ(cell.status, Status::ok);
    for (std::size_t k = 0; k < expected.size(); ++k) {
      EXPECT_NEAR(cell.lyapunov[k], expected[k], 3 * cell.error[k] + 1e-9);
      EXPECT_LT(cell.error[k], 0.02);
    }
  }
}

TEST_P(OwnEquations, GiveHenonsSpectraInBothPrecisions) {
  for (const char* precision : {"double", "single"}) {
    const Study study = map_of("x' = 1 - a*x^2 + y; y' = b*x",
                               "start = {x = 0, y = 0}\ndrive = ['y']\n[parameters]\na = 1.4\nb = 0.3",
                               {text("run.precision={}", precision)});
    const Cell cell = spectrum(study);
    EXPECT_NEAR(cell.lyapunov[0], 0.41922, 3 * cell.error[0]);
    EXPECT_NEAR(cell.lyapunov[0] + cell.lyapunov[1], std::log(0.3), 1e-5);
    const std::vector<double> states = OrbitEngine(study).states(device(), fixed_point_of(study), control);
    double growth = 0;
    for (std::size_t e = 0; e < states.size(); e += 2) growth += std::log(std::abs(2.8 * states[e]));
    EXPECT_NEAR(cell.conditional[0], growth / static_cast<double>(study.run.steps), 1e-5);
  }
}

TEST_P(OwnEquations, HaveAnglesThatGoRoundTheCircle) {
  EXPECT_EQ(spectrum(map_of("x' = mod(x + 0.5 - 0.9*sin(2*pi*x)/(2*pi), 1)", "start = 0.1")).period, 2);
  EXPECT_EQ(spectrum(map_of("x' = mod(2*x, 1)", "start = 0.1")).status, Status::collapsed);
  // It approaches 0 from both sides in turn.
  const Study alternating =
      map_of("x' = x - 1.98*sin(x)", "start = 0.1\nmodulo.x = '2*m'\n[parameters]\nm = 3.141592653589793",
             {"run.transient=1200", "run.steps=64"});
  EXPECT_EQ(spectrum(alternating).period, 1);
  // The mean of 0.9 and 0.2 lies between them by the shorter way.
  const Study cycle =
      map_of("x' = mod(1.1 - x, 1); y' = 0.5*y + 1", "start = [0.9, 2]\ndrive = ['y']", {"run.steps=64"});
  const std::vector<Signature> signatures =
      OrbitEngine(cycle).signatures(device(), {1, {}}, {0}, {0, 0}, control);
  EXPECT_NEAR(signatures[0].mean_state()[0], 0.05, 1e-9);
  EXPECT_NEAR(signatures[0].mean_state()[1], 2, 1e-9);
}

TEST_P(OwnEquations, AreNotSpoiltByABranchThatIsNotTaken) {
  const Cell cell = spectrum(map_of("x' = if(x > 0, sqrt(x), 0.5*x)", "start = -1"));
  EXPECT_EQ(cell.status, Status::ok);
  EXPECT_NEAR(cell.lyapunov[0], std::log(0.5), 1e-12);
  EXPECT_EQ(spectrum(map_of("x' = min(3, log(x))", "start = 2")).status, Status::diverged);
}

TEST_P(OwnEquations, KeepASlopeThatUnderflowsInSingle) {
  const Cell cell =
      spectrum(map_of("x' = tanh(60*x)", "start = 1", {"run.precision=single", "run.steps=100"}));
  EXPECT_NEAR(cell.lyapunov[0], std::log(240.0) - 120, 1e-6);
}

TEST_P(OwnEquations, SeeTheTimeAndTheirInput) {
  const Study study = map_of("x' = x/2 + first - 10*second; y' = t*g", R"(start = 0
      [input]
      names = ["first", "second"]
      signal = [[1, 0], [0, 1], [2, 2], [0, 0]]
      scale = "2*g"
      [parameters]
      g = 1.5)",
                             {"run.transient=1", "run.steps=3", "run.precision=single"});
  EXPECT_EQ(OrbitEngine(study).states(device(), fixed_point_of(study), control),
            (std::vector<double>{3, 0, -28.5, 1.5, -68.25, 3}));
  // Across launches, the slope goes round 1/2, 1/4, 1/8.
  const Cell forced = spectrum(map_of("x' = x / 2^(1 + mod(t, 3))", "start = 1"));
  EXPECT_NEAR(forced.lyapunov[0], std::log(0.25), 1e-12);
  EXPECT_EQ(forced.period, 0);
}

// Every primitive, in registers and in memory, with more numbers than a GPU holds in its registers.
TEST_P(OwnEquations, TakeTheSameStepsOnEveryBackEnd) {
  const std::string three = R"(
      x' = mod(a*x + sin(b*y) + atan2(z, c) + erf(x - y), 2*pi)
      y' = tanh(d*x - z) + log(1 + (e*y)^2) / 4 + floor(x)/9 + sqrt(a + b)*tent(z)/9
      z' = if(y < 0.5, exp(-f*z^2), clip(g*y)) + sign(y)*abs(z)^1.5/9 + sinh(y)/cosh(h*x))";
  const std::string numbers =
      "start = 0.3\n[parameters]\na = 1.1\nb = 1.2\nc = 1.3\nd = 0.4\ne = 0.5\nf = 0.6\ng = 0.7\nh = 0.8";
  const std::unique_ptr<Device> best = open_back_end(back_ends().front() == "portable" ? "portable" : "avx2");
  for (const std::string& equations : {three, three + "\nu' = v/2 + x; v' = w/2; w' = sin(u)"}) {
    for (const char* precision : {"double", "single"}) {
      const Study study = map_of(equations, numbers,
                                 {"run.transient=0", "run.steps=12", text("run.precision={}", precision)});
      const PointSet point = fixed_point_of(study);
      const std::vector<double> found = OrbitEngine(study).states(device(), point, control);
      const std::vector<double> expected = OrbitEngine(study).states(*best, point, control);
      const Spectra spectra = SpectrumEngine(study).compute(*best, point, control);
      const double tolerance = GetParam() != "portable" ? 0 : study.run.single ? 1e-3 : 1e-11;
      for (std::size_t e = 0; e < found.size(); ++e) ASSERT_NEAR(found[e], expected[e], tolerance) << e;
      for (int k = 0; const double exponent : spectrum(study).lyapunov)
        EXPECT_NEAR(exponent, spectra.whole.exponents[k++], tolerance);
    }
  }
}

// It is compiled in pieces. Each new value is still made from the old ones.
TEST_P(OwnEquations, MayBeLong) {
  constexpr int terms = 150;
  std::string sum = "0";
  for (int k = 1; k <= terms; ++k) sum += text(" + sin({0}*x + y)/{0}^3", k);
  const Study study = map_of("y' = x; x' = " + sum, "start = [0.3, 0.2]", {"run.transient=0", "run.steps=4"});
  const std::vector<double> states = OrbitEngine(study).states(device(), fixed_point_of(study), control);
  for (std::size_t t = 0; t + 2 < states.size(); t += 2) {
    double next = 0;
    for (int k = 1; k <= terms; ++k) next += std::sin(k * states[t + 1] + states[t]) / (k * k * k);
    EXPECT_EQ(states[t + 2], states[t + 1]);
    EXPECT_NEAR(states[t + 3], next, 1e-13);
  }
}

// The activation as a formula gives the network's own orbit, so all that follows from it must agree.
TEST_P(OwnEquations, AsAnActivationGiveTheMemoryOfItsName) {
  for (const int size : {3, 6}) {
    std::mt19937_64 random(size);
    Study named = random_study({.size = size, .activations = {Activation::tent}, .drive = {1}}, random);
    named.run.transient = named.run.steps = 40;
    named.memory = {.inputs = {"p"},
                    .low = {0},
                    .high = {1},
                    .presentation = 16,
                    .snr_db = 30,
                    .noise_std = {},
                    .lattice = {},
                    .mismatch = 0.01,
                    .bits = 6};
    named.receiver = {.noise_std = 0.01, .mismatch = 0.01, .threshold = 0.1, .trials = 2};
    Study own = named;
    own.network.formulas.assign(
        size, std::make_shared<const Expression>(parse_expression("1 - 2*min(1, abs(u))", {}, "u")));
    const auto measure = [&](const Study& study) {
      const PointSet points{3, {0.1, 0.5, 0.9}};
      const Resonator resonator(study);
      std::vector<double> all = ReceiverTrials(study, {"p"}).measure(device(), points, control).error;
      const Signals signals = resonator.transmit(device(), points, numbers_from(0, 3));
      for (const Match& match : resonator.recall(device(), {points, {0, 0, 0}, {}}, signals, {}, control))
        all.push_back(match.best_error);
      resonator.compare(device(), points, numbers_from(0, 3), points,
                        resonator.make_trials(Purpose::calibration, 2), control,
                        [&](std::int64_t, std::span<double> errors) {
                          all.insert(all.end(), errors.begin(), errors.end());
                        });
      return all;
    };
    EXPECT_EQ(measure(own), measure(named));
  }
}

TEST_P(OwnEquations, MayStandForAnyNumber) {
  constexpr std::string_view network = R"toml(
      parameters = {g = 1.5, theta = 0.3}
      run = {transient = 50, steps = 200}
      [network]
      activation = "identity"
      start = ["sqrt(g)", 0]
      weight_scale = "1 / g^2"
      weights = [["g*cos(theta)", "-g*sin(theta)"], ["g*sin(theta)", "g*cos(theta)"]])toml";
  const Cell cell = spectrum(network);
  EXPECT_NEAR(cell.lyapunov[0], -std::log(1.5), 1e-12);
  EXPECT_NEAR(cell.lyapunov[1], -std::log(1.5), 1e-12);
}

ON_EVERY_BACK_END_AND_INTERPRETER(OwnEquations);

using ManyEquations = BackEndTest;

// Modules, chains, rings and low rank must come out as they do from weights.
TEST_P(ManyEquations, AgreeWithStructuredNetworksAlongTheSameOrbits) {
  const char* survey = std::getenv("WEIGHTSCAPE_SURVEY");
  const Names range = split(survey == nullptr ? "0:80" : survey, ':');
  int compared = 0;
  for (std::uint64_t seed = std::stoull(range[0]); compared < std::stoi(range[1]); ++seed) {
    std::mt19937_64 random(seed);
    auto [study, description] = structured_network(random);
    SCOPED_TRACE(text("seed {}: {}", seed, description));
    const Spectra expected = SpectrumEngine(study).compute(device(), {1, {}}, control);
    for (const Activation kind : study.network.activation) {
      study.network.formulas.push_back(std::make_shared<const Expression>(
          parse_expression(activation_names()[static_cast<int>(kind)] + "(u)", {}, "u")));
    }
    const Spectra found = SpectrumEngine(study).compute(device(), {1, {}}, control);
    // Only one of them may have been computed again in double.
    if (expected.status[0] != Status::ok ||
        (found.last_state != expected.last_state && expected.period[0] == 0))
      continue;
    ++compared;
    for (const auto part : {&Spectra::whole, &Spectra::conditional}) {
      const SpectrumColumns& own = found.*part;
      const SpectrumColumns& other = expected.*part;
      for (int k = 0; k < own.width; ++k) {
        if (own.exponents[k] == other.exponents[k]) continue;
        const double rounding = (study.run.single ? 1e-4 : 1e-8) * (1 + std::abs(own.exponents[k]));
        ASSERT_EQ(own.exponents[k] == -inf, other.exponents[k] == -inf) << joined(own.exponents) << "\n"
                                                                        << joined(other.exponents);
        ASSERT_NEAR(own.exponents[k], other.exponents[k],
                    5 * std::hypot(own.errors[k], other.errors[k]) + rounding + 0.004)
            << k;
      }
    }
  }
}

TEST_P(ManyEquations, GiveEachCellTheSameBitsInAnyCompany) {
  for (const char* more : {"", "; z' = y*z/3 + x; u' = z - u/2; v' = sin(u + v)"}) {
    const Study study = map_of(text("x' = 1 - a*x^2 + y; y' = sqrt(a)*x/4{}", more),
                               "start = 0\n[parameters]\na = 1", {"run.steps=500"});
    const std::vector<double> values = evenly_spaced(0.2, 1.7, 70);
    const std::vector<Cell> cells = sweep(to_toml(study), {}, values);
    for (const int cell : {0, 17, 50, 69})
      EXPECT_TRUE(same_bits(cells[cell], sweep(to_toml(study), {}, {values[cell]})[0]));
  }
}

ON_EVERY_BACK_END(ManyEquations);

}  // namespace
}  // namespace weightscape
