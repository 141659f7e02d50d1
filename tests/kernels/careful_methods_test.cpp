// Each way of computing a doubtful cell again, on runs short enough for the interpreter, against the portable
// kernels.

#include "host/job/runner.hpp"
#include "host/map/map.hpp"
#include "tests/structured_networks.hpp"
#include "tests/support.hpp"

namespace weightscape {
namespace {

// Notes which paths through the kernels the launches take.
class Watched final : public DeviceWrapper {
 public:
  using DeviceWrapper::DeviceWrapper;

  void run(const AnyLaunch& any) override {
    if (const auto* launch = std::get_if<SpectrumLaunch>(&any)) {
      paths["several blocks"] += launch->whole.blocks > 1 ? 1 : 0;
      paths["a small block"] += launch->kernel.in_registers() && launch->whole.outside != 0 ? 1 : 0;
      paths["zeros"] += launch->frame.finds_zeros ? 1 : 0;
      paths["perturbation"] += launch->frame.perturbs ? 1 : 0;
      paths["restart"] += launch->points.starts != nullptr ? 1 : 0;
    }
    DeviceWrapper::run(any);
  }

  std::map<std::string, int> paths;
};

void expect_near(const std::vector<double>& found, const std::vector<double>& expected, double tolerance) {
  ASSERT_EQ(found.size(), expected.size());
  for (std::size_t i = 0; i < found.size(); ++i) {
    if (found[i] == expected[i]) continue;
    EXPECT_NEAR(found[i], expected[i], tolerance) << i;
  }
}

using CarefulMethods = BackEndTest;

TEST_P(CarefulMethods, AgreeOnStructuredNetworks) {
  Watched watched(device());
  const std::unique_ptr<Device> portable = open_back_end("portable");
  for (std::uint64_t seed = 0; seed < 2000; ++seed) {
    std::mt19937_64 random(seed);
    auto [study, description] = structured_network(random);
    SCOPED_TRACE(text("seed {}: {}", seed, description));
    if (study.network.size == wide_size) continue;  // where back ends differ in their method
    study.run.transient = 2;
    study.run.steps = least_steps_to_settle;
    if (study.network.size > 5) study.run.exponents = 1 + static_cast<int>(seed % 3);
    const SpectrumEngine engine(study);
    Watched taken(*portable);
    const Spectra expected = engine.compute(taken, {1, {}}, control);
    // Rounding differs between back ends, and only a stable orbit forgets that.
    if (expected.regime[0] != Regime::stable) continue;
    const auto is_wanted = [&](const auto& path) { return path.second > 0 && watched.paths[path.first] < 8; };
    if (std::ranges::none_of(taken.paths, is_wanted)) continue;
    const Spectra found = engine.compute(watched, {1, {}}, control);
    EXPECT_EQ(found.period, expected.period);
    expect_near(found.whole.exponents, expected.whole.exponents, study.run.single ? 1e-2 : 1e-6);
    expect_near(found.conditional.exponents, expected.conditional.exponents, study.run.single ? 1e-2 : 1e-6);
  }
  for (const auto& [path, launches] : watched.paths) EXPECT_GT(launches, 0) << path;
}

TEST_P(CarefulMethods, AgreeOnEnsemblesAndTheirAttractors) {
  Devices portable;
  portable.push_back(open_back_end("portable"));
  for (const int size : {3, 6}) {
    const Study study = parse_study(text(R"(
      network = {{activation = 'tanh', size = {}, linear = 0.1, bias = 0.3, drive = [1]}}
      ensemble = {{samples = 2, spread = 0.5}}
      receiver = {{noise_std = 0.01, mismatch = 0.01, trials = 1}}
      run = {{transient = 60, steps = 10, starts = 2, exponents = 1}})",
                                         size));
    const Tile found = run_in_memory(map_job(study, control), devices, control);
    const Tile expected = run_in_memory(map_job(study, control), portable, control);
    EXPECT_EQ(values_of<std::int16_t>(found, "period"), std::vector<std::int16_t>(4, 1));
    for (const char* name : {"lyapunov", "mean_state", "sync_error"})
      expect_near(values_of<double>(found, name), values_of<double>(expected, name), 1e-9);
  }
}

ON_EVERY_BACK_END_AND_INTERPRETER(CarefulMethods);

}  // namespace
}  // namespace weightscape
