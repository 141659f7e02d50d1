#include "tools/command.hpp"

namespace weightscape {

Command map_command(Session& session) {
  struct Options : api::MapOptions {
    std::string study;
  };
  const auto options = std::make_shared<Options>();
  const auto run = [&session, options] {
    require_output(session, options->batch);
    return Report{calls::map(*session.call, options->study, *options).summary};
  };
  return Command{"map",
                 "The spectra of every cell of the study's axes",
                 "The output is its own checkpoint: the same command resumes it.\n\n"
                 "Example: weightscape map examples/paper.toml -o paper.h5",
                 {study_argument(options->study), at_option(options->at), from_option(options->from),
                  set_option(session)},
                 run}
      .with(output_options(session, "MAP.h5", false))
      .with(device_options(session))
      .with(batch_options(session, options->batch));
}

}  // namespace weightscape
