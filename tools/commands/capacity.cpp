#include "host/memory/capacity.hpp"

#include "tools/command.hpp"
#include "tools/describe.hpp"

namespace weightscape {

Command capacity_command(Session& session) {
  const auto path = std::make_shared<std::string>();
  const auto run = [&session, path] {
    session.protect_study(*path);
    Job job = capacity_job(session.study(*path), session.control);
    if (!session.output.empty() || session.dry_run || !session.shard.empty() || session.embedded)
      return run_job_command(std::move(job), session);
    Report report = run_without_file(job, session);
    add_fields(report, job.layout, report.contents->values);
    report.add("device", report.contents->layout.text_attribute("device"));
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
