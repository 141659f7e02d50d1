#include "host/memory/capacity.hpp"

#include "host/job/runner.hpp"
#include "tools/command.hpp"
#include "tools/describe.hpp"

namespace weightscape {

Command capacity_command(Session& session) {
  const auto path = std::make_shared<std::string>();
  const auto run = [&session, path] {
    session.protect_study(*path);
    Job job = capacity_job(load_study(*path, session.settings), session.control);
    if (!session.output.empty() || session.dry_run || !session.shard.empty())
      return run_job_command(std::move(job), session);
    const Devices devices = open_devices(session.devices, job.cost(), session.control);
    Report report;
    add_fields(report, job.layout, run_in_memory(job, devices, session.control));
    report.add("device", describe(devices));
    return report;
  };
  return Command{"capacity",
                 "How many patterns the structure holds",
                 "It sweeps the axes named memory.snr_db, .noise_std, .presentation, .tolerance, .mismatch, "
                 ".bits and .units,\n"
                 "and those over parameters that are not inputs.\n\n"
                 "Example: weightscape capacity examples/paper-noise.toml -o capacity.h5",
                 {study_argument(*path), set_option(session)},
                 run}
      .with(output_options(session, "CAPACITY.h5", false))
      .with(device_options(session))
      .with(job_options(session));
}

}  // namespace weightscape
