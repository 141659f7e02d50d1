#include "host/map/map.hpp"

#include "tools/command.hpp"

namespace weightscape {

Command map_command(Session& session) {
  const auto path = std::make_shared<std::string>();
  const auto run = [&session, path] {
    session.protect_study(*path);
    return run_job_command(map_job(session.study_at(*path), session.control), session);
  };
  return Command{"map",
                 "The spectra of every cell of the study's axes",
                 "The output is its own checkpoint: the same command resumes it.\n\n"
                 "Example: weightscape map examples/paper.toml -o paper.h5",
                 {study_argument(*path), at_option(session), set_option(session)},
                 run}
      .with(output_options(session, "MAP.h5", false))
      .with(device_options(session))
      .with(job_options(session));
}

}  // namespace weightscape
