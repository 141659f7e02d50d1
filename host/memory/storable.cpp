#include "host/memory/storable.hpp"

#include <algorithm>

#include "kernels/spectrum/summary.hpp"

namespace weightscape {

Names datasets_for(const StorageCriteria& criteria) {
  Names names{status_field, "lyapunov", "lyapunov_error", "conditional", "conditional_error", "period"};
  if (criteria.frozen) names.emplace_back("frozen_positive_count");
  return names;
}

StorageTest::StorageTest(const Study& study, const StorageCriteria& criteria)
    : criteria_(criteria), bias_(finite_run_bias(static_cast<double>(study.run.steps), study.network.size, study.run.single)), receiver_(study) {}

std::vector<std::uint8_t> StorageTest::judge(Device& device, const Tile& spectra, const PointSet& points, Control& control) const {
  const auto leading = [&](const char* name) {
    const auto& values = std::get<std::vector<double>>(spectra.at(name));
    return [&values, width = values.size() / points.count](std::int64_t cell) { return values[cell * width]; };
  };
  const auto largest = leading("lyapunov");
  const auto largest_error = leading("lyapunov_error");
  const auto conditional = leading("conditional");
  const auto conditional_error = leading("conditional_error");
  const auto& status = std::get<std::vector<std::uint8_t>>(spectra.at(status_field));
  const auto& period = std::get<std::vector<std::int16_t>>(spectra.at("period"));
  const auto passes_frozen = [&](std::int64_t cell) {
    const auto& counts = std::get<std::vector<std::int16_t>>(spectra.at("frozen_positive_count"));
    const std::size_t levels = counts.size() / points.count;
    return std::ranges::all_of(std::span(counts).subspan(cell * levels, levels), [](int count) { return count == 0; });
  };

  std::vector<std::int64_t> cells;
  PointSet candidates;
  for (std::int64_t cell = 0; cell < points.count; ++cell) {
    // A period with a positive exponent is chaos that died during the run.
    const bool chaotic = status[cell] == 0 && period[cell] == 0 && is_positive(largest(cell) - criteria_.chaos_margin, largest_error(cell), bias_);
    const bool contracting = is_positive(-conditional(cell) - criteria_.sync_margin, conditional_error(cell), bias_);
    if (!chaotic || !contracting || (criteria_.frozen && !passes_frozen(cell))) continue;
    cells.push_back(cell);
    candidates.add(points.row(cell));
  }
  const std::vector<bool> locked = receiver_.locks(device, candidates, control);
  std::vector<std::uint8_t> storable(points.count);
  for (std::size_t i = 0; i < cells.size(); ++i) storable[cells[i]] = locked[i] ? 1 : 0;
  return storable;
}

}  // namespace weightscape
