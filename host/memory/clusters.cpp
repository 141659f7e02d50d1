#include "host/memory/clusters.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>

#include "host/job/runner.hpp"
#include "host/memory/bank.hpp"
#include "host/memory/calibration.hpp"

namespace weightscape {
namespace {

// Empty clusters shrink the mean, so the estimate would grow without bound as the memory fails.
constexpr double most_empty_share = 0.5;

double mean_of(std::span<const double> values) {
  return std::reduce(values.begin(), values.end()) / static_cast<double>(values.size());
}

// One side of one unit's cluster, as a share of the box's width. It grows fourfold until it passes the edge,
// so that it does not leap to a distant look-alike, and then it is bisected.
struct Reach {
  std::int64_t unit;
  std::size_t input;
  double direction;
  double inside = 0, outside = HUGE_VAL;

  [[nodiscard]] double next() const {
    return outside < HUGE_VAL ? (inside + outside) / 2 : std::max(0x1p-10, 4 * inside);
  }
  [[nodiscard]] bool found() const { return inside >= 1 || outside < 1e-9 || outside - inside < inside / 64; }
};

void find_reaches(std::vector<Reach>& reaches, const Resonator& resonator, const Units& units,
                  const Trials& trials, Device& device, Control& control) {
  const MemorySpec& box = resonator.memory();
  for (;;) {
    std::vector<Reach*> open;
    std::vector<std::int64_t> numbers;
    PointSet prototypes;
    PointSet patterns;
    for (Reach& reach : reaches) {
      if (reach.found()) continue;
      open.push_back(&reach);
      numbers.push_back(reach.unit);
      prototypes.add(units.prototypes.row(reach.unit));
      patterns.add(units.prototypes.row(reach.unit));
      patterns.values[patterns.values.size() - box.inputs.size() + reach.input] +=
          reach.direction * reach.next() * (box.high[reach.input] - box.low[reach.input]);
    }
    if (open.empty()) return;
    resonator.compare(device, prototypes, numbers, patterns, trials, control,
                      [&](std::int64_t i, std::span<double> errors) {
                        Reach& reach = *open[i];
                        const double tried = reach.next();
                        (mean_of(errors) < units.tolerances[reach.unit] ? reach.inside : reach.outside) =
                            tried;
                      });
  }
}

}  // namespace

PointSet spread_over(const MemorySpec& box, std::int64_t count) {
  const std::size_t inputs = box.inputs.size();
  double ratio = 2;  // the root of x^(d + 1) = x + 1
  for (int i = 0; i < 60; ++i) ratio = std::pow(1 + ratio, 1 / (static_cast<double>(inputs) + 1));
  PointSet points{count, {}};
  for (std::int64_t k = 0; k < count; ++k) {
    for (std::size_t i = 0; i < inputs; ++i) {
      const double share =
          std::fmod(0.5 + static_cast<double>(k) * std::pow(ratio, -1 - static_cast<double>(i)), 1);
      points.values.push_back(std::lerp(box.low[i], box.high[i], share));
    }
  }
  return points;
}

Clusters measure_clusters(const Resonator& resonator, const Devices& devices, Control& control) {
  const MemorySpec& memory = resonator.memory();
  const int sample_units = resonator.family().step_cost() > 1000 || resonator.is_flow() ? 64
                           : memory.filter                                              ? 256
                                                                                        : 1024;
  Units units = units_of(spread_over(memory, sample_units), memory);
  calibrate(resonator, units, devices, control);
  const Trials trials = resonator.make_trials(
      Purpose::clusters, static_cast<int>(std::clamp<std::int64_t>(memory.trials / 100, 100, 100000)));
  std::vector<double> floors(sample_units);
  std::vector<double> firing(sample_units);
  std::vector<double> volumes(sample_units);
  const auto work = [&](Device& device, Range range) {
    const PointSet own = units.prototypes.part(range.first, range.count);
    std::vector<Reach> reaches;
    resonator.compare(device, own, numbers_from(range.first, range.count), own, trials, control,
                      [&](std::int64_t i, std::span<double> errors) {
                        const std::int64_t unit = range.first + i;
                        floors[unit] = mean_of(errors);
                        firing[unit] =
                            static_cast<double>(std::ranges::count_if(
                                errors, [&](double error) { return error <= units.tolerances[unit]; })) /
                            trials.count;
                        if (!(floors[unit] < units.tolerances[unit])) return;
                        volumes[unit] = 1;
                        for (std::size_t input = 0; input < memory.inputs.size(); ++input)
                          reaches.insert(reaches.end(), {{unit, input, -1}, {unit, input, 1}});
                      });
    find_reaches(reaches, resonator, units, trials, device, control);
    const auto length = [](const Reach& reach) { return std::min(1.0, reach.next()); };
    for (std::size_t i = 0; i < reaches.size(); i += 2)
      volumes[reaches[i].unit] *= std::min(1.0, length(reaches[i]) + length(reaches[i + 1]));
  };
  share_work(devices, sample_units, sample_units / 16, control, work, trials.count);
  const double empty = static_cast<double>(std::ranges::count(volumes, 0.0)) / sample_units;
  return {mean_of(floors), mean_of(firing), empty > most_empty_share ? NAN : 1 / mean_of(volumes), empty};
}

}  // namespace weightscape
