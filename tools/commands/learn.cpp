#include "host/memory/learn.hpp"

#include <cmath>

#include "tools/command.hpp"
#include "tools/describe.hpp"

namespace weightscape {
namespace {

Scale parse_bounds(const std::string& list, std::size_t inputs) {
  Names ranges = split(list, ',');
  if (ranges.size() == 1) ranges.resize(inputs, std::string(ranges[0]));
  Scale scale;
  for (const std::string& range : ranges) {
    const Names ends = split(range, ':');
    scale.low.push_back(parse_number(ends.front()).value_or(NAN));
    scale.high.push_back(parse_number(ends.back()).value_or(NAN));
    const double width = scale.high.back() - scale.low.back();
    if (ranges.size() != inputs || ends.size() != 2 || !(width > 0 && std::isfinite(width)))
      refuse("--bounds {}: write LOW:HIGH, once or for each of the {} inputs, with LOW below HIGH.", list,
             inputs);
  }
  return scale;
}

// A study that was written out cannot show whether its tolerance was chosen, so this goes by the value.
void choose_vigilance(Bank& bank, const Control& control) {
  std::optional<double>& tolerance = bank.study.memory->tolerance;
  if (bank.scale.low.empty() || bank.size() > 0 || sets_tolerance(bank.study) ||
      tolerance != MemorySpec().tolerance)
    return;
  tolerance = scaled_vigilance;
  control.note(
      text("the vigilance for scaled data is {}; --set memory.tolerance chooses another", scaled_vigilance));
}

}  // namespace

Command learn_command(Session& session) {
  struct Options {
    std::string study, patterns, bounds;
    bool scale = false;
    int max_units = 0;
    LearnOptions learning;
  };
  const auto options = std::make_shared<Options>();
  const auto run = [&session, options] {
    session.protect_bank_sources(options->study, file_of(options->patterns));
    if (options->max_units > 0) session.settings.push_back(text("memory.max_units={}", options->max_units));
    Output output(session.output);  // first, since it may be the bank to go on from
    Bank bank = session.bank(options->study);
    Patterns patterns = session.patterns(options->patterns, bank);
    options->learning.bounded = !options->bounds.empty();
    if (options->learning.bounded)
      bank.set_scale(parse_bounds(options->bounds, bank.study.memory->inputs.size()));
    if (options->scale) bank.fit_scale(patterns.points);
    choose_vigilance(bank, session.control);
    learn(std::move(bank), std::move(patterns), options->learning, output, session.destination(),
          session.devices, session.control);
    return summarise(Result(session.output));
  };
  return Command{
      "learn",
      "Clusters patterns without supervision, from their signals alone",
      "memory.tolerance is the vigilance: a larger one gives fewer, wider clusters. A new unit never gets "
      "less than\n"
      "its own noise needs. With a scale, 0.15 takes the place of a study's default of 0.025.\n"
      "The same command resumes a run that was stopped.\n\n"
      "Example: weightscape learn examples/paper.toml data.csv -o bank.h5 --scale --set "
      "memory.tolerance=0.08",
      {{"STUDY", "", "A study with a [memory] table, or a bank to go on from", &options->study, true},
       {"PATTERNS", "", "A table, or FILE.h5:DATASET", &options->patterns, true},
       {"--rate", "SHARE",
        "How far a unit moves to each pattern (default: to the mean of all that it has learnt)",
        &options->learning.rate},
       {"--epochs", "N", "Passes through the patterns (default 1)", &options->learning.epochs},
       {"--max-units", "N", "Commit no more units than this (default: memory.max_units)",
        &options->max_units},
       {"--scale", "", "Map the range of each column on to the box, now and in every recall",
        &options->scale},
       {"--bounds", "LOW:HIGH,...", "The same for these ranges, one for all columns or one for each",
        &options->bounds},
       columns_option(session),
       set_option(session),
       restart_option(session),
       time_limit_option(session)},
      run}
      .with(output_options(session, "BANK.h5", true))
      .with(device_options(session));
}

}  // namespace weightscape
