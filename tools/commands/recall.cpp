#include "host/memory/recall.hpp"

#include <algorithm>
#include <cmath>

#include "host/memory/calibration.hpp"
#include "tools/command.hpp"

namespace weightscape {

Command recall_command(Session& session) {
  struct Options {
    std::string bank, patterns;
    RecallOptions recall;
  };
  const auto options = std::make_shared<Options>();
  const auto run = [&session, options] {
    session.protect({options->bank, file_of(options->patterns)});
    Result(options->bank).require_kind("bank", "`weightscape store` makes one.");
    Bank bank = session.bank(options->bank);
    if (sets_tolerance(bank.study))
      std::ranges::fill(bank.units.tolerances, bank.study.memory->tolerance.value_or(NAN));
    Patterns patterns = session.patterns(options->patterns, bank);
    calibrate_on(session.devices, Resonator(bank.study), bank.units, session.control);
    return run_job_command(recall_job(std::move(bank), std::move(patterns), options->recall), session);
  };
  return Command{
      "recall",
      "Presents each pattern to a bank",
      "--set may change the noise or the presentation. memory.tolerance replaces every unit's own.\n\n"
      "Example: weightscape recall bank.h5 patterns.csv -o recall.h5 --set memory.snr_db=20",
      {{"BANK", "", "A bank from `store`", &options->bank, true},
       {"PATTERNS", "", "A table, or FILE.h5:DATASET", &options->patterns, true},
       {"--continuous", "", "Carry all states from one presentation to the next",
        &options->recall.continuous},
       {"--errors", "", "Keep every unit's error for every pattern", &options->recall.errors},
       {"--trace", "", "Keep every unit's squared error at every step", &options->recall.trace},
       {"--noise-by-value", "", "Fix a pattern's start and noise by its values, not its row",
        &options->recall.noise_by_value},
       columns_option(session),
       set_option(session)},
      run}
      .with(output_options(session, "RECALL.h5", false))
      .with(device_options(session))
      .with(job_options(session));
}

}  // namespace weightscape
