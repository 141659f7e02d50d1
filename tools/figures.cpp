#include "tools/figures.hpp"

#include <unistd.h>

#include <cstring>
#include <nlohmann/json.hpp>

#include "host/file/hdf5.hpp"
#include "host/file/output.hpp"
#include "tools/figure_description.hpp"

namespace weightscape {
namespace {

namespace fs = std::filesystem;
using Json = nlohmann::json;

// The one that the user names; or that pip installed the program beside; or that scripts/setup gave a build.
std::string python_program(const fs::path& folder) {
  if (const char* chosen = std::getenv("WEIGHTSCAPE_PYTHON")) return chosen;
  for (const char* place : {"python3", "../share/weightscape/venv/bin/python3"}) {
    if (const fs::path program = folder / place; fs::exists(program))
      return fs::canonical(program.parent_path()) / "python3";
  }
  return "python3";
}

// Python gets the options by the names of its function's parameters. The other arguments stay out of that
// JSON, since a path need not be UTF-8 and the length of each argument is limited.
[[noreturn]] void hand_over(const std::string& command, const Json& options, Names arguments) {
  const fs::path folder = fs::read_symlink("/proc/self/exe").parent_path();
  // A build and an archive have the package here, where Python would not look.
  const fs::path package = folder / "../share/weightscape/python";
  const char* others = std::getenv("PYTHONPATH");
  setenv("PYTHONPATH", (package.string() + (others == nullptr ? "" : text(":{}", others))).c_str(), 1);
  arguments.insert(arguments.begin(), {python_program(folder), "-P", "-m", "weightscape", command,
                                       options.dump(-1, ' ', false, Json::error_handler_t::replace)});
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
    bool difference = false;
    std::map<std::string, std::string> look;  // by the names that Python's Look has
  };
  const auto options = std::make_shared<Options>();
  const auto run = [&session, options]() -> Report {
    session.protect(options->results);
    Output(session.output).require_vacant(session.force);
    Names arguments{session.output};
    for (const std::string& path : options->results) {
      arguments.push_back(path);
      arguments.push_back(figure_description(Hdf5File::open(path).attributes("/"), path));
    }
    hand_over("plot",
              {{"dataset", options->dataset},
               {"slices", options->slices},
               {"title", options->title},
               {"dpi", options->dpi},
               {"difference", options->difference},
               {"look", options->look},
               {"as_json", session.json},
               {"quiet", session.quiet}},
              arguments);
  };
  const auto look = [options](const std::string& name) -> Parser {
    return [options, name](const std::string& value) { options->look[name] = value; };
  };
  return Command{
      "plot",
      "Draws the figure that suits a result",
      "The output's extension chooses PNG, SVG, PDF, or CSV for the plotted numbers.\n\n"
      "Example: weightscape plot paper.h5 --dataset lyapunov --slice p1=0.5 -o cut.pdf",
      {{"RESULT", "", "Result files; the curves of several are overlaid", &options->results, true},
       {"--dataset", "NAME", "Draw this dataset, or `paper` for the paper's panels", &options->dataset},
       {"--difference", "", "Draw the first of two maps minus the second", &options->difference},
       {"--slice", "NAME=VALUE", "Fix a dimension at its nearest value: p1=0.5, exponent=1",
        &options->slices},
       {"--title", "TEXT", "A title above the figure", &options->title},
       {"--size", "WIDTH[xHEIGHT]", "In inches, such as 3.4 for a journal's column", look("size")},
       {"--font", "NAME", "A font, or a family such as serif", look("font")},
       {"--font-size", "POINTS", "Of the labels (default 9, or 8 if narrow)", look("font_size")},
       {"--xlabel", "TEXT", "In place of the name of the horizontal axis", look("xlabel")},
       {"--ylabel", "TEXT", "The same for the vertical one", look("ylabel")},
       {"--label", "TEXT", "The same for the colour bar", look("label")},
       {"--cmap", "NAME", "One of matplotlib's colour maps", look("cmap")},
       {"--limits", "LOW:HIGH", "Of the colours", look("limits")},
       {"--xlim", "LOW:HIGH", "Of the horizontal axis", look("xlim")},
       {"--ylim", "LOW:HIGH", "Of the vertical axis", look("ylim")},
       {"--style", "NAME", "A matplotlib style, or a file that holds one", look("style")},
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
    hand_over("explore",
              {{"dataset", options->dataset},
               {"slices", options->slices},
               {"device", session.devices.device},
               {"threads", session.devices.threads}},
              {options->map});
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
