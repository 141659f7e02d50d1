#include "tools/command.hpp"

namespace weightscape {
namespace {

void add_bounds(std::vector<api::Interval>& bounds, const std::string& list) {
  for (const std::string& range : split(list, ',')) {
    const Names ends = split(range, ':');
    const std::optional<double> low = parse_number(ends.front());
    const std::optional<double> high = parse_number(ends.back());
    if (ends.size() != 2 || !low || !high)
      refuse("--bounds {}: write LOW:HIGH, once or for each input.", list);
    bounds.push_back({*low, *high});
  }
}

}  // namespace

Command learn_command(Session& session) {
  struct Options : api::LearnOptions {
    std::string study, patterns;
  };
  const auto options = std::make_shared<Options>();
  const auto run = [&session, options] {
    return Report{calls::learn(*session.call, options->study, options->patterns, *options).summary};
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
        &options->rate},
       {"--epochs", "N", "Passes through the patterns (default 1)", &options->epochs},
       {"--max-units", "N", "Commit no more units than this (default: memory.max_units)",
        &options->max_units},
       {"--scale", "", "Map the range of each column on to the box, now and in every recall",
        &options->scale},
       {"--bounds", "LOW:HIGH,...", "The same for these ranges, one for all columns or one for each",
        [options](const std::string& list) { add_bounds(options->bounds, list); }},
       columns_option(options->columns),
       set_option(session),
       restart_option(session),
       time_limit_option(session)},
      run}
      .with(output_options(session, "BANK.h5", true))
      .with(device_options(session));
}

}  // namespace weightscape
