// A system that is no network, defined in ikeda.hpp alone, against complex arithmetic and Gram-Schmidt.

#include <complex>

#include "host/orbit/orbits.hpp"
#include "tests/kernels/ikeda.hpp"
#include "tests/support.hpp"

namespace weightscape {

namespace systems {
struct Ikeda;
}  // namespace systems

namespace {

static_assert(System<Ikeda<double>>);

using Complex = std::complex<double>;
constexpr double c = 0.4;

Complex ikeda(Complex z, double u) { return 1.0 + u * z * std::polar(1.0, c - 6 / (1 + std::norm(z))); }

// J v, by central differences.
Complex derivative(Complex z, Complex v, double u) {
  constexpr double h = 1e-6;
  return (ikeda(z + h * v, u) - ikeda(z - h * v, u)) / (2 * h);
}

// Sends every spectrum to a frame.
class Frames final : public DeviceWrapper {
 public:
  using DeviceWrapper::DeviceWrapper;

  [[nodiscard]] Footprint footprint(const AnyLaunch& launch) const override {
    return DeviceWrapper::footprint(by_frame(launch));
  }
  void run(const AnyLaunch& launch) override { DeviceWrapper::run(by_frame(launch)); }

 private:
  static SpectrumLaunch by_frame(const AnyLaunch& any) {
    SpectrumLaunch launch = std::get<SpectrumLaunch>(any);
    launch.kernel.storage = Storage::memory;
    return launch;
  }
};

class IkedaMap : public BackEndTest {
 protected:
  IkedaMap() {
    study.run.transient = 300;
    study.run.steps = 2000;
    study.run.exponents = 2;
  }

  [[nodiscard]] Family family() const {
    return {{.kernels = compiled<systems::Ikeda>(), .parameters = {"u", "c"}, .start = {0, 0}, .drive = 1},
            study.run};
  }
  static PointSet at(const std::vector<double>& gains) {
    PointSet points;
    for (const double u : gains) points.add(std::array{u, c});
    return points;
  }
  std::vector<Complex> orbit(double u, std::int64_t steps) {
    Study whole = study;
    whole.run.transient = 0;
    whole.run.steps = steps;
    const std::vector<double> states = OrbitEngine(whole, family()).states(device(), at({u}), control);
    std::vector<Complex> z(steps);
    for (std::int64_t t = 0; t < steps; ++t) z[t] = {states[2 * t], states[2 * t + 1]};
    return z;
  }

  Study study;
};

TEST_P(IkedaMap, HasItsOrbit) {
  const std::vector<Complex> z = orbit(0.9, 1500);
  EXPECT_EQ(z[0], Complex());
  for (std::size_t t = 1; t < z.size(); ++t) ASSERT_LT(std::abs(z[t] - ikeda(z[t - 1], 0.9)), 1e-13) << t;
}

TEST_P(IkedaMap, HasItsSpectraByEitherTangentMethod) {
  constexpr double u = 0.9;
  Frames frames(device());
  for (const bool single : {false, true}) {
    study.run.single = single;
    const std::vector<Complex> z = orbit(u, study.run.transient + study.run.steps);
    const auto steps = static_cast<double>(study.run.steps);
    double largest = 0;
    double conditional = 0;
    Complex v = 1;
    for (std::int64_t t = 0; t < std::ssize(z); ++t) {
      v = derivative(z[t], v / std::abs(v), u);
      if (t < study.run.transient) continue;
      largest += std::log(std::abs(v)) / steps;
      conditional += std::log(std::abs(derivative(z[t], {0, 1}, u).imag())) / steps;
    }
    const double tolerance = single ? 1e-4 : 1e-7;
    for (Device* one : {&device(), static_cast<Device*>(&frames)}) {
      SCOPED_TRACE(text("{}, {}", single ? "single" : "double", one == &frames ? "frame" : "compounds"));
      const Spectra found = SpectrumEngine(study, family()).compute(*one, at({u}), control);
      EXPECT_NEAR(found.whole.exponents[0], largest, tolerance);
      EXPECT_NEAR(found.whole.exponents[1], 2 * std::log(u) - largest, tolerance);
      EXPECT_NEAR(found.conditional.exponents[0], conditional, tolerance);
      EXPECT_NEAR(found.whole.exponents[0], 0.5076, 0.05);  // Sprott, Chaos and Time-Series Analysis
      EXPECT_EQ(found.regime[0], Regime::chaotic);
      EXPECT_EQ(found.period[0], 0);
    }
  }
}

TEST_P(IkedaMap, HasItsPeriods) {
  const std::vector<double> gains{0.3, 0.5, 0.62};
  const Spectra found = SpectrumEngine(study, family()).compute(device(), at(gains), control);
  std::vector<std::int16_t> expected;
  for (const double u : gains) {
    Complex start;
    for (int t = 0; t < 5000; ++t) start = ikeda(start, u);
    std::int16_t& period = expected.emplace_back(1);
    for (Complex z = ikeda(start, u); period <= longest_period && std::abs(z - start) > 1e-9; z = ikeda(z, u))
      ++period;
  }
  EXPECT_EQ(expected, (std::vector<std::int16_t>{1, 2, 4}));
  EXPECT_EQ(found.period, expected);
  EXPECT_EQ(found.regime, std::vector(gains.size(), Regime::stable));
}

ON_EVERY_BACK_END_AND_INTERPRETER(IkedaMap);

}  // namespace
}  // namespace weightscape
