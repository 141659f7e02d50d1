// Seeded random networks, against an independent QR and against themselves among other cells.

#include "host/device/self_check.hpp"
#include "host/orbit/orbits.hpp"
#include "tests/exact_reference.hpp"
#include "tests/reference.hpp"
#include "tests/support.hpp"

namespace weightscape {
namespace {

using RandomNetworks = BackEndTest;

void expect_agreement(const std::vector<double>& found, const std::vector<double>& expected,
                      double tolerance) {
  for (std::size_t k = 0; k < found.size(); ++k)
    EXPECT_NEAR(found[k], expected[k], tolerance) << "exponent " << k;
}

// QR gives rounding noise where the answer is -inf, so exact arithmetic says how many are.
void expect_agreement(const std::vector<double>& found, const std::vector<double>& expected,
                      std::size_t finite, double tolerance) {
  expect_agreement({found.begin(), found.begin() + static_cast<std::ptrdiff_t>(finite)}, expected, tolerance);
  for (std::size_t k = finite; k < found.size(); ++k) EXPECT_EQ(found[k], -inf) << "exponent " << k;
}

// Calls check with every form, with and without a linear part, for each activation and a mixture.
void for_each_shape(int size, const std::function<void(NetworkShape)>& check) {
  for (int variant = 0; variant < 4; ++variant) {
    for (std::size_t kind = 0; kind <= activation_names().size(); ++kind) {
      NetworkShape shape{size, variant % 2 == 1, variant >= 2, {static_cast<Activation>(kind)}};
      if (kind == activation_names().size())
        shape.activations = {Activation::sin, Activation::tanh, Activation::abs};
      if (shape.activations[0] == Activation::square || shape.activations[0] == Activation::cube)
        shape.spread = 0.3;
      if (size > 1) shape.drive = {static_cast<int>(kind) % size};
      SCOPED_TRACE(text("size {}, variant {}, activation {}", size, variant, kind));
      check(shape);
    }
  }
}

TEST_P(RandomNetworks, ShortRunsEqualQr) {
  std::mt19937_64 random(3);
  int compared = 0;
  for (const int size : {1, 2, 3, 4, 5, 6, 7, 8, 13, 33}) {
    for_each_shape(size, [&](const NetworkShape& shape) {
      Study study = random_study(shape, random);
      study.run.transient = 0;
      study.run.steps = 6;
      const reference::Exponents expected = reference::spectra(study);
      const Cell cell = spectrum(study);
      if (cell.status == Status::diverged) return;
      ++compared;
      const std::vector<double> states =
          OrbitEngine(study).states(device(), {1, {study.parameters["p"]}}, control);
      std::vector<int> neurons(size);
      std::iota(neurons.begin(), neurons.end(), 0);
      expect_agreement(cell.lyapunov, expected.whole, reference::exact_rank(study, states, neurons), 1e-7);
      if (size > 1) {
        std::erase(neurons, shape.drive[0]);
        expect_agreement(cell.conditional, expected.conditional,
                         reference::exact_rank(study, states, neurons), 1e-7);
      }
      study.run.single = true;
      study.run.exponents = (size + 1) / 2;
      if (cell.lyapunov.back() > -inf && size <= 8) {
        // Over a few steps the first columns need not grow fastest, so their exponents are among the others.
        for (const double exponent : spectrum(study).lyapunov) {
          EXPECT_TRUE(std::ranges::any_of(expected.whole, [&](double other) {
            return std::abs(other - exponent) < 2e-3;
          })) << exponent;
        }
      }
    });
  }
  EXPECT_GT(compared, 460);
}

TEST_P(RandomNetworks, LongDrivenRunsEqualQr) {
  // A shared input keeps a stable network's two orbits together, so long runs can be compared closely.
  std::mt19937_64 random(4);
  for (const int size : {2, 3, 4, 5, 9}) {
    for (int variant = 0; variant < 8; ++variant) {
      SCOPED_TRACE(text("size {}, variant {}", size, variant));
      NetworkShape shape{
          size, variant % 2 == 1, variant % 4 >= 2, {Activation::tanh, Activation::logistic}, 0.7, {1}};
      if (size > 2 && variant >= 4) shape.drive = {0, size - 1};
      Study study = random_study(shape, random);
      study.run.transient = 3000;
      study.run.steps = 2000;
      InputSpec& input =
          study.input.emplace(InputSpec{2, {}, InputSpec::Signal::samples, {}, {0.5, {{"p", 1}}}});
      for (int i = 0; i < 2 * size; ++i) input.weights.push_back(std::normal_distribution()(random));
      for (int i = 0; i < 2 * 5000; ++i) input.samples.push_back(std::normal_distribution()(random));
      const reference::Exponents expected = reference::spectra(study);
      const Cell cell = spectrum(study);
      // With two drive neurons the first frames differ, and close exponents forget theirs slowly.
      expect_agreement(cell.lyapunov, expected.whole, 1e-8);
      expect_agreement(cell.conditional, expected.conditional, shape.drive.size() == 1 ? 1e-8 : 1e-3);
      study.run.single = true;
      expect_agreement(spectrum(study).lyapunov, expected.whole, 1e-3);
    }
  }
}

TEST_P(RandomNetworks, ChaoticRunsAgreeWithQrWithinTheirErrors) {
  std::mt19937_64 random(5);
  for (const int size : {2, 3, 4, 5, 6, 16}) {
    Study study = random_study({size, false, size % 2 == 0, {Activation::sin}, 30, {0}}, random);
    const reference::Exponents expected = reference::spectra(study);
    for (const bool single : {false, true}) {
      study.run.single = single;
      const Cell cell = spectrum(study);
      EXPECT_GT(cell.positive_count, 0);
      // Growth varies by about a nat a step, so an error of 10,000 steps is about 0.01.
      const auto tolerance = [](double error) { return std::min(6 * error, 0.08); };
      for (int k = 0; k < size; ++k)
        EXPECT_NEAR(cell.lyapunov[k], expected.whole[k], tolerance(cell.error[k])) << size;
      for (int k = 0; k + 1 < size; ++k)
        EXPECT_NEAR(cell.conditional[k], expected.conditional[k], tolerance(cell.conditional_error[k]))
            << size;
    }
  }
}

TEST_P(RandomNetworks, TheLargestNetworkEqualsQr) {
  std::mt19937_64 random(6);
  Study study = random_study({most_neurons, false, false, {Activation::tanh}, 1.5, {7}}, random);
  study.run.transient = 0;
  study.run.steps = 2;
  const reference::Exponents expected = reference::spectra(study);
  const Cell cell = spectrum(study);
  expect_agreement(cell.lyapunov, expected.whole, 1e-6);
  expect_agreement(cell.conditional, expected.conditional, 1e-6);
}

TEST_P(RandomNetworks, ACellAloneEqualsItselfAmongOthers) {
  std::mt19937_64 random(7);
  for (const int size : {1, 2, 3, 4, 5, 9}) {
    for_each_shape(size, [&](NetworkShape shape) {
      shape.spread *= 2.5;
      Study study = random_study(shape, random);
      study.run.transient = 20;
      study.run.steps = 50;
      study.run.single = random() % 2 == 0;
      // Neighbours that saturate or diverge.
      std::vector<double> values = evenly_spaced(-2, 2, 33);
      values.insert(values.end(), {500, -1e4, 1e20, -60});
      std::ranges::shuffle(values, random);
      const SpectrumEngine engine(study);
      const Spectra together = engine.compute(device(), {std::ssize(values), values}, control);
      for (int i = 0; i < std::ssize(values); i += 3) {
        const Cell alone = cell_of(engine.compute(device(), {1, {values[i]}}, control), 0);
        ASSERT_TRUE(same_bits(alone, cell_of(together, i))) << values[i];
        ASSERT_EQ(std::ranges::any_of(alone.lyapunov, [](double x) { return std::isnan(x); }),
                  alone.status == Status::diverged);
      }
    });
  }
}

TEST_P(RandomNetworks, LaunchesMayEndAnywhere) {
  // So many cells make a launch shorter than the run, while one cell alone takes a single launch.
  std::mt19937_64 random(8);
  for (const int size : {3, 5, 6}) {
    Study study = random_study({size, false, false, {Activation::sin}, 4, {0}}, random);
    study.run.steps = 30000;
    const SpectrumEngine engine(study);
    const std::vector<double> values = evenly_spaced(0, 1, 100);
    const Spectra together = engine.compute(device(), {100, values}, control);
    EXPECT_TRUE(
        same_bits(cell_of(engine.compute(device(), {1, {values[17]}}, control), 0), cell_of(together, 17)));
  }
}

TEST_P(RandomNetworks, TheSelfCheckPasses) { EXPECT_NO_THROW(self_check(device())); }

ON_EVERY_BACK_END(RandomNetworks);

TEST(SelfCheck, CatchesADeviceThatComputesWrongly) {
  class Faulty final : public Device {
    std::unique_ptr<Device> real_ = open_back_end("portable");
    std::vector<std::unique_ptr<Workspace>> held_;

   public:
    [[nodiscard]] std::string name() const override { return "faulty"; }
    [[nodiscard]] LaunchBudget launch_budget() const override { return real_->launch_budget(); }
    [[nodiscard]] Footprint footprint(const AnyLaunch& launch) const override {
      return real_->footprint(launch);
    }
    void run(const AnyLaunch& launch) override { real_->run(launch); }
    void upload(void* to, const void* from, std::size_t bytes) override { real_->upload(to, from, bytes); }
    void download(void* to, const void* from, std::size_t bytes) override {
      real_->download(to, from, bytes - 1);
    }
    void* buffer(std::size_t /*number*/, std::size_t bytes) override {
      return held_.emplace_back(std::make_unique<Workspace>(*real_))
          ->reserve<std::byte>(static_cast<std::int64_t>(bytes));
    }
    [[nodiscard]] bool reads_host_memory() const override { return true; }
  } faulty;
  EXPECT_THROW(self_check(faulty), std::runtime_error);
}

}  // namespace
}  // namespace weightscape
