#include "host/calls/calls.hpp"
#include "host/cluster/link.hpp"
#include "host/map/earlier_map.hpp"
#include "host/map/map.hpp"
#include "host/map/pick.hpp"
#include "host/spelling.hpp"

namespace weightscape::calls {
namespace {

Study part_of_map(Call& call, const api::Source& source, const api::Picks& at) {
  return pick(call.resumable_study(source), at, call.devices, call.control);
}

api::Result run_over_cells(Call& call, const api::Source& study, const api::MapOptions& options,
                           const auto& make_job) {
  Reuse reuse{nullptr, options.batch.datasets};
  if (options.from) {
    call.protect({options.from->path});
    reuse.from = std::make_shared<EarlierMap>(open_result(*options.from));
  }
  api::Result result =
      call.run(make_job(part_of_map(call, study, options.at), call.control, reuse), options.batch);
  // Under MPI, each rank knows only its own.
  const bool is_known = !options.batch.dry_run && !(call.joins_ranks && launcher_rank());
  if (reuse.from && is_known) result.summary.add("reused", reuse.from->reused());
  return result;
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
  return run_over_cells(call, study, options, map_job);
}

api::Result orbit(Call& call, const api::Source& study, const api::MapOptions& options) {
  return run_over_cells(call, study, options, orbit_job);
}

std::string study(Call& call, const api::Source& source, const api::Picks& at) {
  call.protect({source.path});
  std::string toml = to_toml(pick(call.study(source), at, call.devices, call.control));
  if (!call.options().output.empty()) Output(call.options().output).publish_text(toml, call.options().force);
  return toml;
}

}  // namespace weightscape::calls
