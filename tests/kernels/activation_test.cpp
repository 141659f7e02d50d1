#include "kernels/system/network/activation.hpp"

#include <Random123/philox.h>

#include "host/orbit/orbits.hpp"
#include "kernels/random.hpp"
#include "tests/reference.hpp"
#include "tests/support.hpp"

namespace weightscape {
namespace {

// Within a few roundings of the result, or of the argument.
template <class Real>
void check_activation(Activation kind, Real u) {
  const long double epsilon = std::numeric_limits<Real>::epsilon();
  const auto [value, slope] = reference::activation(kind, u);
  const long double sensitivity = kind == Activation::gauss ? 2 * u * u : 2 * std::abs(u);
  const Response<Real> f = activate<true>(kind, u);
  const long double floor = kind == Activation::tent ? epsilon : std::numeric_limits<Real>::min() * 4;
  const long double found_slope = f.slope * std::exp2(static_cast<long double>(f.depth));
  ASSERT_LE(std::abs(f.value - value), epsilon * (4 * std::abs(value) + 2 * std::abs(u * slope)) + floor)
      << u;
  ASSERT_LE(std::abs(found_slope - slope),
            epsilon * ((8 + sensitivity) * std::abs(slope) + (kind == Activation::sin ? 1 : 0)))
      << u;
  const Response<Real> shallow = activate<false>(kind, u);
  ASSERT_LE(std::abs(shallow.value - f.value), 4 * epsilon * std::abs(value) + floor) << u;
  if (f.depth == 0) {
    ASSERT_EQ(shallow.slope, f.slope) << u;
  }
}

TEST(Activation, ValuesAndSlopesKeepTheirRelativeAccuracy) {
  std::mt19937_64 random(1);
  for (std::size_t kind = 0; kind < activation_names().size(); ++kind) {
    SCOPED_TRACE(activation_names()[kind]);
    for (int i = 0; i < 20000 && !HasFatalFailure(); ++i) {
      const double u = std::exp(std::uniform_real_distribution(-12.0, 4.5)(random)) * (i % 2 == 0 ? 1 : -1);
      check_activation(static_cast<Activation>(kind), u);
      check_activation(static_cast<Activation>(kind), static_cast<float>(u));
    }
  }
}

// A back end's own lanes, through one step of x' = phi(x) from many starts.
using ActivationInLanes = BackEndTest;

TEST_P(ActivationInLanes, ValuesAndSlopesKeepTheirRelativeAccuracy) {
  std::mt19937_64 random(4);
  PointSet points{500, {}};
  for (int i = 0; i < points.count; ++i)
    points.values.push_back(static_cast<float>(std::exp(std::uniform_real_distribution(-12.0, 4.5)(random)) *
                                               (i % 2 == 0 ? 1 : -1)));
  for (std::size_t kind = 0; kind < activation_names().size(); ++kind) {
    for (const auto& [size, single] : {std::pair(1, false), {1, true}, {7, false}, {7, true}}) {
      SCOPED_TRACE(text("{} in {} neurons, single {}", activation_names()[kind], size, single));
      Study study = parse_study(
          text("network = {{activation = '{}', size = {}, start = 'u'}}\nparameters.u = 0\n"
               "input = {{weights = 1, scale = 0}}\nrun = {{transient = 0, steps = 1, escape = 1e30}}",
               activation_names()[kind], size));
      study.network.weights[0].constant = 1;
      study.run.single = single;
      const std::vector<double> images = OrbitEngine(study).last_states(device(), points, control);
      const std::vector<double> exponents =
          SpectrumEngine(study).compute(device(), points, control).whole.exponents;
      const double epsilon =
          single ? std::numeric_limits<float>::epsilon() : std::numeric_limits<double>::epsilon();
      for (std::int64_t i = 0; i < points.count; ++i) {
        const double u = points.values[i];
        const auto activation = static_cast<Activation>(kind);
        const auto [value, slope] = reference::activation(activation, u);
        const double floor = activation == Activation::tent ? epsilon : single ? 1e-37 : 1e-307;
        ASSERT_LE(std::abs(images[i * size] - value),
                  epsilon * (8 * std::abs(value) + 2 * std::abs(u * slope)) + floor)
            << u;
        const double exponent = exponents[i * size];
        if (slope == 0) {
          ASSERT_EQ(exponent, -inf) << u;
          continue;
        }
        const auto expected = static_cast<double>(std::log(std::abs(slope)));
        const double near_a_zero =
            activation == Activation::sin ? (1 + std::abs(u)) / std::abs(static_cast<double>(slope)) : 0;
        ASSERT_NEAR(exponent, expected, epsilon * (12 + 4 * std::abs(expected) + near_a_zero)) << u;
      }
    }
  }
}

ON_EVERY_BACK_END(ActivationInLanes);

TEST(Activation, TheSlopeAtAKinkIsTheOneToTheRight) {
  using enum Activation;
  for (const auto& [kind, u, slope] : {std::tuple(tent, -1, 2),
                                       {tent, 0, -2},
                                       {tent, 1, 0},
                                       {clip, -1, 1},
                                       {clip, 1, 0},
                                       {abs, 0, 1},
                                       {relu, 0, 1}}) {
    EXPECT_EQ(activate<false>(kind, static_cast<double>(u)).slope, slope);
  }
}

TEST(Activation, NanIsNeverHidden) {
  for (std::size_t kind = 0; kind < activation_names().size(); ++kind) {
    EXPECT_TRUE(std::isnan(activate<false>(static_cast<Activation>(kind), std::nan("")).value)) << kind;
  }
}

TEST(Elementary, LogarithmIsWithinTwoUlp) {
  std::mt19937_64 random(2);
  for (int i = 0; i < 20000; ++i) {
    const double a = std::exp(std::normal_distribution(0.0, i % 2 == 0 ? 0.5 : 15.0)(random));
    ASSERT_NEAR(logarithm(a), std::log(a), 4.5e-16 * std::abs(std::log(a)));
    const auto single = static_cast<float>(a);
    ASSERT_NEAR(logarithm(single), std::log(double{single}), 2.4e-7 * std::abs(std::log(a)));
  }
  EXPECT_EQ(logarithm(1.0), 0);
  EXPECT_EQ(logarithm(0.0), -inf);
}

TEST(Random, PhiloxEqualsRandom123) {
  std::mt19937 random(3);
  const auto word = [&] { return static_cast<std::uint32_t>(random()); };
  for (int i = 0; i < 100; ++i) {
    const philox4x32_ctr_t counter{{word(), word(), word(), word()}};
    const philox4x32_key_t key{{word(), word()}};
    const philox4x32_ctr_t expected = philox4x32(counter, key);
    const FourWords found =
        philox({counter.v[0], counter.v[1], counter.v[2], counter.v[3]}, key.v[0], key.v[1]);
    ASSERT_EQ((std::array{found.a, found.b, found.c, found.d}), std::to_array(expected.v));
  }
}

TEST(Random, NormalDrawsHaveNormalMoments) {
  constexpr int count = 100000;
  std::array<double, 4> moments{};
  for (int i = 0; i < count; ++i) {
    const RandomPair pair = Random(7, Stream::input, i / 10).normal(i % 10);
    moments[0] += pair.first / count;
    moments[1] += pair.second * pair.second / count;
    moments[2] += std::pow(pair.first, 4) / count;
    moments[3] += pair.first * pair.second / count;
  }
  EXPECT_NEAR(moments[0], 0, 0.012);
  EXPECT_NEAR(moments[1], 1, 0.02);
  EXPECT_NEAR(moments[2], 3, 0.12);
  EXPECT_NEAR(moments[3], 0, 0.012);
}

}  // namespace
}  // namespace weightscape
