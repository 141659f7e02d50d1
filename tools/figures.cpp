#include "tools/figures.hpp"

#include <unistd.h>

#include <cstring>

namespace weightscape {
namespace {

namespace fs = std::filesystem;

// The one that the user names; or that pip installed the program beside; or that scripts/setup gave a build.
std::string python_program(const fs::path& folder) {
  if (const char* chosen = std::getenv("WEIGHTSCAPE_PYTHON")) return chosen;
  for (const char* place : {"python3", "../share/weightscape/venv/bin/python3"}) {
    if (const fs::path program = folder / place; fs::exists(program))
      return fs::canonical(program.parent_path()) / "python3";
  }
  return "python3";
}

[[noreturn]] void hand_over(const std::string& command, Names arguments) {
  const fs::path folder = fs::read_symlink("/proc/self/exe").parent_path();
  // A build and an archive have the package here, where Python would not look.
  const fs::path package = folder / "../share/weightscape/python";
  const char* others = std::getenv("PYTHONPATH");
  setenv("PYTHONPATH", (package.string() + (others == nullptr ? "" : text(":{}", others))).c_str(), 1);
  arguments.insert(arguments.begin(), {python_program(folder), "-P", "-m", "weightscape", command});
  std::vector<char*> pointers;
  for (std::string& argument : arguments) pointers.push_back(argument.data());
  pointers.push_back(nullptr);
  execvp(pointers[0], pointers.data());
  throw std::runtime_error(
      text("figures need Python, and {} cannot be run: {}. Run scripts/setup, or set WEIGHTSCAPE_PYTHON.",
           arguments[0], std::strerror(errno)));
}

}  // namespace

Command plot_command(Session& session) {
  struct Options {
    Names results, slices;
    std::string dataset, title;
    int dpi = 200;
  };
  const auto options = std::make_shared<Options>();
  const auto run = [&session, options]() -> Report {
    session.protect(options->results);
    Names arguments{"--output=" + session.output, text("--dpi={}", options->dpi),
                    "--dataset=" + options->dataset, "--title=" + options->title};
    for (const std::string& slice : options->slices) arguments.push_back("--slice=" + slice);
    if (session.force) arguments.emplace_back("--force");
    if (session.json) arguments.emplace_back("--json");
    if (session.quiet) arguments.emplace_back("--quiet");
    arguments.emplace_back("--");
    arguments.insert(arguments.end(), options->results.begin(), options->results.end());
    hand_over("plot", arguments);
  };
  return Command{"plot",
                 "Draws the figure that suits a result",
                 "The output's extension chooses PNG, SVG, PDF, or CSV for the plotted numbers.\n\n"
                 "Example: weightscape plot paper.h5 --dataset lyapunov --slice p1=0.5 -o cut.pdf",
                 {{"RESULT", "", "Result files; the curves of several are overlaid", &options->results, true},
                  {"--dataset", "NAME", "Draw this dataset as a heat map or as curves", &options->dataset},
                  {"--slice", "NAME=VALUE", "Fix a dimension at its nearest value: p1=0.5, exponent=1",
                   &options->slices},
                  {"--title", "TEXT", "A title above the figure", &options->title},
                  {"--dpi", "N", "Resolution (default 200)", &options->dpi}},
                 run}
      .with(output_options(session, "FIGURE.png", true));
}

Command explore_command(Session& session) {
  struct Options {
    std::string map, dataset;
    Names slices;
  };
  const auto options = std::make_shared<Options>();
  const auto run = [&session, options]() -> Report {
    Names arguments{"--dataset=" + options->dataset, "--device=" + session.devices.device,
                    text("--threads={}", session.devices.threads)};
    for (const std::string& slice : options->slices) arguments.push_back("--slice=" + slice);
    arguments.insert(arguments.end(), {"--", options->map});
    hand_over("explore", arguments);
  };
  return Command{
      "explore",
      "Opens a map in a window, to click on and zoom into",
      "A click shows the orbit and the spectra behind a pixel. Zooming computes the view again, at the "
      "map's\n"
      "full resolution.\n\nExample: weightscape explore henon.h5",
      {{"MAP", "", "A map with two or more axes", &options->map, true},
       {"--dataset", "NAME", "What the colours show (default: the largest exponent)", &options->dataset},
       {"--slice", "NAME=VALUE", "Fix a dimension at its nearest value", &options->slices}},
      run}
      .with(device_options(session));
}

}  // namespace weightscape
