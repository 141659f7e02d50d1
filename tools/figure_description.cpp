#include "tools/figure_description.hpp"

#include <nlohmann/json.hpp>

#include "host/file/result.hpp"
#include "host/map/coexistence.hpp"
#include "host/spectrum/columns.hpp"
#include "host/spectrum/regime.hpp"

namespace weightscape {
namespace {

using Json = nlohmann::ordered_json;

template <class Code>
Json codes_by_name(std::initializer_list<Code> codes) {
  Json named;
  for (const Code code : codes) named[std::string(name_of(code))] = static_cast<int>(code);
  return named;
}

}  // namespace

std::string figure_description(Attributes attributes, const std::string& name) {
  const Layout layout = layout_from_attributes(std::move(attributes), name);
  require_whole(layout, name);
  const Study study = stored_study(layout, name);
  Names axes;
  for (const Axis& axis : study.axes) axes.push_back(axis.name);
  Names logarithmic;
  for (const Axis& axis : study.axes) {
    if (axis.is_log) logarithmic.push_back(axis.name);
  }
  const Resolution resolution = resolution_of(study);
  return Json{{"kind", layout.text_attribute("kind")},
              {"item_dimensions", layout.outer},
              {"study_axes", axes},
              {"parameters", study.parameters},
              {"is_ensemble", study.ensemble.has_value()},
              {"log_axes", logarithmic},
              {"has_points", study.run.points() > 0},
              {"significant_errors", significant_errors},
              {"zero_bias", study.run.target_error > 0 ? 0 : resolution.bias},
              {"settling_share",
               study.memory ? 1.0 * study.memory->settling_steps() / study.memory->presentation : 0},
              {"presentation", study.memory ? study.memory->presentation : 0},
              {"has_filters", study.memory && study.memory->filter},
              {"is_flow", study.network.is_flow()},
              {"observed", study.run.flow ? study.run.flow->observe : 0},
              {"status_datasets", Names{status_field, run_status_field}},
              {"statuses", codes_by_name({Status::ok, Status::diverged, Status::collapsed, Status::skipped,
                                          Status::stiff, Status::pending})},
              {"regimes", codes_by_name({Regime::stable, Regime::marginal, Regime::chaotic})},
              {"unlisted_attractor", unlisted_attractor}}
      .dump();
}

}  // namespace weightscape
