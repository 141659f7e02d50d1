#include "tools/command.hpp"
#include "tools/notation.hpp"

namespace weightscape {

Command design_command(Session& session) {
  struct Options : api::DesignOptions {
    std::string study;
  };
  const auto options = std::make_shared<Options>();
  const auto run = [&session, options] {
    const auto found_by = [&](int rounds) {
      return design_command_line(options->study, session, *options, rounds);
    };
    return Report{calls::design(*session.call, options->study, *options, found_by).summary};
  };
  return Command{
      "design",
      "Searches for a structure that holds more",
      "The study gives the presentation, the noise, the seed and the default sizes. The output is a ready "
      "study.\n"
      "The same command resumes a search that was stopped.\n\n"
      "Example: weightscape design examples/paper.toml -o better.toml --inputs 3 --budget 5m",
      {study_argument(options->study),
       {"--neurons", "N", "Neurons (default: the study's)", &options->neurons},
       {"--inputs", "N", "Weights that carry the pattern (default: the study's)", &options->inputs},
       {"--weights", "N", "Non-zero weights, the inputs included (default: the study's)", &options->weights},
       {"--activations", "NAME,...",
        text("Those to choose from (default {})", joined(options->activations, ",")),
        [options](const std::string& list) { options->activations = split(list, ','); }},
       {"--max-weight", "W", "No weight or bias is larger, anywhere in the box (default 5)",
        &options->max_weight},
       {"--goal", "GOAL", "capacity (default), or box for the largest robustly chaotic box",
        [options](const std::string& goal) { options->goal = parse_goal(goal); }},
       {"--budget", "TIME", "Time to search, before the result is measured (default 30s)",
        [options](const std::string& time) { options->budget = parse_duration("budget", time); }},
       {"--rounds", "N", "Search for this many rounds instead, which gives the same result each time",
        &options->rounds},
       {"--from-scratch", "", "Do not start from the study's own weights", &options->from_scratch},
       set_option(session),
       restart_option(session),
       time_limit_option(session)},
      run}
      .with(output_options(session, "BETTER.toml", true))
      .with(device_options(session));
}

}  // namespace weightscape
