#include "tools/command.hpp"

namespace weightscape {

Command storage_set_command(Session& session) {
  struct Options : api::StorageSetOptions {
    std::string map;
  };
  const auto options = std::make_shared<Options>();
  const auto run = [&session, options] {
    return Report{calls::storage_set(*session.call, options->map, *options).summary};
  };
  return Command{
      "storage-set",
      "The cells of a map that can store a pattern, and the largest box of them",
      "A cell is storable if it is chaotic, its conditional exponents are negative, and a real receiver "
      "locks.\n"
      "Pin each axis that is not an input with --set parameters.NAME=VALUE.\n\n"
      "Example: weightscape storage-set paper.h5 -o set.h5 --study boxed.toml",
      {{"MAP", "", "A finished map with conditional spectra", &options->map, true},
       {"--study", "OUT.toml", "Write the study again, with the box as its memory's", &options->study},
       {"--chaos-margin", "NATS", "The largest exponent must be above this (default 0)",
        &options->chaos_margin},
       {"--sync-margin", "NATS", "The largest conditional exponent must be below minus this (default 0)",
        &options->sync_margin},
       {"--frozen", "", "Also apply the paper's test: no positive exponent at any frozen drive",
        &options->frozen},
       {"--min-share", "SHARE", "Let the box hold holes, if this share of its cells is storable (default 1)",
        &options->min_share},
       {"--checks", "N", "Fresh points at which the box is checked (default 2000)", &options->checks},
       set_option(session),
       restart_option(session)},
      run}
      .with(output_options(session, "SET.h5", false))
      .with(device_options(session));
}

}  // namespace weightscape
