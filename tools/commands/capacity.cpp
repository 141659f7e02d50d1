#include "tools/command.hpp"

namespace weightscape {

Command capacity_command(Session& session) {
  struct Options : api::BatchOptions {
    std::string study;
  };
  const auto options = std::make_shared<Options>();
  const auto run = [&session, options] {
    return Report{calls::capacity(*session.call, options->study, *options).summary};
  };
  return Command{"capacity",
                 "How many patterns the structure holds",
                 "It sweeps the axes named memory.snr_db, .noise_std, .presentation, .unit, .settle, "
                 ".tolerance, .mismatch,\n"
                 ".relative_mismatch, .bits and .units, and those over parameters that are not inputs.\n\n"
                 "Example: weightscape capacity examples/paper-noise.toml -o capacity.h5",
                 {study_argument(options->study), set_option(session)},
                 run}
      .with(output_options(session, "CAPACITY.h5", false))
      .with(device_options(session))
      .with(batch_options(session, *options));
}

}  // namespace weightscape
