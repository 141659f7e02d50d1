#include "tools/command.hpp"

namespace weightscape {

Command recall_command(Session& session) {
  struct Options : api::RecallOptions {
    std::string bank, patterns, recording;
  };
  const auto options = std::make_shared<Options>();
  const auto run = [&session, options] {
    require_output(session, options->batch);
    options->signals = !options->recording.empty();
    if (options->signals != options->patterns.empty()) refuse("give either PATTERNS or --signals FILE.");
    return Report{
        calls::recall(*session.call, options->bank, options->patterns + options->recording, *options)
            .summary};
  };
  return Command{
      "recall",
      "Presents each pattern to a bank",
      "--set may change the noise or the presentation. memory.tolerance replaces every unit's own.\n\n"
      "Example: weightscape recall bank.h5 patterns.csv -o recall.h5 --set memory.snr_db=20",
      {{"BANK", "", "A bank from `store`", &options->bank, true},
       {"PATTERNS", "", "A table, or FILE.h5:DATASET", &options->patterns},
       {"--signals", "FILE",
        "Recorded signals in place of patterns: a row of memory.presentation + 1 samples for each",
        &options->recording},
       {"--continuous", "", "Carry all states from one presentation to the next", &options->continuous},
       {"--errors", "", "Keep every unit's error for every pattern", &options->errors},
       {"--trace", "", "Keep every unit's squared error at every step", &options->trace},
       {"--noise-by-value", "", "Fix a pattern's start and noise by its values, not its row",
        &options->noise_by_value},
       columns_option(options->columns),
       set_option(session)},
      run}
      .with(output_options(session, "RECALL.h5", false))
      .with(device_options(session))
      .with(batch_options(session, options->batch));
}

}  // namespace weightscape
