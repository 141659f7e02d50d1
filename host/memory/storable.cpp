#include "host/memory/storable.hpp"

#include <algorithm>

#include "host/job/runner.hpp"
#include "host/map/cells.hpp"
#include "host/spectrum/regime.hpp"
#include "kernels/random.hpp"

namespace weightscape {

namespace {

// Without what the test has no use for. Its points come from elsewhere.
Survey survey_for(Study study, const StorageCriteria& criteria) {
  if (!criteria.frozen) study.run.frozen_drive.clear();
  study.receiver.reset();
  study.run.gali.clear();
  study.run.covariant = false;
  for (const std::string& name : study.used_parameters()) study.parameters.try_emplace(name, NAN);
  return {study, {}};
}

}  // namespace

Names datasets_for(const StorageCriteria& criteria, const Layout& map) {
  Names names = regime_datasets(map);
  if (names.empty()) names.emplace_back("regime");
  names.insert(names.end(), {"lyapunov", "lyapunov_error", "conditional", "conditional_error"});
  if (criteria.frozen) names.emplace_back("frozen_positive_count");
  return names;
}

StorageTest::StorageTest(const Study& study, const StorageCriteria& criteria)
    : survey_(survey_for(study, criteria)),
      criteria_(criteria),
      resolution_(resolution_of(study)),
      receiver_(survey_.study(), survey_.parameters()) {}

std::vector<std::uint8_t> StorageTest::judge(Device& device, const Tile& spectra, const PointSet& own,
                                             Control& control) const {
  const PointSet points = survey_.with_every_start(own);
  const int starts = survey_.study().run.starts;
  const auto leading = [&](const char* name) {
    const auto& values = values_of<double>(spectra, name);
    return
        [&values, width = values.size() / points.count](std::int64_t cell) { return values[cell * width]; };
  };
  const auto largest = leading("lyapunov");
  const auto largest_error = leading("lyapunov_error");
  const auto conditional = leading("conditional");
  const auto conditional_error = leading("conditional_error");
  const std::vector<std::uint8_t> regimes = regimes_in(spectra, survey_.study());
  const auto passes_frozen = [&](std::int64_t cell) {
    const auto& counts = values_of<std::int16_t>(spectra, "frozen_positive_count");
    const std::size_t levels = counts.size() / points.count;
    return std::ranges::all_of(std::span(counts).subspan(cell * levels, levels),
                               [](int count) { return count == 0; });
  };

  std::vector<std::int64_t> cells;
  for (std::int64_t cell = 0; cell < points.count; ++cell) {
    const bool chaotic =
        Regime{regimes[cell]} == Regime::chaotic &&
        (criteria_.chaos_margin == 0 ||
         resolution_.is_positive(largest(cell) - criteria_.chaos_margin, largest_error(cell)));
    const bool contracting =
        resolution_.is_positive(-conditional(cell) - criteria_.sync_margin, conditional_error(cell));
    if (chaotic && contracting && (!criteria_.frozen || passes_frozen(cell))) cells.push_back(cell);
  }
  const std::vector<bool> locked = receiver_.locks(device, points.select(cells), control);
  std::vector<int> passes(own.count);
  std::vector<std::uint8_t> storable(own.count);
  for (std::size_t i = 0; i < cells.size(); ++i) {
    if (locked[i] && ++passes[cells[i] / starts] == starts) storable[cells[i] / starts] = 1;
  }
  return storable;
}

double StorageTest::share_of_box(const Names& inputs, const std::vector<double>& low,
                                 const std::vector<double>& high, int checks, bool edges,
                                 const Devices& devices, Control& control) const {
  const Study& study = survey_.study();
  const CellEngine engine(study);
  const Names parameters = study.used_parameters();
  std::atomic<std::int64_t> passed = 0;
  share_work(devices, checks, 64, control, [&](Device& device, Range range) {
    PointSet points{range.count, {}};
    for (std::int64_t number = range.first; number < range.first + range.count; ++number) {
      for (const std::string& name : parameters) {
        const auto i = std::ranges::find(inputs, name) - inputs.begin();
        double share = Random(study.run.seed, Stream::box_points, number).uniform(i).first;
        if (edges && number % 4 == 0) share = std::clamp(3 * share - 1, 0.0, 1.0);
        points.values.push_back(i < std::ssize(inputs) ? std::lerp(low[i], high[i], share)
                                                       : study.fixed_value(name));
      }
    }
    const Tile spectra = engine.compute(device, survey_.with_every_start(points), control);
    passed += std::ranges::count(judge(device, spectra, points, control), 1);
  });
  return static_cast<double>(passed) / checks;
}

}  // namespace weightscape
