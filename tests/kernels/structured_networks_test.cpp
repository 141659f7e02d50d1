// Seeded networks with structure, against exact arithmetic and against themselves in other forms.
// WEIGHTSCAPE_SURVEY=FIRST:COUNT runs the comparison with exact arithmetic on other seeds.

#include "tests/structured_networks.hpp"

#include "host/orbit/orbits.hpp"
#include "tests/exact_reference.hpp"
#include "tests/support.hpp"

namespace weightscape {
namespace {

StructuredNetwork network_of(std::uint64_t seed) {
  std::mt19937_64 random(seed);
  return structured_network(random);
}

// What the precision of the weights and slopes alone may cost an exponent.
double rounding_of(double exponent, bool single) { return (single ? 1e-4 : 1e-8) * (1 + std::abs(exponent)); }

std::ptrdiff_t finite_count(const std::vector<double>& exponents) {
  return std::ranges::count_if(exponents, [](double exponent) { return exponent > -inf; });
}

struct Findings {
  int networks = 0, exponents = 0, chaotic = 0;
  double worst = 0;                  // in reported errors
  std::vector<double> error_ratios;  // to the reference's, for the largest exponents of chaotic networks
};

class StructuredNetworks : public BackEndTest {
 protected:
  Spectra spectra_of(const Study& study) { return SpectrumEngine(study).compute(device(), {1, {}}, control); }

  // The orbit that the spectra belong to: a cell may have been computed again in double, or from where it
  // ended.
  std::vector<double> orbit_behind(const Spectra& spectra, Study study) {
    const std::ptrdiff_t n = study.network.size;
    const std::ptrdiff_t spared = study.run.steps / 2 * n;  // by a second run
    study.run.steps += std::exchange(study.run.transient, 0) + 2;
    const auto follow = [&](std::vector<double> start) {
      return OrbitEngine(study).states(device(), {1, {}, std::move(start)}, control);
    };
    for (const bool single : {study.run.single, false}) {
      study.run.single = single;
      std::vector<double> states;
      if (const std::ptrdiff_t period = spectra.period[0]; period > 0) {
        states = follow(spectra.last_state);
        const auto near = [](double a, double b) { return std::abs(a - b) < 1e-3 * (1 + std::abs(a)); };
        if (std::ranges::equal(std::span(states).subspan((study.run.steps - 1) / period * period * n, n),
                               spectra.last_state, near))
          return states;
        continue;
      }
      for (int run = 0; run < 2; ++run) {
        states = follow({states.end() - n * run, states.end()});
        if (std::ranges::equal(std::span(states).last(n + run * spared).first(n), spectra.last_state))
          return states;
      }
    }
    return {};
  }

  static void compare(const SpectrumColumns& found, const Study& study, const std::vector<double>& states,
                      const std::vector<int>& neurons, Findings& findings) {
    std::vector<reference::Exponent> expected = reference::exact_spectrum(study, states, neurons, 0);
    ASSERT_EQ(finite_count(found.exponents), std::min<std::ptrdiff_t>(found.width, std::ssize(expected)))
        << joined(found.exponents);
    // Where the rank drops late, the survivor may be a vector that had lagged by more bits than the reference
    // keeps.
    if (const auto last = std::ssize(expected) - 1;
        last >= 0 && last < found.width &&
        found.exponents[last] < expected[last].value - 0.1 - 5 * found.errors[last]) {
      const double lag = (expected[last].value - found.exponents[last]) *
                         static_cast<double>(study.run.transient + study.run.steps);
      expected =
          reference::exact_spectrum(study, states, neurons, 0, static_cast<int>(std::min(2 * lag, 3e4)));
    }
    std::vector<std::vector<reference::Exponent>> from_other_frames;
    for (int k = 0; k < finite_count(found.exponents); ++k, ++findings.exponents) {
      double excess =
          std::abs(found.exponents[k] - expected[k].value) - rounding_of(expected[k].value, study.run.single);
      // In a finite run the reference itself depends a little on its first frame.
      while (excess > 3 * found.errors[k] && from_other_frames.size() < 3)
        from_other_frames.push_back(
            reference::exact_spectrum(study, states, neurons, 1 + from_other_frames.size()));
      double doubt = 0;
      for (const auto& other : from_other_frames)
        doubt = std::max(doubt, std::abs(other[k].value - expected[k].value));
      excess -= doubt;
      EXPECT_LE(excess, 5 * found.errors[k])
          << "exponent " << k << ": " << found.exponents[k] << " for " << expected[k].value;
      if (excess > 0) findings.worst = std::max(findings.worst, excess / found.errors[k]);
    }
    const auto above = [&](double bound, double errors) {
      return std::ranges::count_if(expected,
                                   [&](const auto& one) { return one.value > bound + errors * one.error; });
    };
    if (const int count = found.positive_count[0]; count != missing_count) {
      EXPECT_LE(count, above(0, 0));
      EXPECT_GE(count, above(0.03, 20));
    }
    if (!expected.empty() && expected[0].value > 0.1 && expected[0].error > 1e-3)
      findings.error_ratios.push_back(found.errors[0] / expected[0].error);
  }

