#include <unistd.h>

#include <cstring>

#include "tools/command.hpp"

namespace weightscape {
namespace {

namespace fs = std::filesystem;

// The interpreter that scripts/setup prepared, unless the user names another.
std::string python_program() {
  if (const char* chosen = std::getenv("WEIGHTSCAPE_PYTHON")) return chosen;
  return fs::exists(WEIGHTSCAPE_VENV_PYTHON) ? WEIGHTSCAPE_VENV_PYTHON : "python3";
}

[[noreturn]] void hand_over(Names arguments) {
  // The build and an installation both put the package here.
  const fs::path package = fs::read_symlink("/proc/self/exe").parent_path() / "../share/weightscape/python";
  const char* others = std::getenv("PYTHONPATH");
  setenv("PYTHONPATH", (package.string() + (others == nullptr ? "" : text(":{}", others))).c_str(), 1);
  setenv("HDF5_USE_FILE_LOCKING", "FALSE", 1);
  arguments.insert(arguments.begin(), {python_program(), "-m", "weightscape.plot"});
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
    hand_over(arguments);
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

}  // namespace weightscape
