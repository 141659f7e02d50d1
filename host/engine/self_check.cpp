#include "host/engine/self_check.hpp"

#include <cmath>

#include "host/memory/resonator.hpp"
#include "host/spectrum/spectra.hpp"
#include "kernels/cpu/cpu_device.hpp"

namespace weightscape {
namespace {

// A ring of tanh neurons, run too briefly for rounding to part two orbits.
Study ring(int size, bool single) {
  Study study =
      parse_study(text("network = {{activation = 'tanh', weights = [['g']]}}\nparameters.g = 1\nrun = "
                       "{{transient = 4, steps = 8, precision = '{}'}}",
                       single ? "single" : "double"));
  NetworkSpec& network = study.network;
  network.size = study.run.exponents = size;
  network.activation.resize(size, Activation::tanh);
  network.weights = network.linear = Affines(static_cast<std::size_t>(size) * size);
  for (int i = 0; i < size; ++i) {
    network.weights[i * size + i] = {0.4, {}};
    network.weights[i * size + (i + 1) % size] = {0, {{"g", i % 2 == 0 ? 1 : -1}}};
  }
  network.bias = Affines(size, {0.1, {}});
  network.gain = network.amplitude = Affines(size, {1, {}});
  network.drive = {0};
  study.memory = MemorySpec{.inputs = {"g"},
                            .low = {0},
                            .high = {2},
                            .presentation = 8,
                            .snr_db = 30,
                            .noise_std = {},
                            .lattice = {}};
  return study;
}

void compare(const Device& device, const std::vector<double>& found, const std::vector<double>& expected,
             double tolerance) {
  for (std::size_t i = 0; i < expected.size(); ++i) {
    if (std::abs(found[i] - expected[i]) <= tolerance) continue;
    throw std::runtime_error(
        text("{} failed its self-check: it gave {} for {}", device.name(), found[i], expected[i]));
  }
}

}  // namespace

void self_check(Device& device) {
  Control control;
  const std::unique_ptr<Device> reference = make_cpu_device(InstructionSet::portable);
  const PointSet points{5, {0.3, 0.6, 0.9, 1.2, 1.5}};
  for (const bool single : {false, true}) {
    const double tolerance = single ? 1e-3 : 1e-10;
    for (const int size : {3, 7}) {
      const SpectrumEngine engine(ring(size, single));
      const Spectra found = engine.compute(device, points, control);
      const Spectra expected = engine.compute(*reference, points, control);
      compare(device, found.whole.exponents, expected.whole.exponents, tolerance);
      compare(device, found.conditional.exponents, expected.conditional.exponents, tolerance);
      const Resonator resonator(ring(size, single));
      const auto best_errors = [&](Device& on) {
        const Units units{points, std::vector(points.count, 0.0), {}};
        std::vector<double> errors;
        for (const Standing& standing : resonator.recall(
                 on, units, resonator.transmit(on, points, numbers_from(0, points.count)), {}, control))
          errors.push_back(standing.best_error);
        return errors;
      };
      compare(device, best_errors(device), best_errors(*reference), tolerance);
    }
  }
  const SpectrumEngine tent(
      parse_study("network = {activation = 'tent', weights = [[0.9]]}\nrun = {steps = 100}"));
  compare(device, tent.compute(device, PointSet{1, {}}, control).whole.exponents, {std::log(1.8)}, 1e-12);
}

}  // namespace weightscape
