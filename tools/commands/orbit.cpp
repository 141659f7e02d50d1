#include "tools/command.hpp"

namespace weightscape {

Command orbit_command(Session& session) {
  struct Options : api::MapOptions {
    std::string study;
  };
  const auto options = std::make_shared<Options>();
  const auto run = [&session, options] {
    require_output(session, options->batch);
    return Report{calls::orbit(*session.call, options->study, *options).summary};
  };
  return Command{"orbit",
                 "The states of every cell after its transient, with its spectra",
                 "It keeps run.steps states a cell: by default 10000 without axes, and 1000 with them. "
                 "A flow keeps\n"
                 "one for each run.sample, and its maxima. `plot` draws one orbit\n"
                 "as time series and a portrait, and those of one axis as a bifurcation diagram.\n\n"
                 "Example: weightscape orbit examples/henon.toml --at b=0.3 -o orbit.h5",
                 {study_argument(options->study), at_option(options->at), from_option(options->from),
                  set_option(session)},
                 run}
      .with(output_options(session, "ORBIT.h5", false))
      .with(device_options(session))
      .with(batch_options(session, options->batch));
}

}  // namespace weightscape
