#include "host/job/runner.hpp"
#include "host/spectrum/map.hpp"
#include "host/spectrum/spectra.hpp"
#include "tools/command.hpp"
#include "tools/describe.hpp"

namespace weightscape {

Command spectrum_command(Session& session) {
  const auto path = std::make_shared<std::string>();
  const auto run = [&session, path] {
    const Job job = spectrum_job(load_study(*path, session.settings), session.control);
    // One network is one chain of steps, which a core follows faster than a GPU.
    const Devices devices = open_devices({session.devices.device, 1}, 0, session.control);
    const Tile values = run_in_memory(job, devices, session.control);
    Report report;
    report.add("status",
               std::string(name_of(Status{std::get<std::vector<std::uint8_t>>(values.at(status_field))[0]})));
    add_fields(report, job.layout, values);
    report.add("device", describe(devices));
    return report;
  };
  return Command{"spectrum",
                 "The spectra of one network, at the study's [parameters]",
                 "Prints all that a map holds for a cell, and the same to the bit.\n\n"
                 "Example: weightscape spectrum examples/henon.toml --set parameters.a=1.2 --json",
                 {study_argument(*path), set_option(session)},
                 run}
      .with(device_options(session));
}

}  // namespace weightscape
