// Measuring a structure's capacity, and searching for a structure with more.

#include "host/memory/capacity.hpp"

#include "host/calls/calls.hpp"
#include "host/design/design.hpp"

namespace weightscape::calls {

api::Result capacity(Call& call, const api::Source& study, const api::BatchOptions& options) {
  return call.run(capacity_job(call.resumable_study(study), call.control), options);
}

api::Result design(Call& call, const api::Source& study, const api::DesignOptions& options,
                   const std::function<std::string(int)>& found_by) {
  require_at_least(0, "inputs", options.inputs);
  require_at_least(0, "weights", options.weights);
  require_at_least(0, "rounds", options.rounds);
  call.protect({study.path});
  const std::optional<Design> found = weightscape::design(call.study(study), options, found_by,
                                                          call.destination(), call.devices, call.control);
  api::Result result{.file = call.options().output};
  api::Summary& summary = result.summary;
  if (!result.file.empty()) summary.add("file", result.file);
  if (!found) return result;
  result.attributes = result_attributes("design", found->study);
  result.attributes["format_version"] = format_version;
  summary.add("measured_capacity", product(found->capacity.lattice));
  summary.add("capacity_low", found->capacity.low);
  summary.add("capacity_high", found->capacity.high);
  summary.add("lattice", found->capacity.lattice);
  summary.add("accuracy", found->capacity.accuracy);
  summary.add("max_units_reached", found->capacity.at_limit);
  summary.add("volume", found->box_volume);
  summary.add("box_share", found->box_share);
  summary.add("rounds", std::int64_t{found->rounds});
  return result;
}

}  // namespace weightscape::calls
