#include "host/spectrum/target.hpp"

#include <cmath>

namespace weightscape {
namespace {

// Each of two estimates of an error is 13% off. With this much to spare, the second seldom misses the target.
// One that does is the pilot of a longer run.
constexpr double spare_steps = 1.8;

double worst_error(const Spectra& spectra, std::int64_t cell) {
  double worst = 0;
  for (const SpectrumColumns* part : {&spectra.whole, &spectra.conditional}) {
    for (int k = 0; k < part->width; ++k) worst = std::max(worst, part->errors[cell * part->width + k]);
  }
  return worst;
}

}  // namespace

TargetSpectra run_to_target(const SpectrumEngine& engine, const RunSpec& run, Device& device,
                            const PointSet& points, Control& control) {
  Stretch stretch{.steps = run.steps, .is_progress = false};
  TargetSpectra result{engine.compute(device, points, control, stretch), std::vector(points.count, run.steps),
                       std::vector<std::uint8_t>(points.count)};
  Spectra& spectra = result.spectra;
  const auto steps_wanted = [&](std::int64_t cell) {
    return spare_steps * static_cast<double>(result.steps[cell]) *
           std::pow(worst_error(spectra, cell) / run.target_error, 2);
  };
  std::vector<std::int64_t> live = numbers_from(0, points.count);
  std::erase_if(live, [&](std::int64_t cell) { return spectra.status[cell] != Status::ok; });

  for (int rung = 0; !live.empty(); ++rung) {
    stretch.first_input += run.transient + stretch.steps + 1;
    stretch.steps = std::llround(
        std::min(static_cast<double>(run.max_steps), static_cast<double>(run.steps) * std::exp2(rung / 2.0)));
    const bool longest = stretch.steps == run.max_steps;
    const auto due = std::ranges::stable_partition(live, [&](std::int64_t cell) {
      return !longest && steps_wanted(cell) > static_cast<double>(stretch.steps);
    });
    const std::vector<std::int64_t> cells(due.begin(), due.end());
    live.erase(due.begin(), due.end());
    PointSet group = points.select(cells);
    group.starts = select_rows(spectra.last_state, points.count, cells);
    spectra.replace(cells, engine.compute(device, group, control, stretch));
    for (const std::int64_t cell : cells) {
      result.steps[cell] = stretch.steps;
      if (spectra.status[cell] != Status::ok) continue;
      result.converged[cell] = worst_error(spectra, cell) <= run.target_error ? 1 : 0;
      if (result.converged[cell] == 0 && !longest) live.push_back(cell);
    }
  }
  return result;
}

}  // namespace weightscape
