#include "host/map/map.hpp"
#include "tools/command.hpp"

namespace weightscape {

Command orbit_command(Session& session) {
  const auto path = std::make_shared<std::string>();
  const auto run = [&session, path] {
    session.protect_study(*path);
    return run_job_command(orbit_job(session.study_at(*path), session.control), session);
  };
  return Command{"orbit",
                 "The states of every cell after its transient, with its spectra",
                 "It keeps run.steps states a cell: by default 10000 without axes, and 1000 with them. "
                 "`plot` draws one\n"
                 "orbit as time series and a portrait, and those of one axis as a bifurcation diagram.\n\n"
                 "Example: weightscape orbit examples/henon.toml --at b=0.3 -o orbit.h5",
                 {study_argument(*path), at_option(session), set_option(session)},
                 run}
      .with(output_options(session, "ORBIT.h5", false))
      .with(device_options(session))
      .with(job_options(session));
}

}  // namespace weightscape
