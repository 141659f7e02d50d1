#include "host/spectrum/regime.hpp"

#include <algorithm>

#include "host/spectrum/flow_verdict.hpp"

namespace weightscape {

Resolution resolution_of(const Study& study) {
  const auto steps = static_cast<double>(study.run.steps);
  return study.run.flow
             ? flow_resolution(steps, study.run.flow->duration, study.network.size, study.run.single)
             : Resolution(steps, study.network.size, study.run.single);
}

Names regime_datasets(const Layout& layout) {
  const auto has = [&](const std::string& name) { return layout.field(name) != nullptr; };
  if (has("regime")) return {"regime"};
  const Names names{has(run_status_field) ? run_status_field : status_field, "lyapunov", "lyapunov_error",
                    "period"};
  return std::ranges::all_of(names, has) ? names : Names{};
}

std::vector<std::uint8_t> regimes_in(const Tile& tile, const Study& study) {
  if (tile.contains("regime")) return values_of<std::uint8_t>(tile, "regime");
  const auto& status =
      values_of<std::uint8_t>(tile, tile.contains(run_status_field) ? run_status_field : status_field);
  const auto& exponents = values_of<double>(tile, "lyapunov");
  const auto& errors = values_of<double>(tile, "lyapunov_error");
  const auto& period = values_of<std::int16_t>(tile, "period");
  const Resolution resolution = resolution_of(study);
  std::vector<std::uint8_t> regimes(status.size());
  for (std::size_t run = 0; run < status.size(); ++run) {
    const std::size_t first = run * study.run.exponents;
    regimes[run] = static_cast<std::uint8_t>(
        regime_of(Status{status[run]}, exponents[first], errors[first], period[run], resolution));
  }
  return regimes;
}

}  // namespace weightscape
