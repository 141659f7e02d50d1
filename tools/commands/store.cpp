#include "tools/command.hpp"

namespace weightscape {

Command store_command(Session& session) {
  struct Options : api::StoreOptions {
    std::string study, prototypes;
  };
  const auto options = std::make_shared<Options>();
  const auto run = [&session, options] {
    return Report{calls::store(*session.call, options->study, options->prototypes, *options).summary};
  };
  return Command{
      "store",
      "Makes a bank of units, or adds to one",
      "PROTOTYPES is a table or FILE.h5:DATASET, with a column for each input, and optionally `label` and\n"
      "`tolerance`. Without it the prototypes are the study's memory.lattice.\n\n"
      "Example: weightscape store examples/paper.toml prototypes.csv -o bank.h5 --set memory.tolerance=auto",
      {{"STUDY", "", "A study with a [memory] table, or a bank to add to", &options->study, true},
       {"PROTOTYPES", "", "The patterns to store", &options->prototypes},
       {"--scale", "", "Map the range of each column on to the box, now and in every recall",
        &options->scale},
       columns_option(options->columns),
       set_option(session),
       restart_option(session)},
      run}
      .with(output_options(session, "BANK.h5", true))
      .with(device_options(session));
}

}  // namespace weightscape
