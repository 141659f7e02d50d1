#include "host/memory/calibration.hpp"

#include <algorithm>
#include <cmath>

#include "host/job/runner.hpp"

namespace weightscape {
namespace {

constexpr double firing_share = 0.999;

}  // namespace

int calibration_count(const MemorySpec& memory) {
  return static_cast<int>(std::clamp<std::int64_t>(memory.trials / 10, 2000, 100000));
}

std::string calibrate_on(const DeviceRequest& request, const Resonator& resonator, Units& units,
                         Control& control) {
  const auto wanting =
      std::ranges::count_if(units.tolerances, [](double tolerance) { return std::isnan(tolerance); });
  if (wanting == 0) return "none needed";
  const double pairs = calibration_count(resonator.memory()) * static_cast<double>(wanting) *
                       resonator.memory().parts_for(units.prototypes.width());
  const Devices devices =
      open_devices(request, {4 * resonator.cost() * pairs, pairs, resonator.is_single()}, control);
  calibrate(resonator, units, devices, control);
  return describe(devices);
}

Trials calibration_trials(const Resonator& resonator, std::size_t columns) {
  return resonator.make_trials(Purpose::calibration, calibration_count(resonator.memory()),
                               resonator.memory().parts_for(columns));
}

void calibrate(const Resonator& resonator, Units& units, const Devices& devices, Control& control,
               const Trials* made, int chip) {
  std::vector<std::int64_t> wanting;
  for (std::int64_t unit = 0; unit < units.prototypes.count; ++unit) {
    if (std::isnan(units.tolerances[unit])) wanting.push_back(unit);
  }
  if (wanting.empty()) return;
  const Trials own = made == nullptr ? calibration_trials(resonator, units.prototypes.width()) : Trials{};
  const Trials& trials = made == nullptr ? own : *made;
  // A fresh error falls below the k-th smallest of n with probability k / (n + 1).
  const auto rank = static_cast<std::ptrdiff_t>(std::ceil(firing_share * (trials.count + 1))) - 1;
  std::atomic<std::int64_t> done = 0;
  const auto work = [&](Device& device, Range range) {
    const auto numbers = std::span(wanting).subspan(range.first, range.count);
    PointSet prototypes;
    for (const std::int64_t unit : numbers) prototypes.add(units.prototypes.row(unit));
    resonator.compare(
        device, prototypes, numbers, prototypes, trials, control,
        [&](std::int64_t i, std::span<double> errors) {
          std::ranges::nth_element(errors, errors.begin() + rank);
          // A unit that cannot follow its own prototype would otherwise fire for everything.
          units.tolerances[numbers[i]] = std::isfinite(errors[rank]) ? errors[rank] : 0;
          control.report(static_cast<double>(++done), static_cast<double>(wanting.size()),
                         "units calibrated");
        },
        chip);
  };
  share_work(devices, std::ssize(wanting), 64, control, work, trials.count);
}

}  // namespace weightscape
