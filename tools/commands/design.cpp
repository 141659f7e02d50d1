#include "host/design/design.hpp"

#include <algorithm>

#include "tools/command.hpp"

namespace weightscape {
namespace {

constexpr const char* default_activations = "tent,sin,tanh,clip,gauss,logistic";

struct Options {
  std::string study, goal = "capacity", activations = default_activations, budget = "30";
  DesignOptions design;
};

// As a shell would need it, and on one line.
std::string quoted(const std::string& word) {
  const auto plain = [](char letter) {
    return std::isalnum(static_cast<unsigned char>(letter)) != 0 ||
           std::string_view("._-/=,").find(letter) != std::string::npos;
  };
  if (std::ranges::all_of(word, plain)) return word;
  std::string result = "'";
  for (const char letter : word) {
    if (letter == '\'') result += "'\\'";
    result += std::iscntrl(static_cast<unsigned char>(letter)) != 0 ? ' ' : letter;
  }
  return result + "'";
}

std::string command_for(const Options& options, const Session& session) {
  const DesignSpace& space = options.design.space;
  std::string command = text("weightscape design {} -o {}", quoted(options.study), quoted(session.output));
  for (const std::string& setting : session.settings) command += " --set " + quoted(setting);
  for (const auto& [name, count] :
       {std::pair("neurons", space.neurons), {"inputs", space.inputs}, {"weights", space.wires}}) {
    if (count > 0) command += text(" --{} {}", name, count);
  }
  if (options.activations != default_activations) command += " --activations " + quoted(options.activations);
  if (space.max_weight != DesignSpace().max_weight) command += text(" --max-weight {}", space.max_weight);
  if (options.goal != "capacity") command += " --goal " + options.goal;
  return command + (options.design.from_scratch ? " --from-scratch" : "");
}

DesignOptions resolve(const Options& options, const Session& session) {
  DesignOptions design = options.design;
  if (options.goal != "capacity" && options.goal != "box")
    refuse("--goal {}: choose capacity or box.", options.goal);
  design.goal = options.goal == "box" ? Goal::box : Goal::capacity;
  design.budget = parse_duration("--budget", options.budget);
  const Names& names = activation_names();
  for (const std::string& name : split(options.activations, ',')) {
    const auto found = std::ranges::find(names, lower_case(trimmed(name)));
    if (found == names.end()) refuse("--activations: '{}' is unknown. {}", name, suggestion(name, names));
    design.space.activations.push_back(static_cast<Activation>(found - names.begin()));
  }
  design.command = command_for(options, session);
  return design;
}

}  // namespace

Command design_command(Session& session) {
  const auto options = std::make_shared<Options>();
  const auto run = [&session, options] {
    session.protect({options->study});
    const std::optional<Design> found = design(session.study(options->study), resolve(*options, session),
                                               session.destination(), session.devices, session.control);
    Report report;
    report.add("file", session.output);
    if (!found) return report;
    if (session.embedded) report.add("study", to_toml(found->study));
    report.add("measured_capacity", product(found->capacity.lattice));
    report.add("capacity_low", found->capacity.low);
    report.add("capacity_high", found->capacity.high);
    report.add("lattice", found->capacity.lattice);
    report.add("accuracy", 1 - found->capacity.misses.value());
    report.add("max_units_reached", found->capacity.at_limit);
    report.add("volume", found->box_volume);
    report.add("box_share", found->box_share);
    report.add("rounds", std::int64_t{found->rounds});
    return report;
  };
  DesignOptions& design = options->design;
  return Command{
      "design",
      "Searches for a structure that holds more",
      "The study gives the presentation, the noise, the seed and the default sizes. The output is a ready "
      "study.\n"
      "The same command resumes a search that was stopped.\n\n"
      "Example: weightscape design examples/paper.toml -o better.toml --inputs 3 --budget 5m",
      {study_argument(options->study),
       {"--neurons", "N", "Neurons (default: the study's)", &design.space.neurons},
       {"--inputs", "N", "Weights that carry the pattern (default: the study's)", &design.space.inputs},
       {"--weights", "N", "Non-zero weights, the inputs included (default: the study's)",
        &design.space.wires},
       {"--activations", "NAME,...", text("Those to choose from (default {})", default_activations),
        &options->activations},
       {"--max-weight", "W", "No weight or bias is larger, anywhere in the box (default 5)",
        &design.space.max_weight},
       {"--goal", "GOAL", "capacity (default), or box for the largest robustly chaotic box", &options->goal},
       {"--budget", "TIME", "Time to search, before the result is measured (default 30s)", &options->budget},
       {"--rounds", "N", "Search for this many rounds instead, which gives the same result each time",
        &design.rounds},
       {"--from-scratch", "", "Do not start from the study's own weights", &design.from_scratch},
       set_option(session),
       restart_option(session),
       time_limit_option(session)},
      run}
      .with(output_options(session, "BETTER.toml", true))
      .with(device_options(session));
}

}  // namespace weightscape