  void expect_within_errors(std::uint64_t seed) {
    const auto [study, description] = network_of(seed);
    SCOPED_TRACE(text("seed {}: {}", seed, description));
    const Spectra spectra = spectra_of(study);
    std::vector<int> neurons(study.network.size);
    std::iota(neurons.begin(), neurons.end(), 0);
    Findings findings;
    compare(spectra.whole, study, orbit_behind(spectra, study), neurons, findings);
    EXPECT_LT(spectra.whole.errors[0], 0.05);
  }

  // Of two runs that ended in the same state. They may differ by the few nats in which a first frame is
  // forgotten.
  static void expect_alike(const SpectrumColumns& first, const SpectrumColumns& second, const Study& study) {
    for (int k = 0; k < std::min(first.width, second.width); ++k) {
      const double a = first.exponents[k];
      const double b = second.exponents[k];
      ASSERT_EQ(a == -inf, b == -inf) << "exponent " << k << ": " << a << " and " << b;
      if (a == -inf) continue;
      const double errors =
          5 * std::hypot(first.errors[k], second.errors[k]) + 2.0 / static_cast<double>(study.run.steps);
      EXPECT_NEAR(a, b, std::min(errors, 0.01 * (3 + std::abs(a))) + rounding_of(a, study.run.single))
          << "exponent " << k;
    }
  }
};

TEST_P(StructuredNetworks, AgreeWithExactArithmetic) {
  const char* survey = std::getenv("WEIGHTSCAPE_SURVEY");
  const Names range = split(survey == nullptr ? "0:150" : survey, ':');
  Findings findings;
  for (std::uint64_t seed = std::stoull(range[0]); findings.networks < std::stoi(range[1]); ++seed) {
    auto [study, description] = network_of(seed);
    const int n = study.network.size;
    if (seed % 3 == 0) study.run.exponents = 1 + static_cast<int>(seed / 3 % std::min(n, 3));
    SCOPED_TRACE(text("seed {}: {}, {} exponents", seed, description, study.run.exponents));
    const Spectra spectra = spectra_of(study);
    if (spectra.status[0] != Status::ok) continue;
    ++findings.networks;
    findings.chaotic += spectra.regime[0] == Regime::chaotic ? 1 : 0;
    const std::vector<double> states = orbit_behind(spectra, study);
    ASSERT_FALSE(states.empty());
    std::vector<int> neurons(n);
    std::iota(neurons.begin(), neurons.end(), 0);
    compare(spectra.whole, study, states, neurons, findings);
    if (study.network.drive.empty()) continue;
    std::erase(neurons, study.network.drive[0]);
    compare(spectra.conditional, study, states, neurons, findings);
  }
  // Errors that were inflated would let anything pass.
  ASSERT_FALSE(findings.error_ratios.empty());
  std::ranges::sort(findings.error_ratios);
  const double ratio = findings.error_ratios[findings.error_ratios.size() / 2];
  EXPECT_NEAR(ratio, 1, 0.25);
  if (survey == nullptr) return;
  std::cout << text(
      "{} networks, {} chaotic, {} finite exponents; the worst is {:.2f} errors out; median error {:.2f} of "
      "the reference's\n",
      findings.networks, findings.chaotic, findings.exponents, findings.worst, ratio);
}

// Deep saturation in a ring leaves pivots at or below their own rounding.
TEST_P(StructuredNetworks, ThatDoubleCannotResolveHaveErrorsThatSaySo) {
  for (const std::uint64_t seed : {1002562, 1004222, 1006289, 3000097}) {
    // Without a fused multiply-add its last pivot rounds to exactly 0, and reads -inf. See docs/maps.md.
    if (seed == 1004222 && GetParam() == "portable") continue;
    expect_within_errors(seed);
  }
}

// A shear, a cycle that keeps time with the blocks, and a ring whose lowest exponents are beyond single
// precision.
TEST_P(StructuredNetworks, ThatLookSteadyAreWithinTheirErrors) {
  for (const std::uint64_t seed : {2001519, 2001966, 2006948}) expect_within_errors(seed);
}

TEST_P(StructuredNetworks, TheLargestExponentsAreTheFirstOfAll) {
  int compared = 0;
  for (std::uint64_t seed = 1000; seed < 1600; ++seed) {
    auto [study, description] = network_of(seed);
    SCOPED_TRACE(text("seed {}: {}", seed, description));
    const Spectra all = spectra_of(study);
    study.run.exponents = 1 + static_cast<int>(seed % (study.network.size - 1));
    const Spectra some = spectra_of(study);
    if (all.status[0] != Status::ok || all.last_state != some.last_state) continue;
    ++compared;
    expect_alike(all.whole, some.whole, study);
    expect_alike(all.conditional, some.conditional, study);
  }
  EXPECT_GT(compared, 400);
}

TEST_P(StructuredNetworks, RenumberingTheNeuronsChangesNothing) {
  int compared = 0;
  for (std::uint64_t seed = 2000; seed < 2600; ++seed) {
    const auto [study, description] = network_of(seed);
    SCOPED_TRACE(text("seed {}: {}", seed, description));
    const int n = study.network.size;
    std::vector<int> place(n);
    std::iota(place.begin(), place.end(), 0);
    std::ranges::shuffle(place, std::mt19937_64(seed));
    Study renumbered = study;
    const NetworkSpec& from = study.network;
    NetworkSpec& to = renumbered.network;
    for (int e = 0; e < n * n; ++e) {
      const auto [i, j] = std::pair(e / n, e % n);
      to.weights[place[i] * n + place[j]] = from.weights[e];
      to.linear[place[i] * n + place[j]] = from.linear[e];
      std::tie(to.activation[place[i]], to.bias[place[i]], to.start[place[i]]) =
          std::tie(from.activation[i], from.bias[i], from.start[i]);
    }
    for (int& neuron : to.drive) neuron = place[neuron];
    const Spectra first = spectra_of(study);
    const Spectra second = spectra_of(renumbered);
    // The sums round otherwise, which sets two chaotic orbits apart.
    double distance = 0;
    for (int i = 0; i < n; ++i) distance += std::abs(first.last_state[i] - second.last_state[place[i]]);
    if (first.status[0] != Status::ok || second.status[0] != Status::ok || !(distance < 1e-4)) continue;
    ++compared;
    expect_alike(first.whole, second.whole, study);
    expect_alike(first.conditional, second.conditional, study);
  }
  EXPECT_GT(compared, 300);
}

TEST_P(StructuredNetworks, ABlockTriangularNetworkHasTheSpectraOfItsBlocks) {
  int compared = 0;
  for (std::uint64_t seed = 3000; seed < 3600; ++seed) {
    auto [study, description] = network_of(seed);
    SCOPED_TRACE(text("seed {}: {}", seed, description));
    study.run.single = false;
    NetworkSpec& network = study.network;
    const int n = network.size;
    const int m = 1 + static_cast<int>(seed % (n - 1));
    // The first m neurons hear none of the others, whose block then gives the conditional spectrum.
    network.drive.clear();
    Study upstream = study;
    upstream.network.size = upstream.run.exponents = m;
    upstream.network.activation.resize(m);
    for (int i = 0; i < m; ++i) {
      network.drive.push_back(i);
      std::fill_n(&network.weights[i * n + m], n - m, Affine{});
      std::copy_n(&network.weights[i * n], m, &upstream.network.weights[i * m]);
      std::copy_n(&network.linear[i * n], m, &upstream.network.linear[i * m]);
    }
    const Spectra whole = spectra_of(study);
    const Spectra first = spectra_of(upstream);
    if (whole.status[0] != Status::ok || first.status[0] != Status::ok ||
        (whole.period[0] == 0 && first.period[0] > 0))
      continue;
    if (!std::ranges::equal(first.last_state, std::span(whole.last_state).first(m))) continue;
    ++compared;
    std::vector<std::pair<double, double>> both;
    for (const SpectrumColumns* part : {&first.whole, &whole.conditional}) {
      for (int k = 0; k < part->width; ++k) both.emplace_back(part->exponents[k], part->errors[k]);
    }
    std::ranges::sort(both, std::greater());
    SpectrumColumns united = whole.whole;
    for (int k = 0; k < n; ++k) std::tie(united.exponents[k], united.errors[k]) = both[k];
    expect_alike(whole.whole, united, study);
  }
  EXPECT_GT(compared, 350);
}

ON_EVERY_BACK_END(StructuredNetworks);

}  // namespace
}  // namespace weightscape
