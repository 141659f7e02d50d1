#include "host/calls/calls.hpp"
#include "host/map/map.hpp"
#include "host/map/pick.hpp"
#include "host/spelling.hpp"

namespace weightscape::calls {
namespace {

Study part_of_map(Call& call, const api::Source& source, const api::Picks& at) {
  return pick(call.resumable_study(source), at, call.devices, call.control);
}

}  // namespace

api::Result spectrum(Call& call, const api::Source& study, const api::SpectrumOptions& options) {
  require_at_least(0, "window", options.window);
  Study network = part_of_map(call, study, options.at);
  if (network.ensemble) {
    call.control.note(
        text("taking sample 0 of the ensemble; {} takes another", spelt::entry("at", "sample", "K")));
    network.axes.clear();
    network = pick(network, {{"sample", 0}}, call.devices, call.control);
  }
  const bool history = options.history || options.window > 0 || !call.options().output.empty();
  Job job = spectrum_job(network, call.control,
                         history ? std::optional<std::int64_t>(options.window) : std::nullopt);
  // One network is one chain of steps, which a core follows faster than a GPU.
  if (call.devices.device == "auto") call.devices.device = "cpu";
  call.devices.threads = 1;
  return call.run(std::move(job), {});
}

api::Result map(Call& call, const api::Source& study, const api::MapOptions& options) {
  return call.run(map_job(part_of_map(call, study, options.at), call.control), options.batch);
}

api::Result orbit(Call& call, const api::Source& study, const api::MapOptions& options) {
  return call.run(orbit_job(part_of_map(call, study, options.at), call.control), options.batch);
}

std::string study(Call& call, const api::Source& source, const api::Picks& at) {
  call.protect({source.path});
  std::string toml = to_toml(pick(call.study(source), at, call.devices, call.control));
  if (!call.options().output.empty()) Output(call.options().output).publish_text(toml, call.options().force);
  return toml;
}

}  // namespace weightscape::calls
