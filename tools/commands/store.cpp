#include "host/memory/bank.hpp"
#include "host/memory/calibration.hpp"
#include "tools/command.hpp"
#include "tools/describe.hpp"

namespace weightscape {
namespace {

struct Options {
  std::string study, prototypes;
  bool scale = false;
};

Bank assemble(const Options& options, const Session& session) {
  Bank bank = session.bank(options.study);
  const MemorySpec& memory = *bank.study.memory;
  if (options.prototypes.empty() && !session.pattern_array) {
    if (bank.size() > 0)
      refuse("{}: there is nothing to add to the bank. Name a file of prototypes.", options.study);
    if (memory.lattice.empty()) {
      refuse("{}: there is nothing to store. Name a file of prototypes, or give a study with memory.lattice.",
             bank.study.origin);
    }
    if (options.scale || !session.columns.empty())
      refuse("{} needs a file of prototypes: a lattice already fills the box.",
             options.scale ? "--scale" : "--columns");
    bank.units = units_of(lattice_points(memory.lattice, memory), memory);
    return bank;
  }
  Patterns prototypes = session.patterns(options.prototypes, bank);
  if (options.scale) bank.fit_scale(prototypes.points);
  bank.add(std::move(prototypes));
  return bank;
}

}  // namespace

Command store_command(Session& session) {
  const auto options = std::make_shared<Options>();
  const auto run = [&session, options] {
    session.protect_bank_sources(options->study, file_of(options->prototypes));
    Output output(session.output);  // first, since it may be the bank to add to
    Bank bank = assemble(*options, session);
    const Resonator resonator(bank.study);
    Layout identity;
    identity.attributes = bank.identity();
    identity.attributes["given_prototypes"] = bank.digest();
    write_once(output, identity, session.destination(), session.control, [&] {
      const std::string device = calibrate_on(session.devices, resonator, bank.units, session.control);
      Layout layout = bank_layout(std::move(bank));
      layout.attributes.insert(identity.attributes.begin(), identity.attributes.end());
      layout.attributes["device"] = device;
      return layout;
    });
    return summarise(Result(session.output));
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
       columns_option(session),
       set_option(session),
       restart_option(session)},
      run}
      .with(output_options(session, "BANK.h5", true))
      .with(device_options(session));
}

}  // namespace weightscape
